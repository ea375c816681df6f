"""Whether a Chinese name stands as a word where it occurs: 华为 does in 华为手机, but not in 升华为."""

import numpy as np

from ldatransforms.results.search.folding import HAN, fold_table, kind_table, to_text, to_units
from ldatransforms.results.search.segments import Segment
from ldatransforms.results.search.terms import Spans
from ldatransforms.results.search.words import LONGEST, PLACE, best_cuts, lattice_of

_CONTEXT = 4
# A name this long does not occur by accident.
_SAFE_LENGTH = 5
# Someone watches the name, so it is taken to be at least as common as a well-known one.
_LEAST_PROBABILITY = 3e-5
_WINDOWS_AT_ONCE = 20_000


def as_words(segment: Segment, name: str, spans: Spans) -> Spans:
    """The occurrences of the folded `name` that have a word boundary at both ends."""
    codes = to_units(name)
    if len(codes) >= _SAFE_LENGTH or not len(spans.starts) or not (kind_table()[codes] == HAN).all():
        return spans
    kept, steps = [], np.arange(-_CONTEXT, len(codes) + _CONTEXT)
    for first in range(0, len(spans.starts), _WINDOWS_AT_ONCE):
        around = spans.starts[first : first + _WINDOWS_AT_ONCE, None] + steps
        kept.append(_stands_alone(fold_table()[segment.units.take(around, mode="clip")], len(codes)))
    spans = spans.where(np.concatenate(kept))
    if len(codes) == 4 and lattice_of(codes[None]).kinds[0, 0, 1] == PLACE:
        return spans.where(~_joins_the_next_word(segment, spans))
    return spans


def _joins_the_next_word(segment: Segment, spans: Spans) -> np.ndarray:
    """For a name made of a place and a word: whether that word belongs with the one after it.

    The article itself tells: 中国移动支付 is about payments if 移动支付 also occurs there without 中国.
    """
    joins = np.zeros(len(spans.starts), bool)
    is_followed = kind_table()[segment.units.take(spans.stops[:, None] + [0, 1], mode="clip")] == HAN
    articles = segment.fields_at(spans.starts) // 2
    for place in np.flatnonzero(is_followed.all(axis=1)):
        text = segment.text(2 * articles[place]) + segment.text(2 * articles[place] + 1)
        phrase = to_text(segment.units[spans.starts[place] : spans.stops[place] + 2])
        joins[place] = text.count(phrase[2:]) > text.count(phrase)
    return joins


def _stands_alone(windows: np.ndarray, length: int) -> np.ndarray:
    """Segment each window, and see whether a word starts and a word ends where the name does.

    Compounds that hold the whole name, such as 华为公司 and 武汉市, are taken out of the dictionary first,
    so that they count as the name and another word. The exception is one more character on a short name
    that is not a place, which mostly makes another word: 小米粥.
    """
    scores, kinds = lattice_of(windows)
    own = scores[:, _CONTEXT, length - 1]
    own[:] = np.maximum(own, np.log(_LEAST_PROBABILITY))
    is_short = length <= 2 and kinds[0, _CONTEXT, length - 1] != PLACE
    for size in range(length + 1 + is_short, LONGEST + 1):
        scores[:, _CONTEXT + length - size : _CONTEXT + 1, size - 1] = -np.inf
    cuts = best_cuts(scores)
    return cuts[:, _CONTEXT] & cuts[:, _CONTEXT + length]
