"""Running pipelines on a Dask cluster, after checking that its workers can do the job."""

import logging
import time
import warnings
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager, suppress
from importlib.metadata import version
from typing import Any

import apache_beam as beam
import dask
import distributed
from apache_beam.options.pipeline_options import PipelineOptions
from apache_beam.runners.dask.dask_runner import DaskOptions, DaskRunner

from ldatransforms import progress
from ldatransforms.errors import UserError
from ldatransforms.kernels.threads import thread_count
from ldatransforms.store import files

CONNECT_SECONDS = 5
WORKER_SECONDS = 30
_STOP_SECONDS = 30
# Enough to even out the load. A GroupByKey costs Dask up to a hundred tasks for each partition.
_PARTITIONS_A_THREAD = 24


class DaskCluster:
    """A scheduler whose workers have our package and see the job's files."""

    def __init__(self, client: distributed.Client, options: DaskOptions) -> None:
        self._client = client
        self._options = options
        self._partitioned_by_user = bool(options.npartitions or options.partition_size)

    def execute(self, transform: beam.PTransform) -> None:
        """Run the pipeline that consists of `transform`, and wait for its end."""
        try:
            if not self._partitioned_by_user:
                self._options.npartitions = _PARTITIONS_A_THREAD * max(1, self._threads())
            pipeline = beam.Pipeline(DaskRunner(), self._options)
            pipeline | transform
            # Dask's other shuffle for bags goes through one machine's disk.
            with dask.config.set({"dataframe.shuffle.method": "tasks"}), warnings.catch_warnings():
                warnings.filterwarnings("ignore", "Sending large graph")  # a pass of EM carries the topics
                result: Any = pipeline.run()
            try:
                self._wait(result.futures)
                result.wait_until_finish()
            except BaseException:
                self._stop(result)
                raise
            finally:
                result.client.close()
        except distributed.KilledWorker as error:
            raise UserError(
                "Several Dask workers died on one task, which usually means too little memory. "
                "Raise their --memory-limit, or see their logs."
            ) from error
        except Exception as error:
            if isinstance(error, CancelledError) or self._client.status != "running":
                raise UserError("The Dask scheduler stopped or dropped the job. Run it again.") from error
            raise

    def _threads(self) -> int:
        return sum(self._client.nthreads().values())

    def _wait(self, futures: Any) -> None:
        while True:
            with suppress(TimeoutError):
                distributed.wait(futures, timeout=WORKER_SECONDS)
                return
            if not self._threads():
                progress.notice("The Dask scheduler has no workers left. Waiting for one.")

    def _stop(self, result: Any) -> None:
        """Dask cannot interrupt a task, and one that ran on would write into folders that we then delete."""
        deadline = time.monotonic() + _STOP_SECONDS
        with suppress(Exception):
            if self._client.status == "running":
                result.cancel()
                while time.monotonic() < deadline:
                    time.sleep(0.2)
                    if not any(self._client.run(_runs_cancelled_task, on_error="ignore").values()):
                        break


def _runs_cancelled_task(dask_worker: distributed.Worker) -> bool:
    return any(task.state == "cancelled" for task in dask_worker.state.executing)


@contextmanager
def open_cluster(options: PipelineOptions, scratch: str) -> Iterator[DaskCluster]:
    """The cluster that `options` name. If they name none, one is started on loopback and put in them."""
    given = options.view_as(DaskOptions)
    if not isinstance(given.timeout, int):
        given.timeout = CONNECT_SECONDS
    if given.scheduler_file and not files.exists(given.scheduler_file):
        raise UserError(f"There is no scheduler file {given.scheduler_file}. Check the path.")
    with ExitStack() as stack:
        stack.enter_context(_quiet("distributed"))
        if given.address is None and not given.scheduler_file:
            given.address = stack.enter_context(local_cluster(thread_count())).scheduler_address
        client = stack.enter_context(_connect(given))
        _check_workers(client, scratch)
        yield DaskCluster(client, given)


@contextmanager
def _quiet(name: str) -> Iterator[None]:
    """Dask logs, with a traceback, each failure that it also raises."""
    logger = logging.getLogger(name)
    level = logger.level
    logger.setLevel(logging.CRITICAL + 1)
    try:
        yield
    finally:
        logger.setLevel(level)


def local_cluster(workers: int) -> distributed.LocalCluster:
    """A scheduler and worker processes of one thread each, all on loopback."""
    with dask.config.set({"distributed.worker.profile.enabled": False}):  # only the dashboard shows it
        return distributed.LocalCluster(
            n_workers=workers,
            threads_per_worker=1,
            memory_limit=None,  # an equal share would starve the one worker that fits or clusters
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",  # the scheduler serves its health there even with no dashboard
            scheduler_kwargs={"dashboard": False},
            silence_logs=logging.CRITICAL,
            preload="import logging; logging.disable()",  # the workers share our terminal
        )


def _connect(options: DaskOptions) -> distributed.Client:
    where = options.address or options.scheduler_file
    if not where:  # Dask would start a cluster of its own
        raise UserError("--scheduler is empty. Give an address such as tcp://HOST:8786.")
    try:
        return distributed.Client(
            options.address,
            timeout=options.timeout,
            scheduler_file=options.scheduler_file,
            set_as_default=False,
        )
    except (OSError, ValueError, TypeError) as error:
        raise UserError(f"No Dask scheduler answers at {where}. Check the address, or start one.") from error


def _check_workers(client: distributed.Client, scratch: str) -> None:
    try:
        client.wait_for_workers(1, timeout=WORKER_SECONDS)
    except TimeoutError as error:
        raise UserError(f"The Dask scheduler has had no worker for {WORKER_SECONDS} s. Start one.") from error
    marker = files.join(scratch, "marker")
    files.write_bytes(marker, b"")
    ours = version("ldatransforms")
    for worker, theirs in client.run(version, "ldatransforms", on_error="return").items():
        if theirs != ours:
            raise UserError(f"Dask worker {worker} lacks ldatransforms {ours}. Install it there.")
    # A worker with a disk of its own would write results that nobody ever sees.
    for worker, seen in client.run(files.exists, marker, on_error="return").items():
        if seen is not True:
            raise UserError(
                f"Dask worker {worker} cannot reach --out. Use a folder that has the same path on every "
                "machine, or s3:// with the same AWS_ variables on each."
            )
