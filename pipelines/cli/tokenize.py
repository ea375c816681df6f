"""Cut articles into words, and write their `id` and `tokens` as one Parquet file."""

import argparse

from ldatransforms.job.settings import Settings
from pipelines.cli.file_jobs import add_file_job_options, file_job, print_reading
from pipelines.cli.read_options import read_settings
from pipelines.cli.terminal import say
from pipelines.cli.text_options import add_text_options, tokenizer_settings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the options of `newstopics tokenize`."""
    add_file_job_options(parser, "FILE.parquet")
    parser.add_argument(
        "--raw", action="store_true", help="jieba's own tokens, with nothing normalised or dropped"
    )
    add_text_options(parser)


def main(args: argparse.Namespace) -> None:
    """Tokenise the input, and say what was written."""
    settings = Settings(read_settings(args), tokenizer_settings(args), threads=args.threads)
    from pipelines.export import tokenize_files

    exported = tokenize_files(file_job(args, settings))
    print_reading(exported)
    say(f"Wrote {exported.tally.articles:,} rows to {exported.out}")
