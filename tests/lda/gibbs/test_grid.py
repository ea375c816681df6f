from itertools import pairwise

import numpy as np
import pytest

from ldatransforms.lda.gibbs.grid import choose_parts, cut_grid
from ldatransforms.lda.gibbs.groups import group_tokens

PARTS = 8


@pytest.fixture
def corpus():
    random = np.random.default_rng(0)
    offsets = np.cumsum([0, *random.integers(0, 100, 800)])
    chances = 1 / np.arange(20, 3020)
    return offsets, random.choice(3000, offsets[-1], p=chances / chances.sum()), 3000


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
    offsets, word_ids, words = corpus
    grid = cut_grid(*corpus, PARTS, threads=2)
    groups = group_tokens(grid, (grid.docs + grid.rows).astype(np.uint16), threads=2)
    docs, rows, topics = groups.docs[:-1], groups.words[:-1], groups.topics[:-1]
    filled, opened = (bits[:, None] >> np.arange(16) & 1 == 1 for bits in (groups.filled, groups.opened))

    expected = np.repeat(grid.row_of_doc, np.diff(offsets)) * words + grid.row_of_word[word_ids]
    assert np.array_equal(np.sort(docs[filled] * words + rows[filled]), np.sort(expected))
    assert np.array_equal(topics[filled], docs[filled] + rows[filled])
    assert (docs[~filled] >= grid.documents).all() and (rows[~filled] == words).all()
    for group, lanes in enumerate(filled):
        assert len(set(docs[group, lanes])) == len(set(rows[group, lanes])) == lanes.sum()
    for block, ends in enumerate(pairwise(groups.block_starts)):
        inside, tokens = slice(*ends), slice(*grid.block_starts[block : block + 2])
        assert sorted(rows[inside][filled[inside]]) == sorted(grid.rows[tokens])
        # A document has one lane, from one opening to the next.
        stays = (np.cumsum(opened[inside], axis=0) * 16 + np.arange(16))[filled[inside]]
        owners = docs[inside][filled[inside]]
        assert len(set(zip(stays, owners, strict=True))) == len(set(stays)) == len(set(owners))
    assert filled.sum(axis=1).mean() > 12


def test_parts_grow_with_the_corpus():
    sizes = [(0, 0), (5_000, 20), (10**6, 3_000), (10**7, 30_000), (10**8, 10**6), (10**7, 3)]
    assert [choose_parts(*size) for size in sizes] == [1, 1, 8, 32, 64, 1]
