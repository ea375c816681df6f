import numpy as np
import pytest

from ldatransforms.kernels.sorting import stable_order


@pytest.mark.parametrize("count", [0, 1, 2, 1000])
@pytest.mark.parametrize(("scale", "dtype"), [(1, np.int32), (1, np.int64), (1 << 58, np.int64)])
def test_the_order_is_numpys_stable_one(count, scale, dtype):
    keys = (np.random.default_rng(count).integers(-3, 9, count) * scale).astype(dtype)
    assert stable_order(keys).tolist() == np.argsort(keys, kind="stable").tolist()
