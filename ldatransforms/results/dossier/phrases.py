"""The runs of Chinese characters that a set of texts uses as units, whether or not a dictionary has them."""

from collections.abc import Iterator, Sequence

import numpy as np

from ldatransforms.results.search.folding import HAN, kind_table, to_text, to_units

LONGEST = 14
# A run is a fragment of a longer one if the same character precedes, or follows, this share of its uses.
_FRAGMENT = 0.85


def repeated_phrases(texts: Sequence[str], least: int) -> Iterator[tuple[str, int]]:
    """Each run of two or more characters that is in at least `least` texts, and how many it is in.

    Runs are grown a character at a time, and only where the shorter run was frequent enough.
    """
    units = to_units("\0".join(["", *(text.replace("\0", " ") for text in texts), ""]))
    owners = np.cumsum(units == 0)
    is_usable = (kind_table()[units] == HAN) | (units == ord("·"))
    starts = np.flatnonzero(is_usable)
    runs = units[starts].astype(np.int64)
    for length in range(2, LONGEST + 1):
        grows = is_usable[starts + length - 1]
        starts = starts[grows]
        runs = np.unique(runs[grows] << 16 | units[starts + length - 1], return_inverse=True)[1]
        spread = np.bincount(np.unique(runs << 32 | owners[starts]) >> 32)
        starts, runs = starts[spread[runs] >= least], runs[spread[runs] >= least]
        distinct, firsts, uses = np.unique(runs, return_index=True, return_counts=True)
        commonest = np.zeros(len(spread), int)
        for neighbours in (starts - 1, starts + length):
            joined = is_usable[neighbours]
            pairs, counts = np.unique(runs[joined] << 16 | units[neighbours[joined]], return_counts=True)
            np.maximum.at(commonest, pairs >> 16, counts)
        is_whole = commonest[distinct] < _FRAGMENT * uses
        for run, start in zip(distinct[is_whole], starts[firsts[is_whole]], strict=True):
            yield to_text(units[start : start + length]), int(spread[run])
