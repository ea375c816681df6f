"""Whether a name that is also an ordinary word means the firm: 苹果 may be the fruit, and 联想 the verb.

Some articles leave no doubt, since they write 苹果公司 or use an alias. The words around the name in those
show the company that it keeps, and an article that has none of those words around it is unsure.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ldatransforms.results.search.folding import HAN, LETTER, fold_table, kind_table, to_units
from ldatransforms.results.search.segments import Segment
from ldatransforms.results.search.terms import Spans
from ldatransforms.results.search.words import COMMON, UNKNOWN, VERB, lattice_of

_REACH, _MENTIONS_READ = 150, 2
_AFTER_A_FIRM = to_units("公司集团控股股份股价官方旗下创始董事总裁高管").view(np.uint32)
# A word keeps the name company if the sure articles have it this many times as often as the language does.
_TIMES_AS_OFTEN = 20
# Added to the uses that chance would give a word, so that one use of a very rare word proves little.
_SMOOTHING = 0.03
# The logarithms of such words' ratios, beyond that bar, must add up to this.
_LEAST_EVIDENCE = 2


class Company(NamedTuple):
    """The sorted words that go with a name, each as its two code units in one number, and their weights."""

    words: np.ndarray
    weights: np.ndarray


def is_ordinary_word(name: str) -> bool:
    """Whether the dictionary has a folded name as a short word that is not a proper noun."""
    codes = to_units(name)
    return len(codes) == 2 and lattice_of(np.pad(codes, (0, 1))[None]).kinds[0, 0, 1] in (COMMON, VERB)


def company_of(name: str, found: Sequence[tuple[Segment, Spans]]) -> Company | None:
    """What the sure articles teach, or None if there are none. The spans are of `name` or its aliases."""
    sure = [(segment, spans.where(_is_sure(segment, name, spans))) for segment, spans in found]
    if not any(len(spans.starts) for _, spans in sure):
        return None
    near = np.concatenate([_words_near(segment, name, spans)[1] for segment, spans in sure])
    words, uses = np.unique(near, return_counts=True)
    scores, kinds = lattice_of(np.pad(words.view(np.uint16).reshape(-1, 2), ((0, 0), (0, 1))))
    uses *= kinds[:, 0, 1] != UNKNOWN
    ratios = uses / (np.exp(scores[:, 0, 1]) * uses.sum() + _SMOOTHING) / _TIMES_AS_OFTEN
    return Company(words[ratios > 1], np.log(ratios[ratios > 1]))


def unsure_in(segment: Segment, name: str, spans: Spans, company: Company) -> np.ndarray:
    """The rows of the articles that have `spans`, but too little of the name's company near them."""
    spans = spans.where(~_is_sure(segment, name, spans))
    articles, words = _words_near(segment, name, spans)
    known = np.isin(words, company.words)
    weights = company.weights[np.searchsorted(company.words, words[known])]
    evidence = np.bincount(articles[known], weights, segment.stop - segment.start)
    others = np.unique(segment.fields_at(spans.starts) // 2)
    return np.asarray(segment.start + others[evidence[others] < _LEAST_EVIDENCE])


def _is_sure(segment: Segment, name: str, spans: Spans) -> np.ndarray:
    """Whether each span is in an article that has an alias, or writes the name as in 苹果公司 or 小米SU7."""
    units = fold_table()[segment.units.take(spans.starts[:, None] + np.arange(4), mode="clip")]
    first, following = np.ascontiguousarray(units).view(np.uint32).T
    is_alias = (first != to_units(name).view(np.uint32)) | (spans.stops - spans.starts > 2)
    is_model = (kind_table()[units[:, 2:]] == LETTER).all(axis=1)
    articles = segment.fields_at(spans.starts) // 2
    return np.isin(articles, articles[is_alias | is_model | np.isin(following, _AFTER_A_FIRM)])


def _words_near(segment: Segment, name: str, spans: Spans) -> tuple[np.ndarray, np.ndarray]:
    """Articles, and the different pairs of Chinese characters around the first few spans of each."""
    fields = segment.fields_at(spans.starts)
    is_read = np.arange(len(fields)) - np.searchsorted(fields // 2, fields // 2) < _MENTIONS_READ
    fields, starts = fields[is_read, None], spans.starts[is_read, None]
    around = np.clip(
        starts + np.arange(-_REACH, _REACH + 2), segment.bounds[fields], segment.bounds[fields + 1]
    )
    units = fold_table()[segment.units[around]].astype(np.uint32)
    is_han, words = kind_table()[units] == HAN, units[:, 1:] << 16 | units[:, :-1]
    is_kept = is_han[:, 1:] & is_han[:, :-1] & (words != to_units(name).view(np.uint32))
    pairs = np.sort((fields // 2 << 32 | words)[is_kept])
    pairs = pairs[np.diff(pairs, prepend=-1) > 0]
    return pairs >> 32, pairs.astype(np.uint32)
