"""What the commands that write one file have in common."""

import argparse
from typing import TYPE_CHECKING

from ldatransforms.job.settings import Settings
from pipelines.cli.job_options import add_inputs, add_runner_options
from pipelines.cli.read_options import add_read_options
from pipelines.cli.terminal import say

if TYPE_CHECKING:
    from pipelines.export import Exported, FileJob


def add_file_job_options(parser: argparse.ArgumentParser, output: str) -> None:
    add_inputs(parser)
    parser.add_argument("--out", required=True, metavar=output, help="the file to write, local or s3://")
    parser.add_argument("--overwrite", action="store_true", help="replace a file that is not one of ours")
    add_read_options(parser)
    add_runner_options(parser)


def file_job(args: argparse.Namespace, settings: Settings) -> "FileJob":
    from pipelines.export import FileJob

    return FileJob(args.inputs, args.out, settings, args.overwrite, args.runner, args.beam_options)


def print_reading(exported: "Exported") -> None:
    for line in exported.tally.describe():
        say(line)
    if exported.rejected:
        say(f"The rejected records are in {exported.rejected}")
