"""Finding where words and phrases occur in a segment.

A scan finds the rarest character of each term, and the rest of the term is compared only there.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np

from ldatransforms.results.search.folding import (
    DIGIT,
    LETTER,
    SPACE,
    fold_table,
    folded,
    kind_table,
    to_units,
)
from ldatransforms.results.search.segments import Segment

_UNITS_AT_ONCE = 1 << 18  # few enough to stay in the processor's cache between comparisons
_MOST_COMPARISONS = 12  # past this, one look-up in a table is quicker
_SAMPLE = 20_000
_LONGEST_SPACE = 100


@dataclass(frozen=True)
class Term:
    """A word or phrase, folded. A Latin word matches whole, unless `is_prefix` lets its end run on."""

    text: str
    is_prefix: bool = False

    @staticmethod
    def of(text: str, is_prefix: bool = False) -> "Term":
        """The term for any spelling of `text`."""
        return Term(folded(text.replace("\0", " ")), is_prefix)


class Spans(NamedTuple):
    """Where occurrences start in a segment's units, in order, and the position after each one's end."""

    starts: np.ndarray
    stops: np.ndarray

    @staticmethod
    def union(parts: Sequence["Spans"]) -> "Spans":
        """All the occurrences, without those that lie inside another."""
        starts, stops = (np.concatenate([np.empty(0, int), *(part[n] for part in parts)]) for n in (0, 1))
        order = np.lexsort([-stops, starts])
        return Spans(starts[order], stops[order]).where(
            np.diff(np.maximum.accumulate(stops[order]), prepend=0) > 0
        )

    def where(self, kept: np.ndarray) -> "Spans":
        """The occurrences that `kept` marks."""
        return Spans(self.starts[kept], self.stops[kept])


def find_terms(segment: Segment, terms: Sequence[Term]) -> list[Spans]:
    """The occurrences of each term. None spans a title and a text, or two articles."""
    units, fold = segment.units, fold_table()
    frequencies = np.bincount(fold[units[:: 1 + len(units) // _SAMPLE]], minlength=len(fold))
    frequencies[SPACE] = len(units)
    codes = [to_units(term.text) for term in terms]
    anchors = [int(frequencies[each].argmin()) for each in codes]
    wanted = {int(each[anchor]) for each, anchor in zip(codes, anchors, strict=True)}
    positions = _positions_of(units, wanted)
    return [
        _matches(units, positions[int(each[anchor])], each, anchor, term.is_prefix)
        for term, each, anchor in zip(terms, codes, anchors, strict=True)
    ]


@cache
def _spellings(code: int) -> list[int]:
    return list(np.flatnonzero(fold_table() == code).tolist())


def _positions_of(units: np.ndarray, codes: set[int]) -> dict[int, np.ndarray]:
    """For each folded code, where it occurs in any spelling."""
    spellings = [spelling for code in codes for spelling in _spellings(code)]
    is_wanted = np.zeros(1 << 16, bool)
    is_wanted[spellings] = True
    pieces, masks = [], np.empty((2, min(len(units), _UNITS_AT_ONCE)), bool)
    for first in range(0, len(units), _UNITS_AT_ONCE):
        chunk = units[first : first + _UNITS_AT_ONCE]
        marked, equal = masks[:, : len(chunk)]
        if not 0 < len(spellings) <= _MOST_COMPARISONS:
            is_wanted.take(chunk, out=marked, mode="clip")
        else:
            np.equal(chunk, spellings[0], out=marked)
            for spelling in spellings[1:]:
                marked |= np.equal(chunk, spelling, out=equal)
        pieces.append(marked.nonzero()[0] + first)
    positions = np.concatenate(pieces)
    if len(codes) == 1:
        return dict.fromkeys(codes, positions)
    found = fold_table().take(units.take(positions))
    order, ordered_codes = np.argsort(found, kind="stable"), sorted(codes)
    cuts = found[order].searchsorted(np.array(ordered_codes[1:], found.dtype))
    return dict(zip(ordered_codes, np.split(positions[order], cuts), strict=False))


def _matches(units: np.ndarray, at: np.ndarray, codes: np.ndarray, anchor: int, is_prefix: bool) -> Spans:
    """The occurrences of `codes`, given those of `codes[anchor]`."""
    kept, lasts = _walk(units, at, codes[anchor + 1 :], 1)
    kept, firsts = _walk(units, at[kept], codes[:anchor][::-1], -1)
    spans, kinds = Spans(firsts, lasts[kept] + 1), kind_table()
    if (kind := kinds[codes[0]]) in (LETTER, DIGIT):
        spans = spans.where(kinds[units[spans.starts - 1]] != kind)
    if (kind := kinds[codes[-1]]) in (LETTER, DIGIT) and not is_prefix:
        spans = spans.where(kinds[units[spans.stops]] != kind)
    return spans


def _walk(units: np.ndarray, at: np.ndarray, codes: np.ndarray, step: int) -> tuple[np.ndarray, np.ndarray]:
    """Which of the positions are followed by `codes` in the direction of `step`, and where those end.

    A space stands for a run of white space. The zero at the end of each field stops every walk.
    """
    fold, kept = fold_table(), np.arange(len(at))
    for code in codes:
        at = at + step
        agrees = np.flatnonzero(fold.take(units.take(at)) == code)
        at, kept = at[agrees], kept[agrees]
        running = np.arange(len(at) if code == SPACE else 0)
        for _ in range(_LONGEST_SPACE):
            if not len(running := running[fold[units[at[running] + step]] == SPACE]):
                break
            at[running] += step
    return kept, at
