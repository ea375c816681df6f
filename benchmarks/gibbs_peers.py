"""tomotopy's and MALLET's Gibbs samplers, with the paper's priors, timed over their sweeps alone."""

import gzip
import os
import subprocess
import tempfile
import warnings
from itertools import pairwise
from pathlib import Path
from time import perf_counter
from typing import NamedTuple

import numpy as np

ALPHA_SUM, BETA = 50, 0.01


class Chain(NamedTuple):
    """Where a sampler got to: a document, word and topic for each token."""

    seconds: float
    sweeps: int
    docs: np.ndarray
    words: np.ndarray
    topics: np.ndarray


def _documents(offsets: np.ndarray, word_ids: np.ndarray) -> list[list[str]]:
    return [[str(word) for word in word_ids[first:end].tolist()] for first, end in pairwise(offsets)]


def run_tomotopy(
    offsets: np.ndarray, word_ids: np.ndarray, topics: int, sweeps: int, threads: int, patience: float
) -> Chain:
    """Gives up after about `patience` seconds. Its rate is the same at every sweep."""
    import tomotopy

    warnings.filterwarnings("ignore", "The training result may differ")
    model = tomotopy.LDAModel(k=topics, alpha=ALPHA_SUM / topics, eta=BETA, seed=1)
    model.optim_interval = 0
    for words in _documents(offsets, word_ids):
        model.add_doc(words)
    model.train(0, workers=threads)
    began = perf_counter()
    while model.global_step < sweeps and perf_counter() - began < patience:
        model.train(min(10, sweeps - model.global_step), workers=threads)
    seconds = perf_counter() - began
    ids = np.array([int(word) for word in model.vocabs])
    return Chain(
        seconds,
        model.global_step,
        np.repeat(np.arange(len(model.docs)), [len(doc.words) for doc in model.docs]),
        np.concatenate([ids[doc.words] for doc in model.docs]),
        np.concatenate([doc.topics for doc in model.docs]),
    )


def run_mallet(
    mallet: str, offsets: np.ndarray, word_ids: np.ndarray, topics: int, sweeps: int, threads: int
) -> Chain:
    """`sweeps` is a multiple of ten, since the clock is read from the line that it logs at every tenth."""
    # conda-forge puts Java beside the script.
    environment = {**os.environ, "PATH": f"{Path(mallet).parent}{os.pathsep}{os.environ['PATH']}"}
    with tempfile.TemporaryDirectory() as folder:
        lines = (f"d\tl\t{' '.join(words)}\n" for words in _documents(offsets, word_ids))
        Path(folder, "text").write_text("".join(lines))
        load = r"import-file --input text --output corpus --keep-sequence --token-regex \d+"
        subprocess.run([mallet, *load.split()], cwd=folder, env=environment, check=True)
        train = (
            f"train-topics --input corpus --output-state state.gz --num-topics {topics} --alpha {ALPHA_SUM} "
            f"--beta {BETA} --num-iterations {sweeps} --num-threads {threads} --random-seed 1 "
            "--optimize-interval 0 --show-topics-interval 0"
        )
        with subprocess.Popen(
            [mallet, *train.split()], cwd=folder, env=environment, stderr=subprocess.PIPE, text=True
        ) as process:
            marks = [
                perf_counter()
                for line in process.stderr or ()
                if line.startswith(("total tokens", f"<{sweeps}>"))
            ]
        with gzip.open(Path(folder, "state.gz"), "rt") as state:
            columns = np.loadtxt(state, np.int64, usecols=(0, 4, 5), unpack=True)
    return Chain(marks[1] - marks[0], sweeps, *columns)
