"""Connecting to a Dask cluster, and checking that its workers can do the job."""

import argparse
import logging
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from importlib.metadata import version
from typing import Any

from ldatransforms.errors import UserError
from ldatransforms.kernels.threads import thread_count
from ldatransforms.store import files

CONNECT_SECONDS = 5
WORKER_SECONDS = 30


@contextmanager
def dask_options(arguments: Sequence[str], scratch: str) -> Iterator[list[str]]:
    """Beam's options for a cluster that is ready. With no scheduler named, one is started on loopback."""
    try:
        import apache_beam.runners.dask.dask_runner  # noqa: F401 (it registers Beam's --dask_ options)
        import distributed
    except (ImportError, AttributeError) as error:
        raise UserError("--runner DaskRunner needs Dask. Install the `dask` extra.") from error
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    for option in ("client_address", "scheduler_file", "npartitions", "partition_size"):
        parser.add_argument(f"--dask_{option}")
    parser.add_argument("--dask_connection_timeout", type=int, default=CONNECT_SECONDS)
    given, _ = parser.parse_known_args(arguments)
    options = [*arguments]
    if not (given.dask_npartitions or given.dask_partition_size):
        options.append("--dask_partition_size=1")  # an element is a whole shard
    with ExitStack() as stack:
        address = given.dask_client_address
        if not (address or given.dask_scheduler_file):
            cluster = distributed.LocalCluster(
                n_workers=thread_count(),
                threads_per_worker=1,
                host="127.0.0.1",
                dashboard_address="127.0.0.1:0",
                silence_logs=logging.ERROR,
            )
            address = stack.enter_context(cluster).scheduler_address
            options.append(f"--dask_client_address={address}")
        if given.dask_scheduler_file and not files.exists(given.dask_scheduler_file):
            raise UserError(f"There is no scheduler file {given.dask_scheduler_file}. Check the path.")
        try:
            client = distributed.Client(
                address,
                timeout=given.dask_connection_timeout,
                scheduler_file=given.dask_scheduler_file,
                set_as_default=False,
            )
        except (OSError, ValueError) as error:
            where = address or given.dask_scheduler_file
            raise UserError(
                f"No Dask scheduler answers at {where}. Check the address, or start one."
            ) from error
        with client:
            _check_workers(client, scratch)
        yield options


def _check_workers(client: Any, scratch: str) -> None:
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
            raise UserError(f"Dask worker {worker} cannot reach --out. Use a shared folder or s3://.")
