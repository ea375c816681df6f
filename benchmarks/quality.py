"""The tables of docs/clustering.md: `python -m benchmarks.quality DATA [TABLE...] [--left-out DIR]`."""

import argparse
from collections.abc import Callable
from functools import cache
from pathlib import Path

import numpy as np

from benchmarks.fitting.conditions import FAMILIES
from benchmarks.labelled import (
    SUBTOPICS,
    SUBTOPICS_ASIDE,
    BCubed,
    Corpus,
    b_cubed,
    load_records,
    mean_of,
    print_table,
    weeks_of,
)
from ldatransforms.clustering.settings import ClusterSettings
from ldatransforms.job.settings import Settings

STREAM = "stream_gnews"
STORIES = tuple(name for names in FAMILIES.values() for name in names if name != STREAM)
VSM_THRESHOLDS = (0.035, 0.05, 0.075, 0.1, 0.15, 0.2, 0.25, 0.3, 0.4)
_DEFAULT = ClusterSettings()

Corpora = Callable[..., Corpus]


def _cell(scores: BCubed) -> str:
    return f"{scores.f1:.3f} ({scores.precision:.2f}, {scores.recall:.2f}, {scores.clusters:,})"


def _left_out(folder: Path | None, name: str) -> ClusterSettings | None:
    """Settings whose weights were fitted without this set."""
    stem = next((family for family, names in FAMILIES.items() if name in names), name)
    return None if folder is None else ClusterSettings(weights=str(folder / f"{stem}.npz"))


def stories(corpora: Corpora, folder: Path | None) -> None:
    """Each set whole, its stories that were put aside, and whole again under weights fitted without it."""
    rows = []
    for name in STORIES:
        corpus, unseen = corpora(name), _left_out(folder, name)
        found = corpus.run(_DEFAULT)
        scores = [b_cubed(corpus.labels, found), b_cubed(corpus.labels, found, corpus.aside)]
        scores += [b_cubed(corpus.labels, corpus.run(unseen))] if unseen else []
        rows.append([name, *map(_cell, scores)])
    print_table("B-cubed F1 (precision, recall, clusters)", ["Set", "Whole", "Put aside", "Left out"], rows)


def stream(corpora: Corpora, folder: Path | None) -> None:
    """A year of headlines, run whole and scored week by week; and the weeks put aside, each run alone."""
    corpus, unseen = corpora(STREAM), _left_out(folder, STREAM)
    weeks = weeks_of(corpus.days)
    aside = [week for week in weeks if corpus.aside[week].all()]

    def weekly(found: np.ndarray, chosen: list[np.ndarray]) -> str:
        return _cell(mean_of([b_cubed(corpus.labels[week], found[week]) for week in chosen]))

    found, alone = corpus.run(_DEFAULT), np.zeros(len(corpus.labels), np.int64)
    for week in aside:
        alone[week] = Corpus([corpus.records[row] for row in np.flatnonzero(week)]).run(_DEFAULT)
    cells = [
        weekly(found, weeks),
        weekly(found, aside),
        *([weekly(corpus.run(unseen), weeks)] if unseen else []),
    ]
    rows = [[STREAM, *cells], ["Each week run alone", "", weekly(alone, aside), ""]]
    print_table("Means over weeks", ["Set", "Whole", "Put aside", "Left out"], rows)


def subtopics(corpora: Corpora, folder: Path | None) -> None:
    """Each event under weights that were fitted without it, if there is a `folder` of those."""
    scores = {}
    for name in SUBTOPICS:
        settings = (None if name in SUBTOPICS_ASIDE else _left_out(folder, name)) or _DEFAULT
        scores[name] = b_cubed(corpora(name).labels, corpora(name).run(settings, "subtopic_id"))
    scores["Mean"] = mean_of(list(scores.values()))
    print_table("Sub-topics", ["Set", "B-cubed F1"], [[name, _cell(each)] for name, each in scores.items()])


def methods(corpora: Corpora, _folder: Path | None) -> None:
    """The published methods at their default thresholds, and TF-IDF at its best for each set."""

    def f1(name: str, method: str, threshold: float | None = None) -> float:
        corpus = corpora(name, method)
        return b_cubed(corpus.labels, corpus.run(ClusterSettings(method, threshold))).f1

    scores = {
        name: [f1(name, "lda-js"), f1(name, "vsm"), max(f1(name, "vsm", each) for each in VSM_THRESHOLDS)]
        for name in (*STORIES, *SUBTOPICS)
    }
    scores["subtopics, mean"] = np.mean([scores.pop(name) for name in SUBTOPICS], axis=0).tolist()
    rows = [[name, *(f"{each:.3f}" for each in found)] for name, found in scores.items()]
    print_table("B-cubed F1", ["Set", "`lda-js`", "`vsm`", "`vsm`, tuned"], rows)


def evidence(corpora: Corpora, _folder: Path | None) -> None:
    """The score when the clusterer is given no topic mixtures, or no dates."""
    rows = []
    for name in STORIES:
        corpus = corpora(name)
        runs = (corpus.run(_DEFAULT, blank=column) for column in (None, "topic_mixture", "published"))
        rows.append([name, *(f"{b_cubed(corpus.labels, found).f1:.3f}" for found in runs)])
    print_table("B-cubed F1", ["Set", "All", "Without topics", "Without time"], rows)


TABLES = {table.__name__: table for table in (stories, stream, subtopics, methods, evidence)}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.quality", description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of corpora")
    parser.add_argument("tables", nargs="*", help=f"any of {', '.join(TABLES)} (default: all)")
    parser.add_argument("--left-out", type=Path, metavar="DIR", help="as `benchmarks.fitting` wrote it")
    args = parser.parse_args()
    if unknown := set(args.tables) - set(TABLES):
        parser.error(f"there is no table {min(unknown)!r}")

    @cache
    def corpora(name: str, method: str = "hybrid") -> Corpus:
        return Corpus(load_records(args.data, name), Settings.of(method=method))

    for name in args.tables or TABLES:
        TABLES[name](corpora, args.left_out)


if __name__ == "__main__":
    main()
