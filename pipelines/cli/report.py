"""Rebuild report.html, for another period or with a watchlist if wanted."""

import argparse

from ldatransforms.errors import UserError
from pipelines.cli.briefing_options import add_briefing_options
from pipelines.cli.output_options import add_overwrite_option
from pipelines.cli.terminal import say


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_briefing_options(parser)
    parser.add_argument(
        "--out", metavar="FILE.html", help="where to write the page (default: DIR/report.html)"
    )
    add_overwrite_option(parser)


def main(args: argparse.Namespace) -> None:
    if args.out is not None and not args.out.lower().endswith((".html", ".htm")):
        raise UserError(f"--out names the page's file. End it in .html, unlike {args.out}.")
    from ldatransforms.results import open_results
    from pipelines.report.saving import write_report

    results, options = open_results(args.folder), {"language": args.language, "overwrite": args.overwrite}
    say(f"Report: {write_report(results, args.out, args.since, args.as_of, args.watchlist, **options)}")
