"""Whether a name that is also an ordinary word means the firm: 苹果 may be the fruit, and 联想 the verb.

Some articles leave no doubt, since they write 苹果公司 or use an alias. The words around the name in those
show the company that it keeps, and an article that has none of those words around it is unsure.
"""

from typing import NamedTuple

import numpy as np

from ldatransforms.results.search.folding import HAN, LETTER, fold_table, kind_table, to_units
from ldatransforms.results.search.segments import Segment
from ldatransforms.results.search.terms import Spans
from ldatransforms.results.search.words import COMMON, VERB, lattice_of

_REACH, _MENTIONS_READ = 150, 2
_AFTER_A_FIRM = to_units("公司集团控股股份股价官方旗下创始董事总裁高管").view(np.uint32)
# A word keeps the name company if the sure articles have it this many times as often as the language does.
_TIMES_AS_OFTEN = 20
# Added to the uses that chance would give a word, so that one use of a very rare word proves little.
_SMOOTHING = 0.03
# The logarithms of such words' ratios, beyond that bar, must add up to this.
_LEAST_EVIDENCE = 2


class Contexts(NamedTuple):
    """The rows that are `sure` to mean the name, and the `pairs` of a row and a word near the name in it.

    A word is two code units, and a pair is `row << 32 | word`.
    """

    sure: np.ndarray
    pairs: np.ndarray


def is_ordinary_word(name: str) -> bool:
    """Whether the dictionary has a folded name as a short word that is not a proper noun."""
    codes = to_units(name)
    return len(codes) == 2 and lattice_of(np.pad(codes, (0, 1))[None]).kinds[0, 0, 1] in (COMMON, VERB)


def contexts_of(segment: Segment, name: str, spans: Spans) -> Contexts:
    """The words around the first few of each article's `spans`, which are of `name` or of its aliases."""
    fields = segment.fields_at(spans.starts)
    rows, word = segment.start + fields // 2, to_units(name).view(np.uint32)
    start = np.ascontiguousarray(
        fold_table()[segment.units.take(spans.starts[:, None] + np.arange(4), mode="clip")]
    )
    first, following = start.view(np.uint32).T
    is_model = (kind_table()[start[:, 2:]] == LETTER).all(axis=1)  # 小米SU7
    is_sure = (
        (first != word) | (spans.stops - spans.starts > 2) | np.isin(following, _AFTER_A_FIRM) | is_model
    )

    read = np.arange(len(rows)) - np.searchsorted(rows, rows) < _MENTIONS_READ
    ends = segment.bounds[fields[read], None], segment.bounds[fields[read] + 1, None]
    around = np.clip(spans.starts[read, None] + np.arange(-_REACH, _REACH + 2), *ends)
    units = fold_table()[segment.units[around]].astype(np.int64)
    is_han, words = kind_table()[units] == HAN, units[:, 1:] << 16 | units[:, :-1]
    pairs = (rows[read, None] << 32 | words)[is_han[:, 1:] & is_han[:, :-1] & (words != word)]
    pairs = np.sort(pairs)
    return Contexts(np.unique(rows[is_sure]), pairs[np.diff(pairs, prepend=-1) > 0])


def unsure(rows: np.ndarray, contexts: Contexts) -> np.ndarray:
    """Which of the sorted `rows` that have the name lack its usual company. With no sure article, none do."""
    owners = contexts.pairs >> 32
    distinct, words = np.unique(contexts.pairs.astype(np.uint32), return_inverse=True)
    scores, kinds = lattice_of(np.pad(distinct.view(np.uint16).reshape(-1, 2), ((0, 0), (0, 1))))
    is_word = kinds[:, 0, 1] > 0
    uses = np.bincount(words, np.isin(owners, contexts.sure), len(distinct)) * is_word
    ratios = uses / (np.exp(scores[:, 0, 1]) * uses.sum() + _SMOOTHING)
    weights = np.log(np.maximum(ratios / _TIMES_AS_OFTEN, 1))
    evidence = np.bincount(np.searchsorted(rows, owners), weights[words], len(rows))
    return np.asarray(evidence < _LEAST_EVIDENCE) & ~np.isin(rows, contexts.sure) & (len(contexts.sure) > 0)
