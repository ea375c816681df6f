"""The `--overwrite` option, and the check of an output file against all that the command line names."""

import argparse

# The options, of any command, that name files to read.
_INPUT_OPTIONS = (
    *("inputs", "source", "source_config", "model", "classifier"),
    *("user_dict", "stop_words", "only_words", "watchlist"),
)


def add_overwrite_option(parser: argparse.ArgumentParser) -> None:
    """Add `--overwrite` to a command that writes one file."""
    parser.add_argument("--overwrite", action="store_true", help="replace a file that is not one of ours")


def named_inputs(args: argparse.Namespace) -> list[str]:
    """Every file that the command line names for reading."""
    values = (getattr(args, name, None) or [] for name in _INPUT_OPTIONS)
    paths = [path for value in values for path in ([value] if isinstance(value, str) else value)]
    return [path for path in paths if "://" not in path or path.startswith("s3://")]


def checked_output(args: argparse.Namespace, option: str) -> str:
    """The absolute path that `option`, such as "--export", names. Raises UserError if it must be kept."""
    from pipelines.outputs import check_output

    path = getattr(args, option.removeprefix("--").replace("-", "_"))
    return check_output(path, option=option, overwrite=args.overwrite, inputs=named_inputs(args))
