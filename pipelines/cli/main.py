"""The `newstopics` command. Each sub-command is a module with `add_arguments` and `main`."""

import argparse
import gc
import io
import logging
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn

from ldatransforms.errors import UserError
from pipelines.cli.interrupts import ending_on_interrupt
from pipelines.cli.terminal import showing_progress
from pipelines.inert import inert
from pipelines.passwords import without_passwords

COMMANDS = (
    *("run", "follow", "show", "serve", "search", "dossier", "edit", "changes"),
    *("report", "evaluate", "nearest", "tokenize", "classify"),
)
# The commands that read a result and end. Imports and the exit are a large part of their time.
_READERS = frozenset(("show", "search", "dossier", "edit", "changes", "report", "nearest"))
_UNUSED_HERE = ("pandas", "bson", "apache_beam.io.aws.s3filesystem", "apache_beam.io.gcp.bigquery")
_UNUSED_BY_READERS = (
    *("dateutil", "cloudpickle"),
    *(f"pyarrow._{store}" for store in ("s3fs", "gcsfs", "azurefs", "hdfs")),
)
_PATH_OPTIONS = ("out", "export", "status_file", "source_config", "only_words", "watchlist")


class _Malformed(Exception):
    pass


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise _Malformed(f"{self.prog}: {message}. See `{self.prog} --help`.")


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: object) -> None:
        from importlib.metadata import version

        print(f"newstopics {version('ldatransforms')}")
        parser.exit()


class _Hidden:
    """An import hook that hides modules which Arrow and Beam load if they can, and which are slow to load."""

    def __init__(self, *names: str) -> None:
        self._names = names

    def find_spec(self, name: str, *_: object) -> None:
        if name in self._names:
            raise ModuleNotFoundError(f"{name} is not used by this command", name=name)


def build_parser(names: Sequence[str] = COMMANDS) -> argparse.ArgumentParser:
    """The parser of the commands called `names`. Building it imports nothing heavy."""
    parser = _Parser(prog="newstopics", description="Sort crawled news into stories and sub-topics.")
    parser.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name in names:
        module = import_module(f"pipelines.cli.{name}")
        about = module.__doc__ or ""
        # An abbreviation could swallow one of Beam's options.
        command = commands.add_parser(
            name, help=about.partition("\n")[0], description=about, allow_abbrev=False
        )
        command.set_defaults(main=module.main)
        module.add_arguments(command)
    return parser


def _parse(arguments: Sequence[str]) -> argparse.Namespace:
    # Importing only the command that is named shortens its start.
    parser = build_parser(arguments[:1] if arguments and arguments[0] in COMMANDS else COMMANDS)
    args, unknown = parser.parse_known_args(arguments)
    if hasattr(args, "beam_options"):
        args.beam_options = [*args.beam_options, *unknown]
    elif unknown:
        parser.error(f"unknown arguments: {' '.join(unknown)}")
    # An unset shell variable gives an empty path, which would mean the current folder or no file at all.
    for name in _PATH_OPTIONS:
        if getattr(args, name, None) == "":
            parser.error(f"--{name.replace('_', '-')} is empty")
    return args


def main(arguments: Sequence[str] | None = None) -> None:
    """Exits with 1 for a fault that the user can mend, and 2 for a malformed command."""
    words = sys.argv[1:] if arguments is None else arguments

    def line(message: object) -> str:
        return inert(without_passwords(str(message), words))

    try:
        args = _parse(words)
    except _Malformed as error:
        print(line(error), file=sys.stderr)
        sys.exit(2)
    # Importing Beam warns about a BigQuery library that nothing here uses.
    logging.getLogger().addFilter(lambda record: "apitools" not in str(record.msg))
    try:
        with showing_progress():
            args.main(args)
        sys.stdout.flush()
    except BrokenPipeError:
        # The reader, such as `head`, has what it wanted. Python would complain again when it flushes.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except UserError as error:
        sys.exit(f"newstopics: {line(error)}")
    except OSError as error:
        from pipelines.report.write_errors import explained

        sys.exit(f"newstopics: {line(explained(error, getattr(args, 'out', None)))}")


def command() -> None:
    """`main` as a process of its own, which also exits with 130 on Ctrl-C."""
    # Importing Beam and numba makes a million objects. Collecting garbage less often, and freezing them
    # before the exit, saves scanning them over and over.
    gc.set_threshold(100_000)
    # With one allocator, NumPy reuses what Arrow has freed, which takes a sixth off a run's peak memory.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    # Idle BLAS threads would spin for a tenth of a second, on cores that we need.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # for a locale that has no Chinese
    # Another runner than the default may need what is hidden.
    if not any(word.startswith("--runner") for word in sys.argv):
        sys.meta_path.insert(0, _Hidden(*_UNUSED_HERE))
        logging.getLogger("apache_beam.io.mongodbio").disabled = True  # it would warn that bson is missing
    if is_reader := not _READERS.isdisjoint(sys.argv[1:2]):
        sys.meta_path.insert(0, _Hidden(*_UNUSED_BY_READERS))
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # idle BLAS threads spin while NumPy loads
    with ending_on_interrupt():
        main()
    if is_reader:
        os._exit(0)  # `main` has flushed and closed everything, so nothing is left to tidy
    gc.freeze()
