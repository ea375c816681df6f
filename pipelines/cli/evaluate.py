"""Score a result's stories or sub-topics against a column of labels."""

import argparse
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from pipelines.cli.terminal import say, say_json

if TYPE_CHECKING:
    from ldatransforms.clustering.evaluation.labels import Evaluation
    from ldatransforms.sweep import Sweep

_LABELS_SHOWN = 20


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the options of `newstopics evaluate`."""
    parser.add_argument("folder", metavar="DIR", help="a result folder")
    parser.add_argument("--label", default="label", metavar="COLUMN", help="the labels (default: label)")
    parser.add_argument(
        "--level", choices=("story", "subtopic"), default="story", help="what to score (default: story)"
    )
    parser.add_argument(
        "--sweep",
        nargs="*",
        type=float,
        metavar="X",
        help="cluster again at these thresholds, or at a range of them, and recommend one, with no refit",
    )
    parser.add_argument(
        "--all", action="store_true", help=f"list every label, not the {_LABELS_SHOWN} largest"
    )
    parser.add_argument("--json", action="store_true", help="print JSON, with every label")


def main(args: argparse.Namespace) -> None:
    """Print the scores, and those of the sweep if one was asked for."""
    from ldatransforms.clustering.evaluation.labels import evaluate
    from ldatransforms.results import open_results

    results = open_results(args.folder)
    evaluation = evaluate(results, args.label, args.level)
    sweep = None
    if args.sweep is not None:
        from ldatransforms.sweep import sweep_thresholds

        sweep = sweep_thresholds(results, args.label, args.level, args.sweep)
    if args.json:
        say_json({"label": args.label, "level": args.level, **_as_dict(evaluation, sweep)}, indent=2)
        return
    _print_matches(evaluation, None if args.all else _LABELS_SHOWN)
    _print_scores(evaluation)
    if sweep is not None:
        _print_sweep(sweep)


def _as_dict(evaluation: "Evaluation", sweep: "Sweep | None") -> dict[str, Any]:
    values = asdict(evaluation.scores) | {
        "unlabelled": evaluation.unlabelled,
        "unclustered": evaluation.unclustered,
        "matches": evaluation.matches.to_pylist(),
    }
    if sweep is not None:
        values["sweep"] = [{"threshold": at, **asdict(scores)} for at, scores in sweep.scores.items()]
        values |= {"threshold": sweep.current, "recommended_threshold": sweep.recommended}
    return values


def _print_matches(evaluation: "Evaluation", shown: int | None) -> None:
    say("articles  cluster  its size  precision  recall     F1  label")
    for row in evaluation.matches.slice(0, shown).to_pylist():
        cluster = "none" if row["cluster"] is None else row["cluster"]
        say(
            f"{row['label_size']:8,}  {cluster:>7}  {row['cluster_size']:8,}  {row['precision']:9.3f}  "
            f"{row['recall']:6.3f}  {row['f1']:5.3f}  {row['label']}"
        )
    if shown is not None and len(evaluation.matches) > shown:
        say(f"and {len(evaluation.matches) - shown:,} smaller labels (--all lists them)")
    say()


def _print_scores(evaluation: "Evaluation") -> None:
    scores = evaluation.scores
    say("         precision  recall     F1")
    say(f"Macro    {scores.macro_precision:9.3f}  {scores.macro_recall:6.3f}  {scores.macro_f1:5.3f}")
    say(f"B-cubed  {scores.bcubed_precision:9.3f}  {scores.bcubed_recall:6.3f}  {scores.bcubed_f1:5.3f}")
    say()
    say(f"NMI {scores.nmi:.3f}, ARI {scores.ari:.3f}")
    say(f"Articles {scores.articles:,}, labels {scores.labels:,}, clusters {scores.clusters:,}")
    if evaluation.unlabelled:
        say(f"Not scored, because they have no label: {evaluation.unlabelled:,}")
    if evaluation.unclustered:
        say(f"In no cluster, and scored as a cluster each: {evaluation.unclustered:,}")


def _print_sweep(sweep: "Sweep") -> None:
    say()
    say("threshold  clusters  B-cubed P      R     F1  macro F1    NMI    ARI")
    for threshold, scores in sweep.scores.items():
        note = "  current" * (threshold == sweep.current) + "  recommended" * (threshold == sweep.recommended)
        say(
            f"{threshold:9g}  {scores.clusters:8,}  {scores.bcubed_precision:9.3f}  "
            f"{scores.bcubed_recall:5.3f}  {scores.bcubed_f1:5.3f}  {scores.macro_f1:8.3f}  "
            f"{scores.nmi:5.3f}  {scores.ari:5.3f}{note}"
        )
    say()
    if sweep.recommended == sweep.current:
        say(f"Keep --threshold {sweep.current:g}: no other that was tried is clearly better.")
    else:
        say(f"Recommended: --threshold {sweep.recommended:g}. Run with --model DIR to keep these topics.")
