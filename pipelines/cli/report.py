"""Rebuild report.html, for another period or with a watchlist if wanted."""

import argparse

from ldatransforms.errors import UserError
from pipelines.cli.briefing_options import add_briefing_options, open_briefing
from pipelines.cli.terminal import say


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_briefing_options(parser)
    parser.add_argument(
        "--out", metavar="FILE.html", help="where to write the page (default: DIR/report.html)"
    )


def main(args: argparse.Namespace) -> None:
    if args.out is not None and not args.out.lower().endswith((".html", ".htm")):
        raise UserError(f"--out names the page's file. End it in .html, unlike {args.out}.")
    from pipelines.report.page import render_page
    from pipelines.report.saving import save_page

    briefing = open_briefing(args)
    say(f"Report: {save_page(render_page(briefing, args.language), briefing.index.results, args.out)}")
