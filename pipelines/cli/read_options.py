"""The options that say how inputs are read."""

import argparse

from ldatransforms.articles.settings import DATE_ORDERS, FIELDS, QUOTES, ReadSettings
from ldatransforms.errors import UserError


def add_read_options(parser: argparse.ArgumentParser) -> None:
    """Add the options that `read_settings` turns into settings."""
    group = parser.add_argument_group("input")
    group.add_argument(
        "--field",
        action="append",
        default=[],
        metavar="NAME=COLUMN",
        help=f"the column that holds {', '.join(FIELDS)} or label; may be repeated",
    )
    group.add_argument("--columns", metavar="A,B,...", help="the columns of a table that has no header row")
    group.add_argument("--table", metavar="NAME", help="the table to read, where a database has several")
    group.add_argument(
        "--quotes",
        choices=QUOTES,
        help="whether a CSV file's quotes enclose cells or are part of their text (default: detected)",
    )
    group.add_argument("--encoding", help="the encoding of text files (default: detected)")
    group.add_argument(
        "--timezone",
        default=ReadSettings.timezone,
        metavar="ZONE",
        help="the zone of times that state none (default: %(default)s)",
    )
    group.add_argument("--date-order", choices=DATE_ORDERS, help="how to read a date such as 01/02/24")
    group.add_argument("--since", metavar="DATE", help="keep only articles from this day or time on")
    group.add_argument("--until", metavar="DATE", help="keep only articles up to and including this one")


def read_settings(args: argparse.Namespace) -> ReadSettings:
    """The settings that `add_read_options` asked for."""
    fields: dict[str, str] = {}
    for option in args.field:
        name, equals, column = option.partition("=")
        if not equals:
            raise UserError(f"--field takes NAME=COLUMN, such as text=body, not {option!r}.")
        if fields.setdefault(name, column) != column:
            raise UserError(f"--field names two columns for {name}. Give one.")
    return ReadSettings(
        fields=fields,
        columns=[name.strip() for name in args.columns.split(",")] if args.columns else (),
        encoding=args.encoding,
        timezone=args.timezone,
        date_order=args.date_order,
        table=args.table,
        quotes=args.quotes,
        since=args.since,
        until=args.until,
    )
