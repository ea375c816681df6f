"""The options that the commands which read a result share: which result, period, watchlist and language."""

import argparse
from typing import TYPE_CHECKING

from ldatransforms.errors import UserError
from pipelines.cli.output_options import checked_output
from pipelines.cli.terminal import say

if TYPE_CHECKING:
    from ldatransforms.results.briefing.briefing import Briefing
    from pipelines.report.wording import Wording


def add_briefing_options(parser: argparse.ArgumentParser, since: bool = True, watchlist: bool = True) -> None:
    """Add the folder, `--as-of` and `--language`, and unless told otherwise `--since` and `--watchlist`."""
    parser.add_argument("folder", metavar="DIR", help="a result of `run` or `follow`, local or s3://")
    group = parser.add_argument_group("briefing")
    if since:
        group.add_argument(
            "--since",
            metavar="WHEN",
            help="a day or time, a length such as 24h or 7d, or `last` for the last recorded briefing",
        )
    group.add_argument(
        "--as-of",
        metavar="WHEN",
        help="ignore what came after this day or time (default: the newest article)",
    )
    if watchlist:
        group.add_argument(
            "--watchlist",
            metavar="FILE",
            help="lines of `name, alias, -exclusion` (default: DIR/watchlist.txt)",
        )
    group.add_argument(
        "--language", choices=("en", "zh"), help="of the labels (default: to suit the articles)"
    )


def story_id(text: str) -> int:
    """The type of an argument that is a story's id."""
    try:
        return int(text.lstrip("#＃"))
    except ValueError:
        raise argparse.ArgumentTypeError(
            f"a story's id is a number, such as 12 or #12, not {text!r}"
        ) from None


def open_briefing(args: argparse.Namespace) -> "Briefing":
    """The briefing that the options ask for."""
    from ldatransforms.results import open_results
    from ldatransforms.results.briefing.briefing import Briefing

    results, since = open_results(args.folder), getattr(args, "since", None)
    if "watchlist" not in args:
        return Briefing.of(results, since, args.as_of)
    from ldatransforms.results.briefing.watchlist import watchlist_of

    return Briefing.of(results, since, args.as_of, watchlist_of(results, args.watchlist))


def wording_for(args: argparse.Namespace, briefing: "Briefing") -> "Wording":
    """The labels in the language that was asked for, or else in that of the articles."""
    from pipelines.report.wording import Wording, language_of

    return Wording(args.language or language_of(briefing.index.results))


def workbook_path(args: argparse.Namespace) -> str | None:
    """The file that `--export` names, if it was given. Raises UserError if it may not be written."""
    if args.export is None:
        return None
    if not args.export.lower().endswith(".xlsx"):
        raise UserError(f"--export writes an Excel workbook. End its name in .xlsx, unlike {args.export}.")
    return checked_output(args, "--export")


def say_exported(args: argparse.Namespace, counts: dict[str, int]) -> None:
    """Say how many rows each sheet of the workbook got."""
    say(f"Wrote {', '.join(f'{name.lower()} {count:,}' for name, count in counts.items())} to {args.export}")
