"""Rebuild the clusterer's weights from the labelled corpora in DATA.

With --left-out, it also writes a file for each family of corpora and each event, fitted without it.
"""

import argparse
from pathlib import Path

import numpy as np

from benchmarks.fitting.conditions import FAMILIES, conditions
from benchmarks.fitting.stories import collect, fit_trees, prepared, weighed
from benchmarks.fitting.subtopics import fit_subtopics, stories_of
from benchmarks.labelled import SUBTOPICS, SUBTOPICS_ASIDE, Corpus, load_records
from ldatransforms.clustering.score import WEIGHTS_FILE, Weights

# The bar of each round of merging under the latest fit. A low one also shows what follows a mistake.
_BARS = (-0.3, 0.0)
_CAUTION = 0.2  # taken off the log-odds at the end, since on unseen corpora the rule merges too readily


def save(weights: Weights, path: Path) -> None:
    """Write weights as `load_weights` reads them."""
    leaves = weights.leaves.copy()
    leaves[0] -= _CAUTION
    np.savez_compressed(path, **weights._replace(leaves=leaves)._asdict())
    print(f"Wrote {path}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.fitting", description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("--left-out", type=Path, metavar="DIR")
    args = parser.parse_args()

    events = {
        name: stories_of(Corpus(load_records(args.data, name)))
        for name in SUBTOPICS
        if name not in SUBTOPICS_ASIDE
    }
    subtopics = fit_subtopics([story for stories in events.values() for story in stories])
    cases = [prepared(condition) for condition in conditions(args.data)]
    weights, found = fit_trees(weighed(collect(cases, None, 0.0)), subtopics), []
    for bar in _BARS:
        found += collect(cases, weights, bar)
        weights = fit_trees(weighed(found), subtopics)
    save(weights, WEIGHTS_FILE)

    if args.left_out:
        args.left_out.mkdir(parents=True, exist_ok=True)
        for family in FAMILIES:
            others = [(case, examples) for case, examples in found if family not in case.families]
            save(fit_trees(weighed(others), subtopics), args.left_out / f"{family}.npz")
        for event in events:
            others = [story for name, stories in events.items() if name != event for story in stories]
            save(weights._replace(subtopics=fit_subtopics(others)), args.left_out / f"{event}.npz")


if __name__ == "__main__":
    main()
