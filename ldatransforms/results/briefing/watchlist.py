"""The names that an analyst follows, and the articles that mention them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ldatransforms.errors import UserError
from ldatransforms.results.folder import ResultTables
from ldatransforms.store import files
from ldatransforms.text.markup import plain_text
from ldatransforms.text.wordlists import read_lines

DEFAULT_NAME = "watchlist.txt"
MAX_TERMS = 2000
MAX_TERM_LENGTH = 100

_SEPARATOR = re.compile(r"[,，、;；|\t=]")
_FULL_WIDTH = {code: code + 0xFEE0 for code in range(0x21, 0x7F)}
_HALF_WIDTH = {full: half for half, full in _FULL_WIDTH.items()}
_ENTRIES_AT_ONCE = 50


@dataclass(frozen=True)
class Entry:
    """An article matches if its title or text has the name or an alias.

    An exclusion that contains one of those, as 苹果日报 does 苹果, discounts only that mention. Any other
    exclusion rules out the article.
    """

    name: str
    aliases: tuple[str, ...] = ()
    exclusions: tuple[str, ...] = ()

    @property
    def names(self) -> tuple[str, ...]:
        return (self.name, *self.aliases)

    def matches(self, texts: pa.StringArray) -> np.ndarray:
        wanted = _pattern(self.names)
        rows = np.flatnonzero(_has(texts, wanted))
        if not len(rows) or not self.exclusions:
            return rows
        exclusions = pa.array(self.exclusions)
        is_longer_name = _has(exclusions, wanted)
        texts = texts.take(rows)
        if longer := exclusions.filter(is_longer_name).to_pylist():
            texts = pc.replace_substring_regex(texts, _pattern(longer), "\n")
        kept = _has(texts, wanted)
        if vetoes := exclusions.filter(~is_longer_name).to_pylist():
            kept &= ~_has(texts, _pattern(vetoes))
        return rows[kept]


def read_watchlist(path: files.StrPath) -> tuple[Entry, ...]:
    """Read lines of `name, alias, alias, -exclusion`. A line that starts with # is a comment."""
    entries, count = [], 0
    for line in read_lines(path, "watchlist"):
        terms = [" ".join(term.split()) for term in _SEPARATOR.split(line) if term.strip()]
        if line.startswith("#") or not terms:
            continue
        names = [term for term in terms if term[0] not in "-－"]
        exclusions = [term[1:].strip() for term in terms if term[0] in "-－"]
        if not names or not all(exclusions) or max(map(len, terms)) > MAX_TERM_LENGTH:
            raise UserError(
                f"{path} has the line {line[:40]!r}. Write `name, alias, -exclusion`, "
                f"each of at most {MAX_TERM_LENGTH} characters."
            )
        if (count := count + len(terms)) > MAX_TERMS:
            raise UserError(f"{path} has over {MAX_TERMS:,} names and exclusions. Split it.")
        entries.append(Entry(names[0], tuple(names[1:]), tuple(exclusions)))
    return tuple(entries)


def watchlist_of(results: ResultTables, path: files.StrPath | None = None) -> tuple[Entry, ...]:
    """The watchlist at `path`, or else the one that is kept in the result's folder, if any."""
    kept = files.join(results.folder, DEFAULT_NAME)
    if path is None and not files.exists(kept):
        return ()
    return read_watchlist(kept if path is None else path)


# The last search of a whole result. Rows are only ever added, so a feed's next page searches the new ones.
_searched: dict[Any, tuple[int, list[np.ndarray]]] = {}


def find_mentions(results: ResultTables, entries: Sequence[Entry], wanted: np.ndarray) -> list[np.ndarray]:
    """For each entry, the rows of the articles that match it, among those where `wanted` is true."""
    if not entries or not wanted.all():
        return _search(results, entries, np.flatnonzero(wanted))
    subject = (results.folder, results.snapshot.manifest.lineage, tuple(entries))
    done, earlier = _searched.get(subject, (0, [np.empty(0, int)] * len(entries)))
    later = _search(results, entries, np.arange(done, len(wanted)))
    found = [np.concatenate([old[old < len(wanted)], new]) for old, new in zip(earlier, later, strict=True)]
    _searched.clear()
    _searched[subject] = (len(wanted), found)
    return found


def _search(results: ResultTables, entries: Sequence[Entry], rows: np.ndarray) -> list[np.ndarray]:
    found = [[np.empty(0, int)] for _ in entries]
    for part_rows, part in results.parts_at(rows, ["title", "text"]) if entries else ():
        texts = pc.binary_join_element_wise(
            *(plain_text(column.combine_chunks()) for column in part.columns), "\n"
        )
        for first in range(0, len(entries), _ENTRIES_AT_ONCE):
            # One pass for many entries clears most articles.
            group = entries[first : first + _ENTRIES_AT_ONCE]
            likely = _has(texts, _pattern([name for entry in group for name in entry.names]))
            candidates = texts.filter(likely)
            for place, entry in enumerate(group, first):
                found[place].append(part_rows[likely][entry.matches(candidates)])
    return [np.concatenate(pieces) for pieces in found]


def _has(texts: pa.StringArray, pattern: str) -> np.ndarray:
    return pc.match_substring_regex(texts, pattern).to_numpy(zero_copy_only=False)


def _pattern(terms: Sequence[str]) -> str:
    """An RE2 pattern for any spelling of any term. Latin words match whole, in either case."""
    choices = []
    for spelling in sorted({spelling for term in terms for spelling in _spellings(term)}, key=len)[::-1]:
        before, after = (r"\b" * (end.isascii() and end.isalnum()) for end in (spelling[0], spelling[-1]))
        choices.append(before + r"[\s\pZ]+".join(map(re.escape, spelling.split())) + after)
    return f"(?i){'|'.join(choices)}"


@cache
def _spellings(term: str) -> frozenset[str]:
    narrow = term.translate(_HALF_WIDTH)
    scripts = {narrow} if narrow.isascii() else {narrow, *(each.convert(narrow) for each in _converters())}
    return frozenset({term, *scripts, *(spelling.translate(_FULL_WIDTH) for spelling in scripts)})


@cache
def _converters() -> list[Any]:
    import opencc

    return [opencc.OpenCC(direction) for direction in ("t2s", "s2t", "s2tw")]
