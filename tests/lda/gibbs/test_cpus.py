"""The samplers, compiled for CPUs other than this one."""

import os
import platform
import subprocess
import sys
from pathlib import Path

import pytest
from llvmlite.binding import get_host_cpu_features

HERE = Path(__file__).parent
AVX2 = {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": "+avx2,+fma"}
GENERIC = {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": ""}

has_avx2 = platform.machine() == "x86_64" and get_host_cpu_features().get("avx2")


@pytest.mark.parametrize(
    "cpu",
    [pytest.param(AVX2, marks=pytest.mark.skipif(not has_avx2, reason="needs AVX2")), GENERIC],
    ids=["avx2", "generic"],
)
def test_samples_the_posterior(cpu, pytestconfig):
    cache = pytestconfig.cache.mkdir(f"kernels-{cpu['NUMBA_CPU_NAME']}")
    tests = [
        f"{HERE}/test_posterior.py::test_reaches_topics_in_every_vector",
        f"{HERE}/test_fit.py::test_result_depends_on_the_seed_but_not_on_threads",
    ]
    run = subprocess.run(
        [
            sys.executable,
            "-m",
            "pytest",
            "-q",
            "-p",
            "no:cacheprovider",
            "-k",
            "not reaches or 150 and (documents0 or documents4)",
            *tests,
        ],
        env={**os.environ, **cpu, "NUMBA_CACHE_DIR": str(cache)},
        capture_output=True,
        text=True,
    )
    assert run.returncode == 0, run.stdout + run.stderr
