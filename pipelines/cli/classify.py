"""Train a classifier on labelled articles, apply it, or choose the words that tell classes apart."""

import argparse
from dataclasses import fields
from typing import Any

from ldatransforms.classify.settings import METHODS, SELECTORS, TOPIC_METHODS, ClassifierSettings
from ldatransforms.errors import UserError
from ldatransforms.job.settings import Settings
from ldatransforms.lda.settings import LdaSettings
from pipelines.cli.file_jobs import add_file_job_options, file_job, print_reading
from pipelines.cli.lda_options import add_lda_options, lda_settings
from pipelines.cli.read_options import read_settings
from pipelines.cli.terminal import say
from pipelines.cli.text_options import add_text_options, tokenizer_settings

_DEFAULTS = ClassifierSettings()
_NUMBERS = {
    "dimensions": "the singular vectors of lsi",
    "lending_share": "lambda of expansion: the share of a topic from which texts lend words",
    "noise_entropy": "tau of expansion, as a share of the greatest category entropy",
    "neighbours": "k of expansion-knn",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the actions train, predict and select, each with its options."""
    actions = parser.add_subparsers(title="actions", metavar="ACTION", required=True)

    def action(name: str, run: Any, output: str) -> argparse.ArgumentParser:
        added = actions.add_parser(name, help=run.__doc__, description=run.__doc__, allow_abbrev=False)
        added.set_defaults(action=run)
        add_file_job_options(added, output)
        return added

    train = action("train", _train, "PATH")
    train.add_argument("--method", choices=METHODS, default=_DEFAULTS.method, help="(default: %(default)s)")
    _add_selection(train, None)
    for name, about in _NUMBERS.items():
        default = getattr(_DEFAULTS, name)
        option = f"--{name.replace('_', '-')}"
        train.add_argument(
            option, type=type(default), default=default, metavar="X", help=f"{about} (default: {default})"
        )
    add_lda_options(train)

    predict = action("predict", _predict, "FILE.parquet")
    predict.add_argument("--model", required=True, metavar="PATH", help="the file that `train` wrote")
    _add_selection(action("select", _select, "WORDS.txt"), "mi")


def _add_selection(parser: argparse.ArgumentParser, default: str | None) -> None:
    parser.add_argument(
        "--select",
        choices=SELECTORS,
        default=default,
        help=f"rank words by this (default: {default or 'use all'})",
    )
    parser.add_argument(
        "--features",
        type=int,
        default=_DEFAULTS.features,
        metavar="N",
        help="the words to keep (default: %(default)s)",
    )
    add_text_options(parser)


def main(args: argparse.Namespace) -> None:
    """Run the chosen action."""
    args.action(args)


def _train(args: argparse.Namespace) -> None:
    """Learn the classes in the `label` column, and report on a held-out fifth."""
    method = ClassifierSettings(**{entry.name: getattr(args, entry.name) for entry in fields(_DEFAULTS)})
    settings = Settings(
        read_settings(args), tokenizer_settings(args), lda_settings(args), threads=args.threads
    )
    if method.method not in TOPIC_METHODS and settings.lda != LdaSettings(seed=args.seed):
        raise UserError(
            f"--method {method.method} fits no topics. Those that do: {', '.join(TOPIC_METHODS)}."
        )
    from pipelines.classifying import train_on_files

    classifier, exported = train_on_files(file_job(args, settings), method)
    print_reading(exported)
    report = classifier.report
    say(f"Trained on {report['articles']:,} different labelled articles, of {exported.tally.articles:,} read")
    if "macro" in report:
        say("precision  recall     F1  held out  class")
        for row in (*report["classes"], {**report["macro"], "class": "(macro average)"}):
            say("{precision:9.3f} {recall:7.3f} {f1:6.3f} {articles:9,}  {class}".format_map(row))
    if small := report["unmeasured"]:
        say(f"Learnt, but with too few articles to hold one out: {', '.join(small)}")
    say(f"Wrote the classifier to {exported.out}")


def _predict(args: argparse.Namespace) -> None:
    """Write each article's `id`, `predicted` and `predicted_score`."""
    from pipelines.classifying import predict_files

    exported = predict_files(file_job(args, Settings(read_settings(args), threads=args.threads)), args.model)
    print_reading(exported)
    say(f"Wrote {exported.tally.articles:,} rows to {exported.out}")


def _select(args: argparse.Namespace) -> None:
    """Write the words that best tell the `label` column's classes apart, for --only-words."""
    method = ClassifierSettings(select=args.select, features=args.features)
    settings = Settings(read_settings(args), tokenizer_settings(args), threads=args.threads)
    from pipelines.classifying import select_from_files

    words, exported = select_from_files(file_job(args, settings), args.select, method.features)
    print_reading(exported)
    say(f"Wrote {len(words):,} words to {exported.out}, starting with {' '.join(words[:8])}")
