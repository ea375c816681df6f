"""What the commands that write one file have in common."""

import argparse
from typing import TYPE_CHECKING

from ldatransforms.job.settings import Settings
from pipelines.cli.job_options import add_inputs, add_runner_options
from pipelines.cli.output_options import add_overwrite_option, named_inputs
from pipelines.cli.read_options import add_read_options
from pipelines.cli.terminal import say

if TYPE_CHECKING:
    from pipelines.export import Exported, FileJob


def add_file_job_options(parser: argparse.ArgumentParser, output: str) -> None:
    """Add the inputs, `--out` with the placeholder `output`, and the options for reading and runners."""
    add_inputs(parser)
    parser.add_argument("--out", required=True, metavar=output, help="the file to write, local or s3://")
    add_overwrite_option(parser)
    add_read_options(parser)
    add_runner_options(parser)


def file_job(args: argparse.Namespace, settings: Settings) -> "FileJob":
    """The job that the options of `add_file_job_options` describe."""
    from pipelines.export import FileJob

    return FileJob(
        args.inputs, args.out, settings, args.overwrite, args.runner, args.beam_options, named_inputs(args)
    )


def print_reading(exported: "Exported") -> None:
    """Print what was read, and where the rejected records are."""
    for line in exported.tally.describe():
        say(line)
    if exported.rejected:
        say(f"The rejected records are in {exported.rejected}")
