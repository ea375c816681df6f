"""How closely a headline is repeated on other days, figures aside."""

import numpy as np

from ldatransforms.kernels.bits import bit_count
from ldatransforms.kernels.jit import kernel
from ldatransforms.naming.wording import FIGURE, Wording

_WORDS = 8  # of 64 bits, in the set that stands for a headline's terms


def echoes(wording: Wording, offsets: np.ndarray, issues: np.ndarray) -> np.ndarray:
    """For each headline, the highest Dice coefficient that it reaches with headlines of two other issues.

    Cluster i is the headlines `offsets[i]` to `offsets[i + 1]`, and `issues` numbers their days.
    """
    found = np.zeros(len(issues))
    bits = np.zeros((len(issues), _WORDS), np.uint64)
    _compare(*wording, offsets, issues, bits, np.zeros(len(issues), np.int64), found)
    return found


@kernel
def _compare(
    term_offsets: np.ndarray,
    hashes: np.ndarray,
    kinds: np.ndarray,
    offsets: np.ndarray,
    issues: np.ndarray,
    bits: np.ndarray,
    sizes: np.ndarray,
    found: np.ndarray,
) -> None:
    for row in range(len(found)):
        for at in range(term_offsets[row], term_offsets[row + 1]):
            if kinds[at] != FIGURE:
                bits[row, (hashes[at] >> 6) % _WORDS] |= np.uint64(1) << np.uint64(hashes[at] & 63)
        for word in range(_WORDS):
            sizes[row] += bit_count(bits[row, word])
    for cluster in range(len(offsets) - 1):
        for row in range(offsets[cluster], offsets[cluster + 1]):
            best, best_issue, second = 0.0, issues[row], 0.0
            for other in range(offsets[cluster], offsets[cluster + 1]):
                if issues[other] == issues[row]:
                    continue
                shared = 0
                for word in range(_WORDS):
                    shared += bit_count(bits[row, word] & bits[other, word])
                dice = 2 * shared / max(sizes[row] + sizes[other], 1)
                if issues[other] != best_issue:
                    second = max(second, min(dice, best))
                if dice > best:
                    best, best_issue = dice, issues[other]
            found[row] = second
