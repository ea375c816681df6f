import numba
import numpy as np
import pytest

from ldatransforms.kernels import simd
from ldatransforms.kernels.random import fill_uniform

RANDOM = np.random.default_rng(0)
FLOATS = RANDOM.integers(1, 50, 300).astype(np.float32)  # whole, so that no sum is rounded
INDICES = RANDOM.integers(0, 12, 40).astype(np.uint16)


@numba.njit
def apply_all(floats, indices, vectors, integers):
    first, second = simd.load(floats, 3), simd.load(floats, 40)
    simd.store(vectors, 0, (first + second) * first - second / simd.splat(2))
    simd.store(vectors, 16, simd.multiply_add(first, second, first))
    simd.store(vectors, 32, simd.maximum(first, second))
    simd.store(vectors, 48, simd.running_sums(first))
    simd.store(integers, 0, simd.load(indices, 5))
    return simd.total(first), simd.last(first), simd.count_up_to(first, floats[5])


def test_instructions_equal_numpy():
    vectors = np.zeros((4, 16), np.float32)
    integers = np.zeros(16, np.int32)
    scalars = apply_all(FLOATS, INDICES, vectors, integers)

    first, second, indices = FLOATS[3:19], FLOATS[40:56], INDICES[5:21]
    expected = [
        (first + second) * first - second / 2,
        first * second + first,
        np.maximum(first, second),
        np.cumsum(first),
    ]
    np.testing.assert_array_equal(vectors, expected)
    np.testing.assert_array_equal(integers, indices)
    assert scalars == (first.sum(), first[-1], (first <= FLOATS[5]).sum())


@pytest.mark.parametrize("shape", [1, (3, 48), (1000, 16)])
def test_aligned_zeros_start_on_a_cache_line(shape):
    zeros = simd.aligned_zeros(shape, np.uint16)
    assert zeros.ctypes.data % 64 == 0 and zeros.flags.c_contiguous
    np.testing.assert_array_equal(zeros, np.zeros(shape, np.uint16), strict=True)


def test_random_numbers_are_even_independent_and_repeatable():
    numbers, again, following = np.empty((3, 40_000), np.float32)
    fill_uniform(following, np.uint64(fill_uniform(numbers, np.uint64(1))))
    fill_uniform(again, np.uint64(1))

    assert np.array_equal(numbers, again) and 0 <= numbers.min() <= numbers.max() < 1
    for pair in (numbers.reshape(2, -1), numbers.reshape(-1, 2).T, (numbers[:20_000], following[:20_000])):
        cells = np.histogram2d(*pair, bins=10, range=[[0, 1]] * 2)[0]
        assert ((cells - 200) ** 2 / 200).mean() < 1.4
