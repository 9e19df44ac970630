import jax
import numpy as np
import pytest

from simkit.inference.kernels import log_product


@pytest.mark.parametrize("rows", [5, 30, 1000])
def test_log_product_is_a_sum_of_logs_over_the_whole_range_of_floats(rows):
    factors = (10 ** np.random.default_rng(0).uniform(-37, 37, (rows, 6))).astype(np.float32)
    expected = np.log(factors.astype(float) / 2**7).sum(0)
    np.testing.assert_allclose(log_product(factors, 7), expected, rtol=1e-5, atol=1e-4 * rows)
    slope = jax.grad(lambda x: log_product(x, 7).sum())(factors)
    np.testing.assert_allclose(slope, 1 / factors, rtol=1e-6)
