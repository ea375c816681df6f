"""User dictionaries and stop lists, in the file forms that jieba reads."""

import re

from ldatransforms.errors import UserError
from ldatransforms.store import files
from ldatransforms.text.settings import UserWord

_ENTRY = re.compile(r"(?P<word>.+?)(?:\s+(?P<frequency>[0-9]+))?(?:\s+(?P<tag>[a-z]+))?")
# jieba's tags are short. Telling them from words keeps an entry such as "new york" whole.
_TAG = re.compile(r"[a-z]|[abdjmnrtuvz][dfgijnqrstvxz]|nrt|nrfg|eng|nw")


def read_user_words(path: files.StrPath) -> list[UserWord]:
    """Read lines of `word [frequency] [tag]`."""
    return [_parse_entry(line) for line in _lines(path)]


def read_stop_words(path: files.StrPath) -> list[str]:
    """Read one word from each line."""
    return _lines(path)


def _parse_entry(line: str) -> UserWord:
    entry = _ENTRY.fullmatch(line)
    assert entry is not None
    word, frequency, tag = entry.groups()
    if tag and frequency is None and word.isascii() and not _TAG.fullmatch(tag):
        return UserWord(line)
    return UserWord(word, None if frequency is None else int(frequency), tag or "")


def _lines(path: files.StrPath) -> list[str]:
    try:
        text = files.read_bytes(path).decode("utf-8-sig")
    except OSError as error:
        raise UserError(f"Cannot read the word list {path}. Check that it is a readable file.") from error
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise UserError(f"The word list {path} is not UTF-8, at line {line}. Save it as UTF-8.") from error
    return [line.strip() for line in text.splitlines() if line.strip()]
