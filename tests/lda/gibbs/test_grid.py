from itertools import pairwise

import numpy as np
import pytest

from ldatransforms.lda.gibbs.dense import _group_tokens
from ldatransforms.lda.gibbs.grid import choose_parts, cut_grid

PARTS = 8


@pytest.fixture
def corpus():
    random = np.random.default_rng(0)
    offsets = np.cumsum([0, *random.integers(0, 100, 800)])
    chances = 1 / np.arange(20, 3020)
    return offsets, random.choice(3000, offsets[-1], p=chances / chances.sum()), 3000


def pairs(docs, rows):
    return sorted(zip(docs.tolist(), rows.tolist(), strict=True))


def test_each_diagonal_is_disjoint_and_even(corpus):
    grid = cut_grid(*corpus, PARTS, threads=2)
    blocks = [slice(*ends) for ends in pairwise(grid.block_starts)]
    for shift in range(PARTS):
        diagonal = [blocks[part * PARTS + (part + shift) % PARTS] for part in range(PARTS)]
        for ids in (grid.docs, grid.rows):
            used = [set(ids[block].tolist()) for block in diagonal]
            assert sum(map(len, used)) == len(set().union(*used))
    assert np.diff(grid.block_starts).max() < 1.2 * grid.tokens / PARTS**2


def test_groups_hold_every_token_and_repeat_no_document_or_word(corpus):
    offsets, word_ids, _ = corpus
    grid = cut_grid(*corpus, PARTS, threads=2)
    starts = _group_tokens(grid, threads=2)

    docs = np.repeat(grid.row_of_doc, np.diff(offsets))
    assert pairs(grid.docs[: grid.tokens], grid.rows[: grid.tokens]) == pairs(
        docs, grid.row_of_word[word_ids]
    )
    assert set(grid.block_starts) <= set(starts)
    for first, end in pairwise(starts):
        assert len(set(grid.docs[first:end])) == len(set(grid.rows[first:end])) == end - first <= 16
    assert np.diff(starts).mean() > 12


def test_parts_grow_with_the_corpus():
    sizes = [(0, 0), (5_000, 20), (10**6, 3_000), (10**7, 30_000), (10**8, 10**6), (10**7, 3)]
    assert [choose_parts(*size) for size in sizes] == [1, 1, 16, 32, 64, 1]
