"""The file of names that an analyst follows."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from ldatransforms.errors import UserError
from ldatransforms.results.folder import ResultTables
from ldatransforms.store import files
from ldatransforms.text.wordlists import read_lines

DEFAULT_NAME = "watchlist.txt"
MAX_TERMS = 2000
MAX_TERM_LENGTH = 100

# An exclusion needs no comma before it. A hyphen inside a word, as in 歼-20, is part of the name.
_SEPARATOR = re.compile(r"[,，、;；|｜\t=]|\sOR\s|\s(?=[-－]\S)|(?<=[一-鿿])\s(?=[-－])")
_QUOTES = '"“”「」'
_SPACE_IN_CHINESE = re.compile(r"[一-鿿] [一-鿿]| (?:AND|NOT) | \+\S")


@dataclass(frozen=True)
class Entry:
    """An article matches if its title or text has the name or an alias as a word.

    An exclusion that contains one of those, as 苹果日报 does 苹果, discounts only that mention. Any other
    exclusion rules out the article.
    """

    name: str
    aliases: tuple[str, ...] = ()
    exclusions: tuple[str, ...] = ()

    @property
    def names(self) -> tuple[str, ...]:
        """The name and its aliases."""
        return (self.name, *self.aliases)


def parse_watchlist(text: str, where: str = "The watchlist") -> tuple[Entry, ...]:
    """Read lines of `name, alias, alias, -exclusion`. A line that starts with # is a comment."""
    entries, count = [], 0
    for line in map(str.strip, text.replace("\ufeff", "").replace("\0", " ").splitlines()):
        terms = [" ".join(term.split()) for term in _SEPARATOR.split(line) if term.strip()]
        if line.startswith(("#", "＃")) or not terms:
            continue
        names = _unquoted(term for term in terms if term[0] not in "-－")
        exclusions = _unquoted(term[1:] for term in terms if term[0] in "-－")
        if not names or not all(names + exclusions) or max(map(len, terms)) > MAX_TERM_LENGTH:
            raise UserError(
                f"{where} has the line {line[:40]!r}. Write `name, alias, -exclusion`, "
                f"each of at most {MAX_TERM_LENGTH} characters."
            )
        if any(_SPACE_IN_CHINESE.search(term) and term[-1] not in _QUOTES for term in terms):
            raise UserError(
                f"{where} has the line {line[:40]!r}. Put commas between a name, its aliases and its "
                "-exclusions, or quotes around a name that has a space in it."
            )
        if (count := count + len(terms)) > MAX_TERMS:
            raise UserError(f"{where} has over {MAX_TERMS:,} names and exclusions. Split it.")
        entries.append(Entry(names[0], names[1:], exclusions))
    return tuple(entries)


def _unquoted(terms: Iterable[str]) -> tuple[str, ...]:
    return tuple(term.strip(f"{_QUOTES} ") for term in terms)


def read_watchlist(path: files.StrPath) -> tuple[Entry, ...]:
    """Read a watchlist's file, in any usual encoding."""
    return parse_watchlist("\n".join(read_lines(path, "watchlist")), str(path))


def watchlist_of(results: ResultTables, path: files.StrPath | None = None) -> tuple[Entry, ...]:
    """The watchlist at `path`, or else the one that is kept in the result's folder, if any."""
    if path is not None:
        return read_watchlist(path)
    kept = files.join(results.folder, DEFAULT_NAME)
    return read_watchlist(kept) if results.folder and files.exists(kept) else ()
