"""The steps from articles to clusters, which a notebook, a batch run, a feed and a cluster all share.

Each takes record batches, or shards that stand for them, and gives the same kind with more columns.
`layer` names the file that a shard's new columns go to.
"""

import json
import zlib
from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import accumulate

import numpy as np
import pyarrow as pa

from ldatransforms.articles.ahead import map_ahead
from ldatransforms.articles.schema import article_schema
from ldatransforms.clustering.features import CLUSTER_INPUTS, cluster_features
from ldatransforms.clustering.revising import revise
from ldatransforms.clustering.settings import ClusterSettings
from ldatransforms.clustering.state import ClusterState
from ldatransforms.clustering.step import append, cluster_rows, link_columns, step
from ldatransforms.errors import UserError
from ldatransforms.kernels.threads import map_threads
from ldatransforms.lda.model import TopicModel
from ldatransforms.naming.keywords import article_keywords
from ldatransforms.reprints.fingerprints import fingerprint_columns
from ldatransforms.store.shards import P, Part, columns_of, extend, read_part
from ldatransforms.store.tables import CLUSTER_COLUMNS, TOPIC_COLUMNS
from ldatransforms.text.articles import DRAFT_HEADLINE, TEXT_INPUTS, clean_articles, token_columns
from ldatransforms.text.settings import TokenizerSettings
from ldatransforms.text.tokens import TOKEN_COLUMNS, Tokens, offsets_of

RELATED_COLUMN = "_nt_related"  # the ids of the stories that are related to an article's own
_TOKENIZER = "_nt_tokenizer"
_STEP_THAT_ADDS = {
    "tokens": "Tokenize (add_tokens)",
    "topic_mixture": "InferTopics (add_topics)",
    "story_id": "ClusterArticles (add_clusters)",
}


def require(part: Part, column: str) -> None:
    """Raise UserError if the step that adds `column` was left out."""
    if column not in part.column_names:
        missing = _STEP_THAT_ADDS.get(column, "ReadArticles or ToArticles (read_data)")
        raise UserError(f"These articles have no {column!r} column. Put them through {missing} first.")


def require_tokens(part: Part, settings: TokenizerSettings) -> None:
    """Raise UserError if `part` has no tokens, or tokens that were made with other settings."""
    require(part, "tokens")
    if _TOKENIZER in part.column_names:
        stamps = read_part(part, [_TOKENIZER])[_TOKENIZER].to_numpy()
        if (stamps != _stamp(settings)).any():
            raise UserError(
                "These articles were tokenised with other settings than the model's. Give Tokenize "
                "`model.tokenizer`, or the same settings as FitLda."
            )


@lru_cache(maxsize=4)
def _stamp(settings: TokenizerSettings) -> int:
    return zlib.crc32(json.dumps(settings.to_dict()).encode())


def add_tokens(part: P, settings: TokenizerSettings, threads: int | None = None, layer: str = "tokens") -> P:
    """Add `TOKEN_COLUMNS`."""
    require(part, "content_hash")
    batch = read_part(part, [name for name in TEXT_INPUTS if name in part.column_names])
    stamps = pa.array(np.full(len(batch), _stamp(settings), np.uint32))
    return extend(part, layer, token_columns(batch, settings, threads) | {_TOKENIZER: stamps})


def add_topics(part: P, model: TopicModel, threads: int | None = None, layer: str = "topics") -> P:
    """Add `TOPIC_COLUMNS` and the fingerprints that reveal reprints, and take boilerplate out of the tokens.

    An article with no word that the model knows gets a null mixture.
    """
    require_tokens(part, model.tokenizer)
    batch = read_part(part, [*article_schema().names, *TOKEN_COLUMNS.names, DRAFT_HEADLINE])
    headlines, tokens = clean_articles(batch, Tokens.from_batch(batch), model.boilerplate, model.tokenizer)
    mixtures, known = model.infer(tokens, threads)
    values = pa.array(mixtures[known > 0].ravel())
    offsets = pa.array(offsets_of(np.where(known > 0, model.topics, 0)), pa.int32())
    columns = {
        "topic_mixture": pa.ListArray.from_arrays(offsets, values, mask=pa.array(known == 0)),
        "model_version": pa.repeat(model.version, batch.num_rows),
        "keywords": article_keywords(tokens, model.vocabulary, model.boilerplate),
        "headline": headlines,
    }
    fingerprints = fingerprint_columns(batch.append_column("headline", headlines), tokens)
    return extend(part, layer, tokens.to_columns() | columns | fingerprints)


def add_features(part: P, model: TopicModel, settings: ClusterSettings, layer: str = "features") -> P:
    """Add the rest of `CLUSTER_INPUTS`, which depend on one article at a time."""
    require(part, "topic_mixture")
    return extend(part, layer, cluster_features(read_part(part, TOKEN_COLUMNS.names), model, settings))


def add_clusters(
    parts: Sequence[P], state: ClusterState, threads: int | None = None, layer: str = "clusters"
) -> list[P]:
    """Add `CLUSTER_COLUMNS`, and `RELATED_COLUMN`, to a whole corpus in order. `state` must be new."""
    is_revised, links = state.settings.method == "hybrid", []
    for batch in map_ahead(lambda part: read_part(part, CLUSTER_INPUTS), parts, threads):
        links.append(append(state, batch) if is_revised else link_columns(step(state, batch)[0]))
        state.tables.release()
    revise(state, threads)
    return with_clusters(parts, state, links.__getitem__, threads, layer)


def with_clusters(
    parts: Sequence[P],
    state: ClusterState,
    links_of: Callable[[int], dict[str, pa.Array]],
    threads: int | None,
    layer: str,
) -> list[P]:
    """The last step of `add_clusters`, once every article has its ids. `links_of` takes a part's place."""
    related, firsts = state.related(), list(accumulate((part.num_rows for part in parts), initial=0))
    places = np.full(state.stories + 1, -1)
    places[related["story_id"].to_numpy()] = np.arange(len(related))
    lists = related["related"].combine_chunks()

    def clustered(at: int) -> P:
        rows = cluster_rows(state, firsts[at], parts[at].num_rows, links_of(at))
        own = places[rows["story_id"].fill_null(0).to_numpy()]
        return extend(
            parts[at], layer, columns_of(rows) | {RELATED_COLUMN: lists.take(pa.array(own, mask=own < 0))}
        )

    return map_threads(clustered, range(len(parts)), threads)


def stored_rows(part: Part) -> pa.Table:
    """The columns that articles/ keeps, in their order there."""
    require(part, "story_id")
    last = [*CLUSTER_COLUMNS.names, *TOPIC_COLUMNS.names, "extra", "content_hash"]
    working = {*last, *TOKEN_COLUMNS.names}
    first = [name for name in part.column_names if name not in working and not name.startswith("_nt_")]
    return pa.Table.from_batches([read_part(part, [*first, *last])])
