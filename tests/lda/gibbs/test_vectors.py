import numba
import numpy as np
import pytest

from ldatransforms.kernels import simd
from ldatransforms.lda.gibbs import vectors
from ldatransforms.lda.gibbs.lanes import next_uniform

RANDOM = np.random.default_rng(0)
FLOATS = RANDOM.integers(0, 50, 300).astype(np.float32)  # whole, so that no sum is rounded
CHANCES = RANDOM.random(16, np.float32)


@numba.njit
def apply_all(floats, chances, results, integers):
    first, second = simd.load(floats, 3), simd.load(floats, 40)
    simd.store(results, 0, vectors.choose_columns(floats, first, simd.load(chances, 0), integers))
    simd.store(results, 16, vectors.add_halves(first, second, first))
    vectors.store_half(results, 32, second)
    simd.store(results, 48, vectors.load_column(floats, 5))
    vectors.store_steps(integers, 16, 7, 3)
    bits = vectors.bits_below(first, second), vectors.bits_equal(integers[0], integers[1])
    return bits, vectors.lowest_bit(40), vectors.load_bits(floats, 9)


def test_instructions_equal_numpy():
    results, integers = np.zeros((4, 16), np.float32), np.zeros((2, 16), np.uint32)
    bits, lowest, as_bits = apply_all(FLOATS, CHANCES, results, integers)

    first, second, rising = FLOATS[3:19], FLOATS[40:56], FLOATS[:128].reshape(16, 8).cumsum(axis=1)
    halves = first[:8] + (first * second).reshape(2, 8).sum(axis=0)
    expected = [rising[:, -1], np.pad(halves, (0, 8)), np.pad(second[:8], (0, 8)), FLOATS[5:261:16]]
    np.testing.assert_array_equal(results, expected)
    chosen = (CHANCES * (rising[:, -1] + first) >= rising[:, :-1].T).sum(axis=0)
    np.testing.assert_array_equal(integers, [chosen, np.pad(7 + 3 * np.arange(8), (0, 8))])
    assert bits == tuple(truths @ 2 ** np.arange(16) for truths in (first < second, chosen == integers[1]))
    assert (lowest, as_bits) == (3, FLOATS.view(np.uint32)[9])


@numba.njit
def apply_to_entries(floats, entries, sums, copies):
    vectors.add_products(floats, entries, 3, True, sums, copies, 0)
    vectors.add_products(floats, entries, 11, False, sums, copies, 8)
    return [vectors.find_topic(entries, 2, topic) for topic in range(40)]


@pytest.mark.parametrize("kind", [np.uint16, np.int32])
def test_instructions_on_entries_equal_numpy(kind):
    entries = (
        np.random.default_rng(1).integers(0, 40, 40).astype(kind).view([("topic", kind), ("count", kind)])
    )
    sums, copies = np.ones(8, np.float32), np.ones((2, 8), np.float32)
    found = apply_to_entries(FLOATS, entries, sums, copies)

    expected = (entries["count"] * FLOATS[entries["topic"]])[3:19].reshape(2, 8).cumsum(axis=0)
    np.testing.assert_array_equal([*copies, sums], [*expected, expected[1]])
    assert found == [[*entries["topic"][2:18], topic].index(topic) for topic in range(40)]


@numba.njit
def draw_vectors(state, numbers):
    for at in range(0, numbers.size, 16):
        simd.store(numbers, at, next_uniform(state))


def test_random_numbers_are_those_of_xoshiro128_plus():
    state, numbers = np.random.default_rng(2).integers(2**32, size=(4, 16), dtype=np.uint32), []
    drawn = np.empty((20, 16), np.float32)
    draw_vectors(state.copy(), drawn)
    for _ in drawn:
        numbers.append((state[0] + state[3] >> 8) / 2**24)
        shifted = state[1] << 9
        for target, source in ((2, 0), (3, 1), (1, 2), (0, 3)):
            state[target] ^= state[source]
        state[2] ^= shifted
        state[3] = state[3] << 11 | state[3] >> 21
    np.testing.assert_array_equal(drawn, numbers)
