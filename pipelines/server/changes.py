"""The routes that write: corrections and the watchlist."""

from datetime import datetime
from typing import Any

from ldatransforms.errors import UserError
from ldatransforms.results.briefing.watchlist import parse_watchlist
from ldatransforms.store import files
from ldatransforms.text.wordlists import read_lines
from pipelines.editing import Editor
from pipelines.report.write_errors import writing_to
from pipelines.server.live import LiveResult, watchlist_version

Record = dict[str, Any]

_KINDS = {int: "a whole number", str: "a string", list: "a list of whole numbers"}


class Conflict(UserError):
    """What the request would replace has changed since it was read."""


def list_edits(result: LiveResult) -> Record:
    """Every correction that has been made, oldest first."""
    zone = result.current().index.zone
    edits = Editor(result.folder).list()
    return {
        "edits": [edit | {"time": datetime.fromisoformat(edit["time"]).astimezone(zone)} for edit in edits]
    }


def make_edit(result: LiveResult, body: Record) -> Record:
    """Make or undo one correction. It answers once the other routes show the change."""
    editor = Editor(result.folder)
    actions = {
        "merge": lambda: editor.merge(*_field(body, "stories", list)),
        "split": lambda: editor.split(*_field(body, "subtopics", list)),
        "move": lambda: editor.move(_field(body, "article", str), _field(body, "story", int)),
        "rename": lambda: editor.rename(_field(body, "story", int), _field(body, "name", str)),
        "hide": lambda: editor.hide(_field(body, "story", int)),
        "undo": lambda: editor.undo(_field(body, "number", int) if "number" in body else None),
    }
    if (action := _field(body, "action", str)) not in actions:
        raise UserError(f"The action is one of {', '.join(actions)}, not {action[:40]!r}.")
    made = actions[action]()
    result.current(after_change=True)
    return made


def read_watchlist_text(result: LiveResult) -> Record:
    """The watchlist's text, and the version to give when replacing it."""
    version = watchlist_version(result.watchlist_path)
    lines = read_lines(result.watchlist_path, "watchlist") if version else []
    return {"text": "".join(f"{line}\n" for line in lines), "version": version}


def write_watchlist_text(result: LiveResult, body: Record) -> Record:
    """Replace the watchlist, unless the text has a fault or the file is no longer at the given version."""
    path, text = result.watchlist_path, _field(body, "text", str)
    parse_watchlist(text)
    if "version" in body and _field(body, "version", str) != watchlist_version(path):
        raise Conflict("The watchlist was changed elsewhere meanwhile. Copy your lines, then open it again.")
    with writing_to(path):
        files.write_bytes(files.resolved(path), text.encode())
    result.current(after_change=True)
    return read_watchlist_text(result)


def _field(body: Record, name: str, kind: type) -> Any:
    value = body.get(name)
    parts = value if isinstance(value, list) else [value]
    if type(value) is not kind or not (
        kind is str or all(type(n) is int and abs(n) < 1 << 62 for n in parts)
    ):
        raise UserError(f"The request needs {name!r}, as {_KINDS[kind]}.")
    # JSON can spell half of a character, which no file can hold.
    return value.encode(errors="replace").decode() if isinstance(value, str) else value
