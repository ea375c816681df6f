"""The tables of docs/clustering.md: `python -m benchmarks.quality DATA [TABLE...]`."""

import argparse
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cache
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.labelled import Corpus, print_table
from ldatransforms.clustering.evaluation.metrics import Scores
from ldatransforms.clustering.settings import ClusterSettings, Weights

STORIES = ("stories_dtels", "stories_eventmonitor", "stories_googlenews", "feed_chinanews")
SUBTOPICS = ("subtopics_zte", "subtopics_hangzhou", "subtopics_tiger")
HARDER = (
    "stories_dtels/undated",
    "stories_dtels/titles",
    "stories_googlenews/titles",
    "feed_chinanews/titles",
)

VSM_THRESHOLDS = (0.02, 0.035, 0.05, 0.075, 0.1, 0.15, 0.2, 0.25, 0.3)

STORY_ABLATIONS: dict[str, dict[str, Any]] = {
    "Nothing": {},
    "Titles and leads": {"story_title": 1, "story_lead": 0},
    "Names over other words": {"names": 1, "other_words": 1},
    "Background frequencies": {"background_articles": 0},
    "Damped frequencies": {"story_damping": 0},
    "Crowding": {"crowding": 0},
    "Topic JS": {"divergence": 0},
    "Time": {"time_floor": 1, "undated": 1},
    "Novelty": {"novelty": 0},
    "Conflict": {"conflict": 0},
    "Size": {"size_power": 0},
    "Merging": {"merging": False},
    "Reassigning": {"reassign_below": 0},
    "Splitting": {"split_below": 0},
}
SUBTOPIC_ABLATIONS: dict[str, dict[str, Any]] = {
    "Nothing": {},
    "Titles and leads": {"subtopic_title": 1, "subtopic_lead": 0, "title_share": 0},
    "The titles' own cosine": {"title_share": 0},
    "Time": {"subtopic_time_floor": 1},
}
STORY_GRID = {"threshold": (0.08, 0.1, 0.12), "novelty": (1, 1.4, 1.8), "split_below": (0.35, 0.45, 0.55)}
SUBTOPIC_GRID = {
    "resolution": (1.3, 1.6, 1.9),
    "title_share": (0, 0.15, 0.3),
    "subtopic_time_floor": (0.25, 0.35, 0.45),
}

Corpora = Callable[[str], Corpus]


def _f1(corpus: Corpus, threshold: float | None = None, **weights: Any) -> float:
    return corpus.score(corpus.run(ClusterSettings("hybrid", threshold, Weights(**weights)))).bcubed_f1


def _cell(scores: Scores) -> str:
    return f"{scores.bcubed_f1:.3f} ({scores.clusters:,})"


def methods(corpora: Corpora) -> None:
    found, rows = {}, []
    for name in (*STORIES, *SUBTOPICS, *HARDER):
        corpus = corpora(name)
        runs = [corpus.run(ClusterSettings(method)) for method in ("lda-js", "vsm", "hybrid")]
        scores = [corpus.score(run) for run in (*runs, corpus.cold_feed(ClusterSettings()))]
        tuned = (corpus.score(corpus.run(ClusterSettings("vsm", each))) for each in VSM_THRESHOLDS)
        scores.insert(2, max(tuned, key=lambda each: each.bcubed_f1))
        found[name] = scores
        rows.append([name, f"{scores[0].labels:,}", *map(_cell, scores), f"{scores[3].nmi:.3f}"])
    means = np.mean([[scores.bcubed_f1 for scores in found[name]] for name in SUBTOPICS], axis=0)
    rows.insert(len(STORIES + SUBTOPICS), ["subtopics, mean", "", *(f"{mean:.3f}" for mean in means), ""])
    header = [
        "Set",
        "Labels",
        "`lda-js`",
        "`vsm`",
        "`vsm`, tuned",
        "`hybrid`",
        "Single pass",
        "`hybrid`'s NMI",
    ]
    print_table("B-cubed F1 (clusters)", header, rows)


def ablation(corpora: Corpora) -> None:
    for names, ablations in ((*STORIES, HARDER[-1]), STORY_ABLATIONS), (SUBTOPICS, SUBTOPIC_ABLATIONS):
        rows = []
        for part, weights in ablations.items():
            scores = [_f1(corpora(name), **weights) for name in names]
            rows.append([part, *(f"{score:.3f}" for score in (*scores, np.mean(scores)))])
        print_table("B-cubed F1 with one part taken out", ["Without", *names, "Mean"], rows)


def _left_out(corpora: Corpora, names: Sequence[str], grid: dict[str, Any]) -> list[list[str]]:
    choices = [dict(zip(grid, values, strict=True)) for values in product(*grid.values())]
    scores = np.array([[_f1(corpora(name), **choice) for name in names] for choice in choices])
    rows = []
    for column, name in enumerate(names):
        best = np.delete(scores, column, axis=1).mean(axis=1).argmax()
        chosen = ", ".join(f"{option} {value}" for option, value in choices[best].items())
        rows.append([name, chosen, f"{scores[best, column]:.3f}", f"{scores[:, column].min():.3f}"])
    return rows


def left_out(corpora: Corpora) -> None:
    rows = _left_out(corpora, STORIES, STORY_GRID) + _left_out(corpora, SUBTOPICS, SUBTOPIC_GRID)
    print_table("B-cubed F1 of each set", ["Left out", "Best on the others", "F1", "Worst of the grid"], rows)


def reading(corpora: Corpora) -> None:
    """Where the articles on a few developments went, as "n of the cluster's size (#id)"."""
    zte, portal = corpora("subtopics_zte"), corpora("feed_chinanews")
    developments = (
        "禁令出台与制裁缘由",
        "和解协议与罚款",
        "股东大会与高层换血",
        "临时部分解禁",
        "正式解禁与复工",
    )
    by_label = {label: zte.labels == label for label in developments}
    by_title = {
        word: np.array([word in title for title in portal.titles]) for word in ("西昌", "木里", "高考延期")
    }
    rows = []
    for corpus, groups in (zte, by_label), (portal, by_title):
        ids = corpus.clusters(corpus.run(ClusterSettings()))
        for name, members in groups.items():
            homes = Counter(ids[members].tolist()).most_common(3)
            places = ", ".join(f"{count} of {(ids == home).sum()} (#{home})" for home, count in homes)
            rows.append([name, str(members.sum()), places])
    print_table("Developments", ["Label, or word of the title", "Articles", "Their clusters"], rows)


TABLES = {"methods": methods, "ablation": ablation, "left-out": left_out, "reading": reading}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of corpora")
    parser.add_argument("tables", nargs="*", help=f"any of {', '.join(TABLES)} (default: all)")
    args = parser.parse_args()
    if unknown := set(args.tables) - set(TABLES):
        parser.error(f"there is no table {min(unknown)!r}")
    corpora = cache(lambda name: Corpus(args.data, name))
    for name in args.tables or TABLES:
        TABLES[name](corpora)


if __name__ == "__main__":
    main()
