"""Print the top or rising stories, or one story; or export them to a spreadsheet."""

import argparse
import sys
from typing import TYPE_CHECKING

from ldatransforms.errors import UserError
from pipelines.cli.briefing_options import (
    add_briefing_options,
    open_briefing,
    say_exported,
    story_id,
    wording_for,
    workbook_path,
)
from pipelines.cli.output_options import add_overwrite_option
from pipelines.cli.terminal import say, say_json

if TYPE_CHECKING:
    from ldatransforms.results.briefing.briefing import Briefing

_LIMIT, _SECTION_LIMIT = 20, 5


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_briefing_options(parser)
    parser.add_argument(
        "id", metavar="ID", nargs="?", type=story_id, help="show this story's sub-topics and articles"
    )
    order = parser.add_argument_group("order (default: most coverage first)").add_mutually_exclusive_group()
    for name, meaning in [
        ("rising", "only stories that are rising, fastest first"),
        ("latest", "newest first"),
    ]:
        order.add_argument(f"--{name}", dest="order", action="store_const", const=name, help=meaning)
    parser.set_defaults(order="top")
    parser.add_argument(
        "--limit",
        type=int,
        metavar="N",
        help=f"how many stories, or 0 for all (default: {_LIMIT}, {_SECTION_LIMIT} in each section, and all "
        "in a spreadsheet); with ID, how many reports of each sub-topic (default: all)",
    )
    parser.add_argument("--new", action="store_true", help="only the stories that began in the period")
    parser.add_argument(
        "--sections",
        metavar="COLUMN",
        help="divide the stories by one of the input's columns, `source` or `topic`",
    )
    parser.add_argument(
        "--record",
        action="store_true",
        help="record this briefing as sent, so that `--since last` follows on from it",
    )
    output = parser.add_argument_group("output (default: a table)").add_mutually_exclusive_group()
    output.add_argument("--json", action="store_true", help="print JSON")
    output.add_argument(
        "--markdown", action="store_true", help="print headlines, leads and links for a message"
    )
    output.add_argument(
        "--export", metavar="FILE.xlsx", help="write stories, sub-topics, articles and clients for Excel"
    )
    add_overwrite_option(parser)


def main(args: argparse.Namespace) -> None:
    if args.id is not None and (args.new or args.sections or args.record):
        raise UserError("--new, --sections and --record are for the list of stories. Leave out the id.")
    path, briefing = workbook_path(args), open_briefing(args)
    if path is None:
        _print(args, briefing)
    else:
        from pipelines.report.spreadsheet import write_workbook

        counts = write_workbook(path, briefing, args.order, args.limit, args.id, args.new, args.sections)
        say_exported(args, counts)
    if args.record:
        from ldatransforms.results.briefing.sent import record_briefing

        sys.stdout.flush()  # a briefing that could not be written must not be recorded
        record_briefing(briefing.index, briefing.window)


def _print(args: argparse.Namespace, briefing: "Briefing") -> None:
    from ldatransforms.results.briefing.digest import digest, story_digest
    from pipelines.report import markdown, plain
    from pipelines.report.wording import CLIENT_ARTICLES

    if args.id is None:
        limit = args.limit if args.limit is not None else _SECTION_LIMIT if args.sections else _LIMIT
        leads, hits = args.json or args.markdown, None if args.json else CLIENT_ARTICLES
        record = digest(briefing, args.order, limit, leads, args.new, args.sections, hits)
    else:
        record = story_digest(briefing, args.id, args.limit)
    if args.json:
        say_json(record, indent=2)
        return
    form = markdown if args.markdown else plain
    for line in (form.briefing_lines if args.id is None else form.story_lines)(
        record, wording_for(args, briefing)
    ):
        say(line)
