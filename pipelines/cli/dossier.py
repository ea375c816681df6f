"""Write up one story from its articles, as Markdown, HTML or Word.

The dossier says what happened and how it unfolded, and gives the volume, the main names, quotations and the
outlets. All of it is quoted from the articles, and cites them.
"""

import argparse

from ldatransforms.errors import UserError
from pipelines.cli.briefing_options import add_briefing_options, open_briefing, story_id
from pipelines.cli.output_options import add_overwrite_option, checked_output
from pipelines.cli.terminal import say, say_json
from pipelines.dossier import FORMATS, render


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_briefing_options(parser, since=False, watchlist=False)
    parser.add_argument("id", metavar="ID", type=story_id, help="the story, as `show` lists it")
    output = parser.add_argument_group("output (default: print Markdown)").add_mutually_exclusive_group()
    output.add_argument("--out", metavar="FILE", help="the file to write, ending in .md, .html or .docx")
    output.add_argument("--json", action="store_true", help="print JSON")
    add_overwrite_option(parser)


def main(args: argparse.Namespace) -> None:
    from ldatransforms.results.dossier.dossier import dossier
    from ldatransforms.store import files
    from pipelines.report.wording import language_of
    from pipelines.report.write_errors import writing_to

    form = "md" if args.out is None else args.out.rpartition(".")[2].lower()
    if form not in FORMATS:
        raise UserError(f"A dossier's name ends in .md, .html or .docx, unlike {args.out}.")
    path = None if args.out is None else checked_output(args, "--out")
    briefing = open_briefing(args)
    record = dossier(briefing, args.id)
    if args.json:
        say_json(record, indent=2)
        return
    content = render(record, form, args.language or language_of(briefing.index.results))
    if path is None:
        for line in content.decode().splitlines()[:-2]:  # the last two are the mark of a saved file
            say(line)
        return
    with writing_to(path):
        files.write_bytes(path, content)
    say(f"Wrote the dossier of story {record['story_id']} to {args.out}")
