"""Running bounded pipelines, one after another, on a Beam runner.

A job is a few short, linear pipelines that pass shard descriptors, since that is the shape which every
runner gets right: Dask runs only a graph's last leaf, and takes its parallelism from `Create` alone.
"""

import logging
import os
import re
import time
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from importlib.util import find_spec
from typing import Any

import apache_beam as beam
from apache_beam.options.pipeline_options import PipelineOptions, SetupOptions, StandardOptions
from apache_beam.runners.portability.fn_api_runner import FnApiRunner
from apache_beam.runners.runner import create_runner
from apache_beam.runners.worker.statesampler import DEFAULT_SAMPLING_PERIOD_MS, StateSampler

from ldatransforms import progress
from ldatransforms.errors import UserError
from ldatransforms.store import files
from ldatransforms.store.shards import Shard
from pipelines import DIRECT

DASK = "DaskRunner"
_STEP_NAME = " [while running "
_SAMPLING_PERIOD_MS = 5


class _Options(PipelineOptions):
    """Options that keep their views. Beam asks for hundreds, and would build an argument parser for each."""

    def view_as(self, cls: type[Any]) -> Any:
        views = vars(self).setdefault("_views", {})
        if cls not in views:
            views[cls] = super().view_as(cls)
        return views[cls]

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_views"}


def local_pipeline(options: PipelineOptions | None = None) -> beam.Pipeline:
    """A pipeline on Beam's in-memory engine. Asking for DirectRunner by name would download Prism."""
    # At the end of a bundle, Beam waits for its timing thread to wake. No option sets that thread's period.
    if StateSampler.__init__.__defaults__ == (DEFAULT_SAMPLING_PERIOD_MS,):
        StateSampler.__init__.__defaults__ = (_SAMPLING_PERIOD_MS,)
    return beam.Pipeline(FnApiRunner(), options or _Options([]))


class _Emit(beam.PTransform):
    """`Create` for a runner with one worker."""

    def __init__(self, elements: Sequence[Any]) -> None:
        super().__init__()
        self._elements = list(elements)

    def expand(self, begin: beam.pvalue.PBegin) -> beam.PCollection:
        return begin | beam.Impulse() | beam.FlatMap(_second, self._elements).with_output_types(Any)


def _second(_impulse: bytes, elements: list[Any]) -> list[Any]:
    return elements


class Runner:
    """Runs the stages of one job, and times them in `seconds`.

    `scratch` is a folder that the driver and every worker can reach under the same name.
    """

    def __init__(self, name: str, scratch: str, execute: Callable[[beam.PTransform], None]) -> None:
        self.name = name
        self.seconds: dict[str, float] = {}
        self._scratch = scratch
        self._execute = execute

    def run(self, stage: str, transform: beam.PTransform, elements: Sequence[Any] | None = None) -> None:
        """Apply `transform` to `elements`, or to the pipeline itself if it is a source."""
        with self.timed(stage), plain_errors():
            if elements is not None:
                # Beam takes long to inspect each step, and `Create` is several.
                create = _Emit(elements) if self.name == DIRECT else beam.Create(elements)
                transform = create.with_output_types(Any) | transform
            self._execute(transform)

    def shards(
        self, stage: str, transform: beam.PTransform, elements: Sequence[Any] | None = None
    ) -> list[Shard]:
        """`run`, and give the shards that come out, in order."""
        folder = files.join(self._scratch, "outputs", uuid.uuid4().hex[:8])
        self.run(stage, transform | beam.Map(_note_shard, folder), elements)
        names = files.list_files(folder)
        return sorted(Shard.from_json(files.read_bytes(files.join(folder, name))) for name in names)

    @contextmanager
    def timed(self, stage: str) -> Iterator[None]:
        """Add the time that the block takes to the stage's `seconds`."""
        start = time.perf_counter()
        with ExitStack() as stack:
            if self.name != DIRECT:  # work in this process shows its own progress
                stack.enter_context(progress.task(stage.capitalize()))
            yield
        self.seconds[stage] = self.seconds.get(stage, 0.0) + time.perf_counter() - start


