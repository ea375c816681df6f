"""Cut articles into words, and write their `id` and `tokens` as one Parquet file."""

import argparse
from typing import TYPE_CHECKING

from ldatransforms.settings import Settings
from pipelines.cli.job_options import add_inputs, add_runner_options
from pipelines.cli.read_options import add_read_options, read_settings
from pipelines.cli.terminal import say
from pipelines.cli.text_options import add_text_options, tokenizer_settings

if TYPE_CHECKING:
    from pipelines.export import Exported


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_inputs(parser)
    parser.add_argument("--out", required=True, metavar="FILE.parquet")
    parser.add_argument("--overwrite", action="store_true", help="replace a file that is not one of ours")
    parser.add_argument(
        "--raw", action="store_true", help="jieba's own tokens, with nothing normalised or dropped"
    )
    add_text_options(parser)
    add_read_options(parser)
    add_runner_options(parser)


def main(args: argparse.Namespace) -> None:
    settings = Settings(read_settings(args), tokenizer_settings(args), threads=args.threads)
    from pipelines.export import tokenize_files

    print_export(
        tokenize_files(
            args.inputs,
            args.out,
            settings,
            overwrite=args.overwrite,
            runner=args.runner,
            beam_options=args.beam_options,
        )
    )


def print_export(exported: "Exported") -> None:
    for line in exported.tally.describe():
        say(line)
    if exported.rejected:
        say(f"The rejected records are in {exported.rejected}")
    say(f"Wrote {exported.tally.articles:,} rows to {exported.out}")
