import numpy as np
import pytest
from scipy import stats

from simkit.study import metrics
from simkit.study.ranks import band, uniformity_p


def test_monte_carlo_errors_match_the_spread_over_repeated_studies():
    rng, studies = np.random.default_rng(0), 600

    def one():
        errors, people = rng.normal(0.3, 1, 200), rng.integers(5, 30, 200)
        hits = rng.binomial(people, rng.beta(4, 2, 200))
        return (
            metrics.mean("bias", errors)
            | metrics.root_mean_square("rmse", errors)
            | metrics.ratio("share", hits, people)
        )

    figures = [one() for _ in range(studies)]
    for name, exact in {"bias": 0.3, "rmse": np.sqrt(1.09), "share": 2 / 3}.items():
        values, errors = np.array([[f[name], f[f"{name}_mcse"]] for f in figures]).T
        assert errors.mean() == pytest.approx(values.std(), rel=4 / np.sqrt(2 * studies))
        assert abs(values.mean() - exact) < 4 * stats.sem(values)


def test_correlations_skip_missing_pairs():
    a, b = np.random.default_rng(0).normal(size=(2, 30))
    expected = np.corrcoef(a[5:], b[5:])[0, 1]
    a[:5] = np.nan
    assert metrics.correlations(a, b) == pytest.approx(expected)


def test_uniform_ranks_are_rejected_at_the_stated_rate_and_skewed_ones_always():
    rng = np.random.default_rng(1)
    ranks = rng.integers(0, 100, (2000, 200))
    rejected = np.array([uniformity_p(one) < 0.05 for one in ranks])
    assert stats.binomtest(int(rejected.sum()), len(ranks), 0.05).pvalue > 1e-3
    assert uniformity_p((100 * rng.beta(1, 1.8, 200)).astype(int)) < 1e-3
    lower, upper = band(200, 0.05)
    below = (ranks[..., None] < np.arange(1, 100)).mean(1)
    assert (((below < lower) | (below > upper)).any(1) == rejected).mean() > 0.99
