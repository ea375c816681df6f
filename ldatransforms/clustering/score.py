"""The fitted rule: boosted trees that give the log-odds that two groups of articles are one story.

Their features are in evidence.py. Their weights, with those of the sub-topics' rule, are in weights.npz,
which `python -m benchmarks.fitting` rebuilds.
"""

from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ldatransforms.clustering.compiling import kernel_entry, wide
from ldatransforms.kernels.llvm import LANES, Argument, Code, inlined, instruction
from ldatransforms.kernels.simd import VECTOR, load, splat, store

WEIGHTS_FILE = Path(__file__).with_name("weights.npz")
DEPTH = 4


class Weights(NamedTuple):
    """A row for each tree, which is complete and `DEPTH` deep. Node i's children are 2i + 1 and 2i + 2.

    A pair goes to the first child where its feature is at most the node's threshold. `subtopics` holds the
    coefficients of the logistic rule in subtopics/likeness.py.
    """

    features: np.ndarray
    thresholds: np.ndarray
    leaves: np.ndarray
    subtopics: np.ndarray


@cache
def load_weights(path: str | Path | None = None) -> Weights:
    """The weights in a file, by default those that come with the package."""
    with np.load(path or WEIGHTS_FILE) as arrays:
        return Weights(*(arrays[name] for name in Weights._fields))


@instruction(VECTOR)
def _where_at_most(code: Code, values: Argument, limit: Argument, first: Argument, second: Argument) -> Any:
    """`np.where(values <= limit, first, second)`."""
    return code.builder.select(code.builder.fcmp_ordered("<=", values[0], limit[0]), first[0], second[0])


@inlined
def _branch(
    weights: Weights, tree: int, node: int, evidence: np.ndarray, start: int, low: Any, high: Any
) -> Any:
    values = load(evidence, start + LANES * weights.features[tree, node])
    return _where_at_most(values, splat(weights.thresholds[tree, node]), low, high)


@inlined
def _four_leaves(weights: Weights, tree: int, quarter: int, evidence: np.ndarray, start: int) -> Any:
    leaves, first, node = weights.leaves, 4 * quarter, 3 + quarter
    left = splat(leaves[tree, first]), splat(leaves[tree, first + 1])
    right = splat(leaves[tree, first + 2]), splat(leaves[tree, first + 3])
    low = _branch(weights, tree, 2 * node + 1, evidence, start, left[0], left[1])
    high = _branch(weights, tree, 2 * node + 2, evidence, start, right[0], right[1])
    return _branch(weights, tree, node, evidence, start, low, high)


@inlined
def _eight_leaves(weights: Weights, tree: int, half: int, evidence: np.ndarray, start: int) -> Any:
    low = _four_leaves(weights, tree, 2 * half, evidence, start)
    high = _four_leaves(weights, tree, 2 * half + 1, evidence, start)
    return _branch(weights, tree, 1 + half, evidence, start, low, high)


@kernel_entry
def score_evidence(weights: Weights, evidence: np.ndarray, scores: np.ndarray) -> None:
    """Fill `scores`, 16 for each block of `evidence`, with the sums of the trees' leaves.

    Every node is worked out for 16 pairs at once, which is quicker than following one path for each.
    """
    root, second = wide(0), wide(1)
    for block in range(len(evidence)):
        start, sums = block * evidence.shape[1] * LANES, splat(0)
        for tree in range(np.uint64(len(weights.leaves))):
            low = _eight_leaves(weights, tree, root, evidence, start)
            high = _eight_leaves(weights, tree, second, evidence, start)
            sums += _branch(weights, tree, root, evidence, start, low, high)
        store(scores, block * LANES, sums)
