"""Dividing a briefing into sections, by one of the articles' columns or by topic."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ldatransforms.articles.schema import article_schema
from ldatransforms.errors import UserError
from ldatransforms.results.briefing.briefing import Briefing
from ldatransforms.results.briefing.index import ArticleIndex
from ldatransforms.results.folder import ResultTables
from ldatransforms.store.tables import CLUSTER_COLUMNS, TOPIC_COLUMNS

MAX_SECTIONS = 1000
_TOPIC_WORDS = 3
_OURS = {*article_schema().names, *TOPIC_COLUMNS.names, *CLUSTER_COLUMNS.names}


def section_columns(results: ResultTables) -> list[str]:
    """What a briefing can be divided by: the input's own columns, "source" and "topic".

    An input column that is itself called "topic" takes the place of the model's topics.
    """
    own = [
        field.name
        for field in results.schema
        if field.name not in _OURS and not pa.types.is_nested(field.type)
    ]
    return list(dict.fromkeys([*own, "source", "topic"]))


def article_sections(index: ArticleIndex, by: str) -> tuple[list[str], np.ndarray]:
    """The names of the sections, and each article's place among them, or -1 if it has none."""
    results = index.results
    if by not in (choices := section_columns(results)):
        raise UserError(f"Sections are by {', '.join(choices)}, not by {by!r}.")
    if by == "source":
        return index.sources.to_pylist(), index.source
    if ("sections", by) not in index.remembered:
        index.remembered["sections", by] = (
            _by_column(results, by) if by in results.schema.names else _by_topic(results)
        )
    names, places = index.remembered["sections", by]
    return names, places


def _by_column(results: ResultTables, name: str) -> tuple[list[str], np.ndarray]:
    values = pc.utf8_trim_whitespace(results.articles([name])[name].cast(pa.string()).combine_chunks())
    coded = pc.if_else(pc.equal(values, ""), None, values).dictionary_encode()
    return coded.dictionary.to_pylist(), coded.indices.fill_null(-1).to_numpy()


def _by_topic(results: ResultTables) -> tuple[list[str], np.ndarray]:
    """An article's section is its largest topic, which is named by its first words."""
    names = [" ".join(words[:_TOPIC_WORDS]) for words in results.topics["words"].to_pylist()]
    largest = np.full(len(results), -1)

    def fill(rows: np.ndarray, part: pa.Table) -> None:
        for some, mixtures in mixtures_by_length(part, len(names)):
            largest[rows[some]] = mixtures.argmax(axis=1)

    results.map_parts(fill, ["topic_mixture"])
    return names, largest


def mixtures_by_length(part: pa.Table, topics: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """For each length of mixture: the places of the articles that have it, and their first `topics` shares.

    A feed's model can gain topics, so its older articles have shorter mixtures, with the same topic ids.
    """
    column = part["topic_mixture"]
    mixtures = column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()
    lengths = mixtures.value_lengths().fill_null(0).to_numpy()
    for length in (distinct := np.unique(lengths[lengths > 0])):
        places = np.flatnonzero(lengths == length)
        lists = mixtures if len(distinct) == 1 else mixtures.take(places)
        yield places, lists.flatten().to_numpy().reshape(-1, length)[:, :topics]


def in_sections(briefing: Briefing, by: str, ranked: np.ndarray) -> list[tuple[str | None, np.ndarray]]:
    """Each section's name and its share of the `ranked` stories, in their order.

    A story is in one section: the one that has most of its articles in the window. The section with the most
    articles comes first, and last comes None, for the stories whose articles have no section.
    """
    names, of = article_sections(briefing.index, by)
    stories = briefing.index.stories
    rows = np.flatnonzero(briefing.inside & (stories.of >= 0) & (of >= 0))
    pairs, votes = np.unique(stories.of[rows].astype(np.int64) << 32 | of[rows], return_counts=True)
    pairs = pairs[np.lexsort([-votes, pairs >> 32])]
    winners = pairs[np.diff(pairs >> 32, prepend=-1) > 0]
    homes = np.full(len(stories.ids), len(names))
    homes[winners >> 32] = winners & 0xFFFFFFFF

    sizes = np.bincount(homes[ranked], briefing.counts.articles[ranked])
    used = sorted(np.flatnonzero(sizes).tolist(), key=lambda home: (home == len(names), -sizes[home]))
    if len(used) > MAX_SECTIONS:
        raise UserError(f"{by} would make {len(used):,} sections, and the most is {MAX_SECTIONS:,}.")
    return [(names[home] if home < len(names) else None, ranked[homes[ranked] == home]) for home in used]
