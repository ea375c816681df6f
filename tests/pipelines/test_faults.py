"""A sample of what `python -m benchmarks.faults` does for every n."""

import errno
from functools import partial

import pytest

from benchmarks import faults


@pytest.mark.parametrize(("command", "every"), [("run", 71), ("follow", 47)])
def test_failed_requests_to_s3_lose_and_double_nothing(proxy, s3_folder, tmp_path, command, every):
    case = faults.scenario(command, tmp_path, s3_folder)
    assert faults.fail_every_request(case, proxy) > every
    assert faults.sweep(case, partial(faults.failing_request, proxy, 403, False), every)["failed"] > 1


@pytest.mark.parametrize(("command", "every"), [("run", 37), ("follow", 19)])
def test_failed_local_writes_lose_and_double_nothing(tmp_path, command, every):
    case = faults.scenario(command, tmp_path, str(tmp_path / "root"))
    assert faults.sweep(case, partial(faults.failing_write, errno.ENOSPC, True), every)["failed"] > 1
