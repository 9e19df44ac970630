import numpy as np
import pytest
from scipy import stats
from scipy.special import expit

from simkit import HalfNormal, Normal


@pytest.mark.parametrize(
    ("prior", "exact"), [(Normal(-1, 2), stats.norm(-1, 2)), (HalfNormal(3), stats.halfnorm(0, 3))]
)
def test_a_shared_parameter_is_sampled_as_its_quantile(prior, exact):
    logits = np.array([-25, -3, -0.1, 0, 0.4, 5, 25])
    expected = np.where(logits > 0, exact.isf(expit(-logits)), exact.ppf(expit(logits)))
    np.testing.assert_allclose(prior.from_logit(logits.astype(np.float32)), expected, atol=1e-4)
