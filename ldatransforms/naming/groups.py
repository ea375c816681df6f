"""Cutting a stream of articles into groups of whole stories, without holding the stream in memory."""

import tempfile
from collections.abc import Iterable, Iterator
from itertools import pairwise
from pathlib import Path

import numpy as np
import pyarrow as pa

GROUP_ROWS = 20_000
HELD_ROWS = 100_000
_SAMPLES_A_GROUP = 20


def story_groups(parts: Iterable[pa.Table]) -> Iterator[pa.Table]:
    """Tables of about `GROUP_ROWS` rows in order of `story_id`, each with all the rows of its stories.

    A story's rows keep their order. Past `HELD_ROWS` rows, sorted runs go to temporary files.
    """
    with tempfile.TemporaryDirectory(prefix="newstopics-names-") as folder:
        runs: list[pa.Table | str] = []
        spans, samples = [], []
        step = max(GROUP_ROWS // _SAMPLES_A_GROUP, 1)
        for run in _sorted_runs(parts):
            ids = run["story_id"].to_numpy()
            spans.append((ids[0], ids[-1]))
            samples.append(ids[::step].copy())
            runs.append(run if len(run) < HELD_ROWS else _spilled(run, str(Path(folder, str(len(runs))))))
        if not runs:
            return
        bounds = np.unique(np.sort(np.concatenate(samples))[::_SAMPLES_A_GROUP]).tolist()
        for low, high in pairwise([*bounds, max(last for _, last in spans) + 1]):
            spanning = (
                run for run, span in zip(runs, spans, strict=True) if span[0] < high and low <= span[1]
            )
            yield pa.concat_tables([_rows_between(run, low, high) for run in spanning]).combine_chunks()


def _sorted_runs(parts: Iterable[pa.Table]) -> Iterator[pa.Table]:
    held: list[pa.Table] = []
    count = 0
    for part in parts:
        held.append(part)
        count += len(part)
        if count >= HELD_ROWS:
            yield pa.concat_tables(held).sort_by("story_id")
            held, count = [], 0
    if count:
        yield pa.concat_tables(held).sort_by("story_id")


def _spilled(run: pa.Table, path: str) -> str:
    with pa.ipc.new_file(path, run.schema) as writer:
        writer.write_table(run.combine_chunks())
    return path


def _rows_between(run: pa.Table | str, low: int, high: int) -> pa.Table:
    if isinstance(run, str):
        # The file is mapped for each group anew, so that the pages of earlier groups are given back.
        with pa.memory_map(run) as file:
            run = pa.ipc.open_file(file).read_all()
    start, stop = np.searchsorted(run["story_id"].to_numpy(), [low, high])
    return run.slice(start, stop - start)
