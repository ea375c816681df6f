"""User dictionaries and stop lists, in the file forms that jieba reads."""

import re

from ldatransforms.errors import UserError
from ldatransforms.store import files
from ldatransforms.text.settings import UserWord

_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "gb18030", "big5"]
_ENTRY = re.compile(r"(?P<word>.+?)(?:\s+(?P<frequency>[0-9]+))?(?:\s+(?P<tag>[a-z]+))?")
# The shapes of jieba's tags. Any other last word is part of the entry, as in "new york".
_TAG = re.compile(r"[a-z]|[abdjmnrtuvz][dfgijnqrstvxz]|nrt|nrfg|eng|nw")


def read_user_words(path: files.StrPath) -> list[UserWord]:
    """Read lines of `word [frequency] [tag]`."""
    return [_parse_entry(line) for line in read_lines(path, "word list")]


def read_stop_words(path: files.StrPath) -> list[str]:
    """Read one word from each line."""
    return read_lines(path, "word list")


def _parse_entry(line: str) -> UserWord:
    entry = _ENTRY.fullmatch(line)
    assert entry is not None
    word, frequency, tag = entry.groups()
    if tag and frequency is None and word.isascii() and not _TAG.fullmatch(tag):
        return UserWord(line)
    return UserWord(word, None if frequency is None else int(frequency), tag or "")


def read_lines(path: files.StrPath, kind: str) -> list[str]:
    """The lines that are not blank, in any usual encoding. Errors call the file a `kind`."""
    import chardet

    try:
        data = files.read_bytes(path)
    except OSError as error:
        raise UserError(f"Cannot read the {kind} {path}. Check that it is a readable file.") from error
    found = chardet.detect(
        data, max_bytes=len(data) + 1, include_encodings=_ENCODINGS, no_match_encoding="utf-8"
    )
    try:
        text = data.decode(found["encoding"] or "utf-8")
    except UnicodeDecodeError as error:
        raise UserError(f"The {kind} {path} is not UTF-8, UTF-16, GBK or Big5. Save it as UTF-8.") from error
    # Lists that were joined together have a byte order mark at each seam.
    lines = text.replace("\ufeff", "").splitlines()
    return [line.strip() for line in lines if line.strip()]
