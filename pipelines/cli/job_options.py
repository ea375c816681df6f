"""The options that say where and how a job runs."""

import argparse

from pipelines import DIRECT


def add_inputs(parser: argparse.ArgumentParser) -> None:
    """Add the positional INPUT arguments."""
    parser.add_argument(
        "inputs",
        nargs="+",
        metavar="INPUT",
        help="files, folders, globs, s3:// paths, or - for standard input",
    )


def add_threads_option(parser: argparse._ActionsContainer) -> None:
    """Add --threads."""
    parser.add_argument(
        "--threads", type=int, metavar="N", help="threads in each process (default: every core)"
    )


def add_classifier_option(parser: argparse._ActionsContainer) -> None:
    """Add --classifier."""
    parser.add_argument(
        "--classifier", metavar="FILE", help="add this classifier's `predicted` and `predicted_score`"
    )


def add_runner_options(parser: argparse.ArgumentParser) -> None:
    """Add --threads, --runner and --scheduler. Arguments that are not ours go to `args.beam_options`."""
    group = parser.add_argument_group("running", "Beam's own options, such as --setup_file, pass through.")
    add_threads_option(group)
    group.add_argument(
        "--runner", default=DIRECT, metavar="NAME", help="a Beam runner (default: %(default)s)"
    )
    group.add_argument(
        "--scheduler",
        dest="beam_options",
        action="append",
        type=lambda address: f"--dask_client_address={address}",
        default=[],
        metavar="ADDRESS",
        help="the scheduler for --runner DaskRunner, such as tcp://10.0.0.5:8786",
    )
