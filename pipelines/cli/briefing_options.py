"""The options that `show` and `report` share: which result, which period, which watchlist."""

import argparse
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ldatransforms.results.briefing.briefing import Briefing


def add_briefing_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", metavar="DIR", help="a result of `run` or `follow`, local or s3://")
    group = parser.add_argument_group("briefing")
    group.add_argument(
        "--since", metavar="WHEN", help="rank from this day or time on, or over a length such as 24h or 7d"
    )
    group.add_argument(
        "--as-of",
        metavar="WHEN",
        help="ignore what came after this day or time (default: the newest article)",
    )
    group.add_argument(
        "--watchlist", metavar="FILE", help="lines of `name, alias, -exclusion` (default: DIR/watchlist.txt)"
    )
    group.add_argument(
        "--language", choices=("en", "zh"), help="of the labels (default: to suit the articles)"
    )


def open_briefing(args: argparse.Namespace) -> "Briefing":
    from ldatransforms.results import open_results
    from ldatransforms.results.briefing.briefing import Briefing
    from ldatransforms.results.briefing.watchlist import watchlist_of

    results = open_results(args.folder)
    return Briefing.of(results, args.since, args.as_of, watchlist_of(results, args.watchlist))
