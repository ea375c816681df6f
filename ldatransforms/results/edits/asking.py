"""Turning a request about ids, which may change, into a correction tied to article keys, which do not.

Each function raises UserError if its request makes no sense.
"""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ldatransforms.errors import UserError
from ldatransforms.results.edits.log import Edit
from ldatransforms.results.folder import ResultTables

# How many keys are kept of a story that only has to be found again.
_KEYS_THAT_IDENTIFY = 40
_LONGEST_NAME = 300


def now() -> str:
    """The time, as the log has it."""
    return datetime.now(UTC).isoformat(timespec="microseconds")


def merge(results: ResultTables, story_ids: Sequence[int]) -> Edit:
    """Make these stories one."""
    stories = _members(results, "story", story_ids)
    if len(stories) < 2:
        raise UserError("A merge needs two different stories. These are one already.")
    _refuse_to_mix(results, list(stories))
    description = " + ".join(_called(results, id) for id in stories)
    return Edit(now(), "merge", description, ids=list(stories), articles=list(map(_keys, stories.values())))


def split(results: ResultTables, subtopic_ids: Sequence[int]) -> Edit:
    """Make these sub-topics a story of their own."""
    subtopics = _members(results, "subtopic", subtopic_ids)
    part = pa.concat_tables(subtopics.values())
    stories = _members(results, "story", pc.unique(part["story_id"]).to_pylist())
    rests = [
        _keys(story.filter(~pc.field("subtopic_id").isin(list(subtopics)))) for story in stories.values()
    ]
    if not any(rests):
        raise UserError("Those sub-topics are all that their story has. Leave some out, or use merge.")
    _refuse_to_mix(results, list(stories))
    sources = ", ".join(_called(results, id) for id in stories)
    description = f"sub-topic{'s' * (len(subtopics) > 1)} {', '.join(map(str, subtopics))} out of {sources}"
    return Edit(now(), "split", description, articles=[_keys(part), *filter(None, rests)])


def move(results: ResultTables, article: str, story_id: int) -> Edit:
    """Move an article, given by its id or its key, with its reprints and its other versions."""
    ((story_id, target),) = _members(results, "story", [story_id]).items()
    found = _where(results, results.rows_with([article], "id", "key"), ["id", "headline"])
    originals = pc.unique(pc.coalesce(found["duplicate_of"], found["key"]))
    if not len(found):
        raise UserError(f"{results.folder} has no article with the id or key {article!r}.")
    if len(originals) > 1:
        keys = ", ".join(found["key"][:3].to_pylist())
        raise UserError(f"{len(found):,} articles have the id {article!r}. Give one's key instead: {keys}.")
    first = found.to_pylist()[0]
    if first["story_id"] is None:
        raise UserError(f"Article {article!r} has no usable words, so it cannot be in a story.")
    if first["story_id"] == story_id:
        raise UserError(f"Article {article!r} is in story {story_id} already.")
    (source,) = _members(results, "story", [first["story_id"]]).values()
    is_copy = pc.is_in(pc.coalesce(source["duplicate_of"], source["key"]), originals)
    articles = [
        _keys(source.filter(is_copy)),
        _some_keys(target),
        _some_keys(source.filter(pc.invert(is_copy))),
    ]
    description = f"{article} “{first['headline']}” to {_called(results, story_id)}"
    return Edit(now(), "move", description, ids=[first["story_id"], first["subtopic_id"]], articles=articles)


def rename(results: ResultTables, story_id: int, name: str) -> Edit:
    """Give a story this name for good."""
    name = " ".join(name.encode(errors="replace").decode().split())
    if not 0 < len(name) <= _LONGEST_NAME:
        raise UserError(f"A name has from 1 to {_LONGEST_NAME} characters, not {len(name):,}.")
    ((story_id, story),) = _members(results, "story", [story_id]).items()
    return Edit(
        now(), "rename", f"{_called(results, story_id)} to “{name}”", name, articles=[_some_keys(story)]
    )


def hide(results: ResultTables, story_id: int) -> Edit:
    """Leave a story out of rankings and briefings."""
    ((story_id, story),) = _members(results, "story", [story_id]).items()
    if _stored(results, story_id).get("hidden"):
        raise UserError(f"Story {story_id} is hidden already.")
    return Edit(now(), "hide", _called(results, story_id), articles=[_some_keys(story)])


def check_undo(edits: Sequence[Edit], number: int) -> None:
    """Refuse to give articles back to their old story while they have a name, or are hidden, on their own."""
    undone = edits[number - 1]
    returning = set(undone.articles[0] if undone.action in ("split", "move") else ())
    for later, edit in enumerate(edits[number:], number + 1):
        is_mark = edit.action in ("rename", "hide") and not edit.undone
        if is_mark and 2 * len(returning.intersection(edit.articles[0])) >= len(edit.articles[0]):
            raise UserError(
                f"Undo correction {later} ({edit.action}) first, or it would spread to the story that these "
                "articles go back to."
            )


def _refuse_to_mix(results: ResultTables, story_ids: Sequence[int]) -> None:
    hidden = [id for id in story_ids if _stored(results, id).get("hidden")]
    if 0 < len(hidden) < len(story_ids):
        raise UserError(f"Story {hidden[0]} is hidden. Undo that first, or hide the others too.")


def _members(results: ResultTables, level: str, ids: Sequence[int]) -> dict[int, pa.Table]:
    """The articles of each story or sub-topic, by its live id."""
    targets = results.merged_into(level)
    column, word = f"{level}_id", level.replace("subtopic", "sub-topic")
    if not ids:
        raise UserError(f"No {word} was given.")
    live = [targets.get(id, id) if isinstance(id, int) and 0 < id < 2**63 else 0 for id in ids]
    found = _where(results, results.rows_with(live, column))
    members = {id: found.filter(pc.field(column) == id) for id in live}
    for asked, id in zip(ids, live, strict=True):
        if not len(members[id]):
            raise UserError(f"{results.folder} has no {word} {asked!r}. `newstopics show` lists the ids.")
    return members


def _where(results: ResultTables, rows: np.ndarray, more: Sequence[str] = ()) -> pa.Table:
    return results.take(rows, ["key", "story_id", "subtopic_id", "duplicate_of", *more])


def _keys(articles: pa.Table) -> list[str]:
    return list(articles["key"].to_pylist())


def _some_keys(articles: pa.Table) -> list[str]:
    return _keys(articles)[:: len(articles) // _KEYS_THAT_IDENTIFY + 1]


def _stored(results: ResultTables, story_id: int) -> dict[str, Any]:
    """The story's row, or nothing if a feed has yet to write it."""
    return next(iter(results.stories.filter(pc.field("story_id") == story_id).to_pylist()), {})


def _called(results: ResultTables, story_id: int) -> str:
    name = _stored(results, story_id).get("name")
    return f"{story_id} “{name}”" if name else str(story_id)
