"""Finding similar articles by the Jensen-Shannon divergence of their topic mixtures, in bits."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Protocol

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ldatransforms.clustering.divergence import js_matrix, js_to_many
from ldatransforms.errors import UserError
from ldatransforms.text.boilerplate import without_boilerplate
from ldatransforms.text.tokenizer import tokenize

if TYPE_CHECKING:
    from ldatransforms.lda.model import TopicModel

MOST_IN_A_MATRIX = 10_000
SHOWN = ["key", "id", "headline", "published", "source", "url", "story_id", "subtopic_id", "duplicate_of"]


class Result(Protocol):
    """What `open_results` or `find_stories` gives."""

    @property
    def model(self) -> "TopicModel": ...

    def article_parts(self, columns: Sequence[str] | None = None) -> Iterator[pa.Table]: ...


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
    reprints unless they are asked for. One stored file is in memory at a time.
    """
    if (article is None) == (text is None):
        raise UserError("Give either an article's id or key, or a text.")
    if count < 1:
        raise UserError(f"The number of articles must be 1 or more, not {count}.")
    key, mixture = _stored(result, str(article)) if text is None else ("", _inferred(result.model, text))
    best: list[pa.Table] = []
    for part in result.article_parts([*SHOWN, "topic_mixture"]):
        part, mixtures = _with_mixtures(part, pc.field("key") != key, reprints, len(mixture))
        distances = js_to_many(mixture, mixtures)
        rows = np.argsort(distances, kind="stable")[:count]
        found = part.take(rows).add_column(0, "distance", pa.array(distances[rows]))
        best = [pa.concat_tables([*best, found]).sort_by("distance").slice(0, count).combine_chunks()]
    return best[0]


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
    story_id, topics = _live_story(result, story_id), result.model.topics
    found = [
        _with_mixtures(part, pc.field("story_id") == story_id, reprints, topics)
        for part in result.article_parts([*SHOWN, "topic_mixture"])
    ]
    return pa.concat_tables(part for part, _ in found), np.concatenate([mixtures for _, mixtures in found])


def _live_story(result: Result, story_id: int) -> int:
    # Only a stored result records merges. The ids that `find_stories` gives are all current.
    live = result.live_story(story_id) if hasattr(result, "live_story") else story_id
    if not any(live in part["story_id"].unique().to_pylist() for part in result.article_parts(["story_id"])):
        raise UserError(f"There is no story {story_id}. `newstopics show DIR` lists the stories.")
    return live


def _with_mixtures(
    part: pa.Table, wanted: pc.Expression, reprints: bool, topics: int
) -> tuple[pa.Table, np.ndarray]:
    wanted &= pc.field("topic_mixture").is_valid()
    part = part.filter(wanted if reprints else wanted & pc.field("duplicate_of").is_null())
    return part.select(SHOWN), _as_matrix(part["topic_mixture"], topics)


def _as_matrix(mixtures: pa.ChunkedArray, topics: int) -> np.ndarray:
    """The mixtures as rows, padded with zeros for topics that a feed's model gained after them."""
    matrix = np.zeros((len(mixtures), topics), np.float32)
    lengths = pc.list_value_length(mixtures).to_numpy()
    matrix[np.arange(topics) < lengths[:, None]] = pc.list_flatten(mixtures).to_numpy()
    return matrix


def _stored(result: Result, name: str) -> tuple[str, np.ndarray]:
    name = _valid(name)
    is_named = (pc.field("id") == name) | (pc.field("key") == name)
    parts = result.article_parts(["key", "id", "topic_mixture"])
    found = pa.concat_tables(part.filter(is_named) for part in parts)
    if not len(found):
        raise UserError(f"No article has the id or key {name!r}. For a new text, use --text.")
    if len(found) > 1:
        keys = ", ".join(found["key"][:3].to_pylist())
        raise UserError(f"{len(found):,} articles have the id {name!r}. Give one's key, such as: {keys}.")
    if found["topic_mixture"].null_count:
        raise UserError(f"Article {name!r} has no word that the model knows, so nothing is near it.")
    return found["key"][0].as_py(), _as_matrix(found["topic_mixture"], result.model.topics)[0]


def _valid(text: str) -> str:
    """`text` without surrogates, which stand for a command line's bad bytes and which Arrow refuses."""
    return text.encode(errors="replace").decode()


def _inferred(model: "TopicModel", text: str) -> np.ndarray:
    tokens = tokenize(pa.array([""]), pa.array([_valid(text)]), model.tokenizer, 1)
    mixtures, known = model.infer(without_boilerplate(tokens, model.boilerplate), 1)
    if not known[0]:
        raise UserError("The text has no word that the model knows, so nothing is near it. Try a longer one.")
    return mixtures[0]
