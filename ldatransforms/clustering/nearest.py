"""Finding similar articles by the Jensen-Shannon divergence of their topic mixtures, in bits."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Protocol, TypeVar, runtime_checkable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ldatransforms.clustering.divergence import js_matrix, js_to_many
from ldatransforms.errors import UserError
from ldatransforms.text.boilerplate import without_boilerplate
from ldatransforms.text.tokenizer import tokenize

if TYPE_CHECKING:
    from ldatransforms.lda.model import TopicModel

T = TypeVar("T")

MOST_IN_A_MATRIX = 10_000
SHOWN = ["key", "id", "headline", "published", "source", "url", "story_id", "subtopic_id", "duplicate_of"]


class Tables(Protocol):
    """What `open_results` gives."""

    @property
    def model(self) -> "TopicModel": ...

    def live_story(self, story_id: int) -> int: ...

    def rows_with(self, values: Sequence[object], *columns: str) -> np.ndarray: ...

    def take(self, rows: np.ndarray, columns: Sequence[str]) -> pa.Table: ...

    def map_parts(self, work: Callable[[np.ndarray, pa.Table], T], columns: Sequence[str]) -> list[T]: ...


@runtime_checkable
class Found(Protocol):
    """What `find_stories` gives."""

    @property
    def results(self) -> Tables: ...


Result = Tables | Found


def nearest_articles(
    result: Result,
    article: str | int | None = None,
    *,
    text: str | None = None,
    count: int = 10,
    reprints: bool = False,
) -> pa.Table:
    """The `count` articles nearest to a stored `article`, given by its id or key, or to a new `text`.

    The table has `distance` and the `SHOWN` columns, nearest first. It leaves out the article itself, and
    reprints unless they are asked for. Each core holds the mixtures of one stored file at a time.
    """
    if (article is None) == (text is None):
        raise UserError("Give either an article's id or key, or a text.")
    if count < 1:
        raise UserError(f"The number of articles must be 1 or more, not {count}.")
    tables = _tables_of(result)
    own, mixture = _stored(tables, str(article)) if text is None else (-1, _inferred(tables.model, text))

    def nearest_in(rows: np.ndarray, part: pa.Table) -> tuple[np.ndarray, np.ndarray]:
        is_wanted = _is_compared(part, reprints) & (rows != own)
        distances = js_to_many(mixture, _as_matrix(part["topic_mixture"].filter(is_wanted), len(mixture)))
        best = np.argsort(distances, kind="stable")[:count]
        return rows[is_wanted][best], distances[best]

    found = tables.map_parts(nearest_in, ["topic_mixture", "duplicate_of"])
    nothing = np.empty(0, np.int64), np.empty(0, np.float32)
    rows, distances = map(np.concatenate, zip(nothing, *found, strict=True))
    best = np.argsort(distances, kind="stable")[:count]
    return (
        tables.take(rows[best], SHOWN).add_column(0, "distance", pa.array(distances[best])).combine_chunks()
    )


def story_distances(result: Result, story_id: int, *, reprints: bool = False) -> tuple[pa.Table, np.ndarray]:
    """A story's articles in their stored order, and the float32 matrix of the divergence of each pair."""
    articles, mixtures = story_mixtures(result, story_id, reprints=reprints)
    if len(articles) > MOST_IN_A_MATRIX:
        raise UserError(
            f"Story {story_id} has {len(articles):,} articles, and a matrix in memory takes at most "
            f"{MOST_IN_A_MATRIX:,}. `newstopics nearest DIR --story {story_id}` prints it a row at a time."
        )
    return articles, js_matrix(mixtures)


def story_mixtures(result: Result, story_id: int, *, reprints: bool = False) -> tuple[pa.Table, np.ndarray]:
    """The `SHOWN` columns and the mixtures of a story's articles. Follows the id of a merged story."""
    tables = _tables_of(result)
    rows = tables.rows_with([tables.live_story(story_id)] if 0 < story_id < 2**63 else [], "story_id")
    if not len(rows):
        raise UserError(f"There is no story {story_id}. `newstopics show DIR` lists the stories.")
    articles = tables.take(rows, [*SHOWN, "topic_mixture"])
    articles = articles.filter(_is_compared(articles, reprints))
    return articles.select(SHOWN), _as_matrix(articles["topic_mixture"], tables.model.topics)


def _tables_of(result: Result) -> Tables:
    return result.results if isinstance(result, Found) else result


def _is_compared(articles: pa.Table, reprints: bool) -> np.ndarray:
    is_original = articles["duplicate_of"].is_null().to_numpy()
    return np.asarray(articles["topic_mixture"].is_valid().to_numpy() & (is_original | reprints))


def _as_matrix(mixtures: pa.ChunkedArray, topics: int) -> np.ndarray:
    """The mixtures as rows, padded with zeros for topics that a feed's model gained after them."""
    matrix = np.zeros((len(mixtures), topics), np.float32)
    lengths = pc.list_value_length(mixtures).to_numpy()
    matrix[np.arange(topics) < lengths[:, None]] = pc.list_flatten(mixtures).to_numpy()
    return matrix


def _stored(result: Tables, name: str) -> tuple[int, np.ndarray]:
    """The row and the mixture of the article with this id or key."""
    rows = result.rows_with([name := _valid(name)], "id", "key")
    found = result.take(rows, ["key", "topic_mixture"])
    if not len(found):
        raise UserError(f"No article has the id or key {name!r}. For a new text, use --text.")
    if len(found) > 1:
        keys = ", ".join(found["key"][:3].to_pylist())
        raise UserError(f"{len(found):,} articles have the id {name!r}. Give one's key, such as: {keys}.")
    if found["topic_mixture"].null_count:
        raise UserError(f"Article {name!r} has no word that the model knows, so nothing is near it.")
    return int(rows[0]), _as_matrix(found["topic_mixture"], result.model.topics)[0]


def _valid(text: str) -> str:
    """`text` without surrogates, which stand for a command line's bad bytes and which Arrow refuses."""
    return text.encode(errors="replace").decode()


def _inferred(model: "TopicModel", text: str) -> np.ndarray:
    tokens = tokenize(pa.array([""]), pa.array([_valid(text)]), model.tokenizer, 1)
    mixtures, known = model.infer(without_boilerplate(tokens, model.boilerplate), 1)
    if not known[0]:
        raise UserError("The text has no word that the model knows, so nothing is near it. Try a longer one.")
    return mixtures[0]
