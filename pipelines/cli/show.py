"""Print the top or rising stories, or one story; or export them to a spreadsheet."""

import argparse

from ldatransforms.errors import UserError
from pipelines.cli.briefing_options import add_briefing_options, open_briefing
from pipelines.cli.terminal import say, say_json

_LIMIT = 20


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_briefing_options(parser)
    parser.add_argument(
        "id", metavar="ID", nargs="?", type=_story_id, help="show this story's sub-topics and articles"
    )
    order = parser.add_argument_group("order (default: most articles first)").add_mutually_exclusive_group()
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
        help=f"how many stories, or 0 for all (default: {_LIMIT}, and all in a spreadsheet); "
        "with ID, how many reports of each sub-topic (default: all)",
    )
    output = parser.add_argument_group("output (default: a table)").add_mutually_exclusive_group()
    output.add_argument("--json", action="store_true", help="print JSON")
    output.add_argument(
        "--markdown", action="store_true", help="print headlines, leads and links for a message"
    )
    output.add_argument(
        "--export", metavar="FILE.xlsx", help="write stories, sub-topics and articles for Excel"
    )


def _story_id(text: str) -> int:
    try:
        return int(text.removeprefix("#"))
    except ValueError:
        raise argparse.ArgumentTypeError(
            f"a story's id is a number, such as 12 or #12, not {text!r}"
        ) from None


def main(args: argparse.Namespace) -> None:
    if args.export is not None:
        return _export(args)
    from ldatransforms.results.briefing.digest import digest, story_digest
    from pipelines.report import markdown, plain
    from pipelines.report.wording import Wording, language_of

    briefing = open_briefing(args)
    if args.id is None:
        limit = _LIMIT if args.limit is None else args.limit
        record = digest(briefing, args.order, limit, leads=args.json or args.markdown)
    else:
        record = story_digest(briefing, args.id, args.limit)
    if args.json:
        return say_json(record, indent=2)
    form = markdown if args.markdown else plain
    words = Wording(args.language or language_of(briefing.index.results))
    for line in (form.briefing_lines if args.id is None else form.story_lines)(record, words):
        say(line)
    return None


def _export(args: argparse.Namespace) -> None:
    if not args.export.lower().endswith(".xlsx"):
        raise UserError(f"--export writes an Excel workbook. End its name in .xlsx, unlike {args.export}.")
    from pipelines.report.spreadsheet import write_workbook

    counts = write_workbook(args.export, open_briefing(args), args.order, args.limit, args.id)
    say(f"Wrote {', '.join(f'{name.lower()} {count:,}' for name, count in counts.items())} to {args.export}")
