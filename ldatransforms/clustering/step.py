"""Taking in articles, and giving each its story and sub-topic at once."""

import numpy as np
import pyarrow as pa

from ldatransforms.clustering.change import Change
from ldatransforms.clustering.compiling import blank
from ldatransforms.clustering.dormancy import HITS
from ldatransforms.clustering.evidence import evidence_for
from ldatransforms.clustering.features import read_articles
from ldatransforms.clustering.groups.neighbours import NEAREST
from ldatransforms.clustering.groups.vectors import PROBE
from ldatransforms.clustering.merging.climate import measure_climate
from ldatransforms.clustering.online.memory import RULES, Memory
from ldatransforms.clustering.online.postings import INDEX, post_all
from ldatransforms.clustering.online.single_pass import single_pass
from ldatransforms.clustering.records import OUTCOME, Articles, as_bytes
from ldatransforms.clustering.score import load_weights
from ldatransforms.clustering.settings import METHODS
from ldatransforms.clustering.state import ClusterState
from ldatransforms.clustering.tables import Tables
from ldatransforms.kernels.llvm import LANES
from ldatransforms.reprints.index import ReprintIndex
from ldatransforms.store.tables import CLUSTER_COLUMNS

NO_WORDS = "no usable words"
NO_KNOWN_WORDS = "no word known to the model"
LINKS = "duplicate_of", "version_of"
_ROWS_AT_ONCE = 4096


def step(state: ClusterState, batch: pa.RecordBatch) -> tuple[pa.RecordBatch, Change]:
    """Cluster a batch with `CLUSTER_INPUTS`, in its order, and give a row of `CLUSTER_COLUMNS` for each.

    The rows depend on the articles and their order, and never on where batches begin. A story's id in them
    may merge later, even within this step. After an error, such as a full disk, restore the state.
    """
    change, tables, first = Change(state), state.tables, state.articles
    links = append(state, batch)
    tables.reserve(stories=len(batch), merges=len(batch))
    outcomes, start = np.zeros(len(batch), OUTCOME), first
    while start < state.articles:
        # Upkeep comes at fixed counts of articles: each power of two, and then at even steps.
        is_due = start % _ROWS_AT_ONCE == 0 or start.bit_count() == 1
        stop = min(start + _ROWS_AT_ONCE - start % _ROWS_AT_ONCE, 1 << start.bit_length(), state.articles)
        if is_due and state.settings.method == "hybrid":
            tables.totals["climate"] = measure_climate(tables, start, 1)
        if is_due:
            tables.release()
        single_pass(_memory(state), start, outcomes[start - first : stop - first])
        start = stop
    tables.totals["placed"] = state.articles
    tables.touch("stories", outcomes["stories"].ravel())
    tables.touch("articles", outcomes["relinked"])
    return cluster_rows(state, first, len(batch), links), change.close()


def append(state: ClusterState, batch: pa.RecordBatch) -> dict[str, pa.Array]:
    """Take in articles without clustering them, and give the columns that link them to earlier copies.

    They wait for `revise` to find their stories, or for `place` to be told them.
    """
    originals, links = link_reprints(state.reprints, batch, state.articles)
    add_articles(state.tables, read_articles(batch, originals))
    return links


def link_reprints(
    index: ReprintIndex, batch: pa.RecordBatch, first: int
) -> tuple[np.ndarray, dict[str, pa.Array]]:
    """The number of each article's original, or -1, and the `LINKS`. The batch starts at number `first`."""
    numbers, reprints = np.arange(first, first + len(batch)), index.add(batch)
    index.tag(numbers)
    originals = np.where(reprints.row >= 0, numbers[reprints.row], reprints.tag)
    return originals, {name: getattr(reprints, name) for name in LINKS}


def add_articles(tables: Tables, new: Articles) -> None:
    """Give these articles the next numbers."""
    first, start, count = int(tables.totals["articles"]), int(tables.totals["terms"]), len(new.rows)
    tables.reserve(new.mixtures.shape[1], articles=count, terms=len(new.terms))
    as_bytes(tables["articles"])[first : first + count] = as_bytes(new.rows)
    tables["articles"]["start"][first : first + count] += start
    tables.appended["terms"].write(start, new.terms)
    tables.appended["article_mixtures"].write(first, new.mixtures)
    tables.totals["articles"] += count
    tables.totals["terms"] += len(new.terms)


def link_columns(rows: pa.RecordBatch) -> dict[str, pa.Array]:
    """Those of a step's columns that `append` would have given."""
    return {name: rows[name] for name in LINKS}


def cluster_rows(state: ClusterState, first: int, count: int, links: dict[str, pa.Array]) -> pa.RecordBatch:
    """The `CLUSTER_COLUMNS` of `count` articles from number `first` on. `links` is what `append` gave."""
    articles = state.tables["articles"][first : first + count]
    left_out, distances = articles["story"] == 0, articles["distance"].copy()
    reason = NO_KNOWN_WORDS if state.settings.method == "lda-js" else NO_WORDS
    columns = links | {
        "story_id": pa.array(articles["story"].astype(np.int64), mask=left_out),
        "subtopic_id": pa.array(articles["subtopic"].astype(np.int64), mask=left_out),
        "js_distance": pa.array(distances, mask=left_out | np.isnan(distances)),
        "unclustered_reason": pa.array([None, reason], pa.string()).take(left_out.astype(np.int8)),
    }
    return pa.record_batch([columns[name] for name in CLUSTER_COLUMNS.names], schema=CLUSTER_COLUMNS)


def _memory(state: ClusterState) -> Memory:
    tables, settings = state.tables, state.settings
    is_hybrid = settings.method == "hybrid"
    if tables.index is None:
        tables.index = blank(INDEX)
        post_all(tables.index, tables.seats, tables.centroids, is_hybrid)
    rules = blank(RULES)
    rules["method"] = METHODS.index(settings.method)
    rules["bar"] = settings.bar if is_hybrid else settings.effective_threshold
    room = (
        blank(PROBE),
        blank(NEAREST),
        blank(HITS),
        evidence_for(LANES, tables.totals["climate"]),
        np.empty(LANES, np.float32),
    )
    arrays = tables.articles, tables.stories, tables.seating, tables["merges"], tables.index
    return Memory(rules, tables.totals, *arrays, load_weights(settings.weights), *room)