def _note_shard(shard: Shard, folder: str) -> None:
    files.write_bytes(files.join(folder, shard.name), shard.to_json())


@contextmanager
def open_runner(name: str, beam_options: Sequence[str], scratch: str) -> Iterator[Runner]:
    """The runner called `name`, with Beam's own command-line options, checked before any work starts."""
    name = _full_name(name)
    if name != DASK:
        if any(option.startswith("--dask_") for option in beam_options):
            raise UserError("--scheduler and the --dask_ options need --runner DaskRunner.")
        yield Runner(name, scratch, partial(_execute, name, pipeline_options(beam_options)))
        return
    if not find_spec("distributed"):
        raise UserError("--runner DaskRunner needs Dask. Install the `dask` extra.")
    from pipelines.dask_cluster import open_cluster  # which also makes the --dask_ options known

    with open_cluster(pipeline_options(beam_options), scratch) as cluster:
        yield Runner(name, scratch, cluster.execute)


def run_locally(transform: beam.PTransform, options: PipelineOptions | None = None) -> None:
    """Run the pipeline that consists of `transform` on the in-memory engine."""
    pipeline = local_pipeline(options)
    os.rmdir(pipeline.local_tempdir)  # our transforms do not use it, and a kill would leave it behind
    pipeline | transform
    pipeline.run().wait_until_finish()


def _execute(name: str, options: PipelineOptions, transform: beam.PTransform) -> None:
    if name == DIRECT:
        run_locally(transform, options)
    else:
        pipeline = beam.Pipeline(create_runner(name), options)
        pipeline | transform
        pipeline.run().wait_until_finish()


def pipeline_options(arguments: Sequence[str]) -> PipelineOptions:
    """Beam's options. Raises UserError for an unknown one, which Beam itself would ignore."""
    if arguments:
        after_flag = [False, *(argument.startswith("--") and "=" not in argument for argument in arguments)]
        for argument, is_value in zip(arguments, after_flag, strict=False):
            if not argument.startswith("--") and not is_value:
                raise UserError(f"Unknown argument {argument!r}. Put all inputs together; see --help.")
        known = PipelineOptions([]).get_all_options()
        for name in (
            PipelineOptions(list(arguments)).get_all_options(retain_unknown_options=True).keys() - known
        ):
            raise UserError(f"Unknown option --{name}: it is neither ours nor Beam's. See --help.")
    options = _Options(list(arguments))
    if options.view_as(StandardOptions).streaming:
        raise UserError("--streaming does not suit a bounded job. For a live feed, use `newstopics follow`.")
    setup = options.view_as(SetupOptions)
    if setup.setup_file is not None:
        if not os.path.isfile(setup.setup_file):
            raise UserError(f"There is no --setup_file {setup.setup_file}. Check the path.")
        setup.setup_file = os.path.abspath(setup.setup_file)  # Beam fails on a bare "setup.py"
    return options


def _full_name(name: str) -> str:
    """The runner's full name. Beam also takes names in any case, and without "Runner"."""
    for known in (DIRECT, DASK):
        if name.lower() in (known.lower(), known.lower().removesuffix("runner")):
            return known
    try:
        create_runner(name)
    except (ValueError, ImportError) as error:
        raise UserError(f"Cannot use --runner {name}: {error}") from error
    return name


@contextmanager
def plain_errors() -> Iterator[None]:
    """Raise a step's UserError or OSError as it was. Beam logs it, and raises a copy with the step's name."""
    logger = logging.getLogger("apache_beam.runners.common")

    def is_news(record: logging.LogRecord) -> bool:
        return not isinstance(record.msg, Exception)

    logger.addFilter(is_news)
    try:
        yield
    except Exception as error:
        cause: BaseException | None = error
        while cause is not None and _STEP_NAME in str(cause):
            cause = cause.__context__
        if isinstance(cause, UserError | OSError):
            raise cause from None
        # From some runners, only the text of a traceback arrives.
        if found := re.search(r"errors\.UserError: (.*)", str(error)):
            raise UserError(found[1].partition(_STEP_NAME)[0]) from error
        raise
    finally:
        logger.removeFilter(is_news)
