"""Search the articles' full text, and count the matches over time.

All the words of a query must match. Use OR for alternatives, NOT or -word to exclude, "quotes" for a phrase,
and brackets to group. Simplified and traditional Chinese match each other.
"""

import argparse

from pipelines.cli.briefing_options import (
    add_briefing_options,
    open_briefing,
    say_exported,
    wording_for,
    workbook_path,
)
from pipelines.cli.output_options import add_overwrite_option
from pipelines.cli.terminal import say, say_json

_LIMIT = 20


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_briefing_options(parser, watchlist=False)
    parser.add_argument("query", metavar="QUERY", nargs="+", help="such as '(华为 OR 中兴) 芯片 -手机'")
    parser.add_argument(
        "--by",
        choices=("hour", "day", "week", "month"),
        help="the periods to count in (default: days, or longer ones if there would be over 100)",
    )
    parser.add_argument(
        "--limit",
        type=int,
        metavar="N",
        help=f"how many stories and articles, or 0 for all (default: {_LIMIT}, and all in a spreadsheet)",
    )
    output = parser.add_argument_group("output (default: a table)").add_mutually_exclusive_group()
    output.add_argument("--json", action="store_true", help="print JSON")
    output.add_argument(
        "--export", metavar="FILE.xlsx", help="write counts, a chart, stories and articles for Excel"
    )
    add_overwrite_option(parser)


def main(args: argparse.Namespace) -> None:
    from ldatransforms.results.found import search

    query, path, briefing = " ".join(args.query), workbook_path(args), open_briefing(args)
    if path is not None:
        from pipelines.report.spreadsheet import write_search

        say_exported(args, write_search(path, briefing, query, args.by, args.limit))
        return
    found = search(briefing, query, args.by, _LIMIT if args.limit is None else args.limit)
    if args.json:
        say_json(found, indent=2)
        return
    from pipelines.report.plain import search_lines

    for line in search_lines(found, wording_for(args, briefing)):
        say(line)
