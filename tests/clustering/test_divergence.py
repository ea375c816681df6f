import numpy as np
import pytest

from ldatransforms.clustering.divergence import js_divergence, js_matrix, js_pairs, js_to_many


def plain_js(p, q):
    def entropy(shares):
        return -(shares[shares > 0] * np.log2(shares[shares > 0])).sum()

    return entropy((p + q) / 2) - (entropy(p) + entropy(q)) / 2


@pytest.mark.parametrize("prior", [0.01, 1.0])
def test_every_form_equals_the_definition(prior):
    mixtures = np.random.default_rng(0).dirichlet(np.full(9, prior), 12)
    expected = np.array([[plain_js(p, q) for q in mixtures] for p in mixtures])
    assert js_matrix(mixtures) == pytest.approx(expected, abs=1e-6)
    assert js_to_many(mixtures[3], mixtures) == pytest.approx(expected[3], abs=1e-6)
    assert js_pairs(mixtures[:-1], mixtures[1:]) == pytest.approx(np.diag(expected, 1), abs=1e-6)


def test_is_in_bits():
    assert js_divergence([1, 0], [0, 1]) == 1
    assert js_divergence([0.5, 0.5, 0], [0, 0.5, 0.5]) == pytest.approx(0.5)
    assert js_divergence([0.2, 0.8, 0], [0.2, 0.8, 0]) == 0


def test_is_symmetric_and_in_range_for_zeros_and_near_equals():
    random = np.random.default_rng(1)
    left = random.dirichlet(np.full(20, 0.005), 500).astype(np.float32)
    for right in np.nextafter(left, 1, dtype=np.float32), left[::-1]:
        found = js_pairs(left, right)
        assert ((found >= 0) & (found <= 1)).all()
        assert np.array_equal(found, js_pairs(right, left))


def test_refuses_mixtures_of_different_models():
    with pytest.raises(ValueError, match="cannot be compared"):
        js_divergence([0.5, 0.5], [0.2, 0.3, 0.5])
