"""Whether a Chinese name stands as a word where it occurs: 华为 does in 华为手机, but not in 升华为."""

import numpy as np

from ldatransforms.results.search.folding import HAN, fold_table, kind_table, to_text, to_units
from ldatransforms.results.search.segments import Segment
from ldatransforms.results.search.terms import Spans
from ldatransforms.results.search.words import (
    BODY,
    COMMON,
    LONGEST,
    PERSON,
    PLACE,
    VERB,
    best_cuts,
    lattice_of,
)

_CONTEXT = 4
# A name this long does not occur by accident.
_SAFE_LENGTH = 5
# Someone watches the name, so it is taken to be at least as common as a well-known one.
_LEAST_PROBABILITY = 3e-5
_COMPLEMENTS = to_units("到起")
_RARE, _ALWAYS = 1e-4, 3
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
    first_word = lattice_of(np.pad(codes, (0, 2))[None]).kinds[0, 0, 1]
    if len(codes) == 2 and first_word == COMMON:
        return spans.where(~_starts_a_longer_name(segment, spans))
    if len(codes) == 4 and first_word == PLACE:
        return spans.where(~_joins_the_next_word(segment, spans))
    return spans


def _starts_a_longer_name(segment: Segment, spans: Spans) -> np.ndarray:
    """Whether an article always follows the name with one rare character, as one about 小米奇 does.

    What comes after that character must vary, or else it starts the next word.
    """
    articles = segment.fields_at(spans.starts) // 2
    following = fold_table()[segment.units.take(spans.stops[:, None] + np.arange(3), mode="clip")]
    _, firsts, owners, uses = np.unique(articles, return_index=True, return_inverse=True, return_counts=True)
    agreeing = [
        np.bincount(owners, following[:, n] == following[firsts, n][owners], len(uses)) for n in (0, 1)
    ]
    is_rare = lattice_of(following[firsts]).log_probabilities[:, 0, 0] < np.log(_RARE)
    is_han = kind_table()[following[firsts, 0]] == HAN
    return np.asarray(
        (uses >= _ALWAYS) & (agreeing[0] == uses) & (2 * agreeing[1] <= uses) & is_rare & is_han
    )[owners]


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

    The name is given a fair probability, and its compounds, such as 华为公司 and 武汉市, are taken out of
    the dictionary, so that they count as the name and another word.
    """
    scores, kinds = lattice_of(windows)
    kind, stop = int(kinds[0, _CONTEXT, length - 1]), _CONTEXT + length
    for size in range(length + 1, LONGEST + 1):
        for start in range(stop - size, _CONTEXT + 1):
            is_compound = _is_compound(
                kind, length, kinds[:, start, size - 1], _CONTEXT - start, size - length
            )
            scores[is_compound, start, size - 1] = -np.inf
    scores[:, _CONTEXT, length - 1] = np.maximum(scores[:, _CONTEXT, length - 1], np.log(_LEAST_PROBABILITY))
    cuts = best_cuts(scores)
    stands = cuts[:, _CONTEXT] & cuts[:, stop]
    if kind == VERB:  # 联想到 is the verb with its complement
        stands &= ~(np.isin(windows[:, stop], _COMPLEMENTS) & cuts[:, stop + 1])
    if length == 4 and kinds[0, _CONTEXT, 1] == PLACE:  # in 中国银行业, the word after the place runs on
        scores[:, _CONTEXT + 2, 3:] = -np.inf
        stands &= best_cuts(scores[:, _CONTEXT + 2 :])[:, 2]
    return np.asarray(stands)


def _is_compound(kind: int, length: int, longer: np.ndarray, before: int, added: int) -> np.ndarray:
    """Whether longer words of these kinds still mean the name. They add characters, some `before` it.

    Only a short name that is not a place can be an accidental part of a word.
    """
    if length > 2 or kind == PLACE:
        return np.ones(len(longer), bool)
    if added == 1:  # 腾讯网, but not 小米粥
        return longer >= BODY
    if before and kind in (COMMON, VERB):  # 中国联想, but not 点点滴滴
        return longer >= PERSON
    return np.ones(len(longer), bool)
