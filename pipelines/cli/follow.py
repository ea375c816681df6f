"""Cluster articles as they arrive in a folder, a Redis stream or a Kafka topic."""

import argparse
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext

from ldatransforms import progress
from ldatransforms.articles.settings import ReadSettings
from ldatransforms.job.settings import Settings
from pipelines.cli.cluster_options import add_cluster_options
from pipelines.cli.compiling import compiling_ahead
from pipelines.cli.job_options import add_classifier_option, add_threads_option
from pipelines.cli.lda_options import add_lda_options, lda_settings
from pipelines.cli.output_options import named_inputs
from pipelines.cli.read_options import add_read_options, read_settings
from pipelines.cli.text_options import add_text_options, tokenizer_settings
from pipelines.inert import inert


class _Unstated(str):
    """A default that can be told from the same value given on the command line."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "source",
        metavar="SOURCE",
        help="a folder or a growing file, redis://HOST:PORT/DB/STREAM or kafka://HOST:PORT/TOPIC",
    )
    parser.add_argument(
        "--out", required=True, metavar="DIR", help="a new result folder, or one to go on from"
    )
    parser.add_argument(
        "--model", metavar="PATH", help="apply this model as it is, instead of one that keeps up"
    )
    parser.add_argument("--refresh", action="store_true", help="let the model of --model keep up after all")
    add_classifier_option(parser)
    group = parser.add_argument_group("following")
    group.add_argument("--until-idle", action="store_true", help="stop once the source has no more")
    group.add_argument(
        "--source-config", metavar="FILE", help="NAME=VALUE lines for the broker's client, such as a password"
    )
    group.add_argument(
        "--skip-lost", action="store_true", help="go on after the broker dropped unread messages"
    )
    group.add_argument(
        "--keep-rejecting", action="store_true", help="go on when nearly all is being rejected"
    )
    group.add_argument("--json", action="store_true", help="print each step's figures as a line of JSON")
    group.add_argument(
        "--status-file", metavar="FILE", help="keep the latest figures here: JSON, or for Prometheus if .prom"
    )
    group.add_argument(
        "--overwrite", action="store_true", help="let --status-file replace a file that is not one of ours"
    )
    add_threads_option(group)
    add_cluster_options(parser)
    add_lda_options(parser)
    add_read_options(parser)
    parser.set_defaults(timezone=_Unstated(ReadSettings.timezone))
    add_text_options(parser)


def main(args: argparse.Namespace) -> None:
    stated_zone = None if isinstance(args.timezone, _Unstated) else args.timezone
    args.timezone = str(args.timezone)
    settings = Settings(
        read_settings(args), tokenizer_settings(args), lda_settings(args), threads=args.threads
    )
    # Bars for the work on other threads would only tear the status lines.
    no_bars = progress.shown_by(lambda *_: nullcontext(lambda done: None))
    with _stop_signals() as should_stop, no_bars, compiling_ahead(args.threads):
        from pipelines.feed.follow import follow
        from pipelines.feed.options import FeedOptions
        from pipelines.feed.sources.address import read_client_options

        options = FeedOptions(
            model=args.model,
            refresh=args.refresh,
            classifier=args.classifier,
            method=args.method,
            threshold=args.threshold,
            timezone=stated_zone,
            until_idle=args.until_idle,
            skip_lost=args.skip_lost,
            keep_rejecting=args.keep_rejecting,
            client=read_client_options(args.source_config) if args.source_config else {},
            status_file=args.status_file,
            overwrite=args.overwrite,
            other_inputs=named_inputs(args),
        )
        last = follow(
            *(args.source, args.out, settings, options),
            should_stop=should_stop,
            on_step=lambda status: print(status.to_json() if args.json else status.line(), flush=True),
        )
    totals = {"articles": last.articles_total, "rejected": last.rejected_total, "repeats": last.repeats_total}
    account = ", ".join(f"{kind} {count:,}" for kind, count in totals.items())
    print(inert(f"Stopped. In all: {account}."), file=sys.stderr)


@contextmanager
def _stop_signals() -> Iterator[Callable[[], bool]]:
    """The first SIGTERM or Ctrl-C lets the step finish. A second Ctrl-C does not wait, which is safe too."""
    received: list[int] = []

    def note(number: int, _: object) -> None:
        received.append(number)
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    before = {number: signal.signal(number, note) for number in (signal.SIGTERM, signal.SIGINT)}
    try:
        yield lambda: bool(received)
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
