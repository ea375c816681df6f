"""Working files that carry some articles, or some groups, from one worker to another within one job.

A file is a run of arrays. Each is its number of rows and of columns, as two int64, and then its bytes.
"""

from collections.abc import Iterator

import numpy as np
from numpy.typing import DTypeLike

from ldatransforms.clustering.compiling import kernel_entry
from ldatransforms.clustering.records import ARTICLE, CENTROID, GROUP, TERM, Articles, Groups
from ldatransforms.store import files


def write_articles(path: str, articles: Articles, numbers: np.ndarray) -> None:
    """Write the articles at `numbers`, in that order."""
    rows = articles.rows.take(numbers)
    terms = np.empty(rows["words"].sum() + rows["grams"].sum(), TERM)
    _move_terms(rows, articles.terms, terms)
    _write(path, rows, terms, articles.mixtures.take(numbers, axis=0))


def read_articles(path: str) -> Articles:
    """What `write_articles` wrote, numbered from 0."""
    rows, terms, mixtures = _read(path, ARTICLE, TERM, np.uint16)
    return Articles(rows[:, 0], terms[:, 0], mixtures)


def write_groups(path: str, groups: Groups, climate: np.ndarray) -> None:
    """Write groups whose slots are their rows, and the climate that they were merged in."""
    _write(path, *groups, climate)


def read_groups(path: str, topics: int) -> tuple[Groups, np.ndarray]:
    """What `write_groups` wrote, with mixtures as wide as `topics`."""
    rows, centroids, mixtures, climate = _read(path, GROUP, CENTROID, np.float32, np.float32)
    mixtures = np.pad(mixtures, [(0, 0), (0, topics - mixtures.shape[1])])
    return Groups(rows[:, 0], centroids[:, 0], mixtures), climate[:, 0]


@kernel_entry
def _move_terms(rows: np.ndarray, terms: np.ndarray, copies: np.ndarray) -> None:
    """Copy the terms of `rows` one after another, and point each row at its copy."""
    start = 0
    for at in range(len(rows)):
        row = rows[at]
        for place in range(row.words + row.grams):
            copies[np.uint64(start + place)] = terms[np.uint64(row.start + place)]
        row.start, start = start, start + row.words + row.grams


def _write(path: str, *arrays: np.ndarray) -> None:
    with files.replacing(path) as file:
        for array in arrays:
            file.write(np.array([*array.shape, 1][:2], "<i8").tobytes())
            file.write(array.reshape(-1).view(np.uint8).data)


def _read(path: str, *types: DTypeLike) -> Iterator[np.ndarray]:
    with files.open_file(path) as file:
        for dtype in types:
            count, width = np.frombuffer(file.read(16), "<i8").tolist()
            data = np.frombuffer(file.read_buffer(count * width * np.dtype(dtype).itemsize), np.uint8)
            yield data.copy().view(dtype).reshape(count, width)
