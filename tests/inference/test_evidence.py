"""Leave-one-out and marginal likelihoods against brute force. Run with -s to see the figures."""

import numpy as np
import pytest
from scipy.special import gammaln, logsumexp

import simkit
from simkit.hebb import Design, Truth
from tests import oracle

PEOPLE, CYCLES, ITEMS = 8, 10, 2


@pytest.fixture(scope="module")
def trials():
    design = Design(participants=PEOPLE, cycles=CYCLES, fillers=1, items=ITEMS)
    return simkit.simulate(design, Truth(preset="paper", baseline_mean=-0.3), seed=1)


@pytest.fixture(scope="module")
def compared(trials):
    result = simkit.compare(
        trials, likelihood="binomial", models=["gradual", "mixture"], bayes_factors=True
    )
    return result["comparison"].to_dataset().sel(model="mixture")


def plain_likelihoods(correct, mean, sd, share, points, rng):
    """Unbiased for each population and person, from that population's own simulated people."""
    effects = rng.normal(mean.T[..., None], sd.T[..., None], (5, len(share), points))
    learner = rng.uniform(size=effects.shape[1:]) < share[:, None]
    cycle = np.arange(1, CYCLES + 1)[:, None]
    p = oracle.theta(
        effects[..., None, None], learner[..., None, None], cycle, np.array([0, 1]), CYCLES
    )
    p, k = p.reshape(*learner.shape, -1).clip(1e-12, 1 - 1e-12), correct.ravel().astype(float)
    constant = (gammaln(ITEMS + 1) - gammaln(k + 1) - gammaln(ITEMS - k + 1)).sum()
    return np.exp(np.log(p) @ k + np.log1p(-p) @ (ITEMS - k) + constant).mean(1)


@pytest.mark.slow
def test_leave_one_out_agrees_with_refits(trials, compared):
    rng, total, variance = np.random.default_rng(0), 0, 0
    for person in range(PEOPLE):
        others = trials.drop_isel(participant=person).expand_dims(replication=[1])
        refit = simkit.fit(others, preset="paper", seed=person, progress=False)
        draws = refit["posterior"].to_dataset().squeeze().stack(sample=("chain", "draw"))
        draws = draws.isel(sample=np.linspace(0, draws.sizes["sample"] - 1, 1000).astype(int))
        mean, sd = (
            np.stack([draws[f"{e}_{m}"] for e in oracle.EFFECTS], 1) for m in ("mean", "sd")
        )
        each = plain_likelihoods(
            trials.correct.values[person], mean, sd, draws.learner_share.values, 200, rng
        )
        total += np.log(each.mean())
        variance += each.reshape(20, -1).mean(1).var(ddof=1) / 20 / each.mean() ** 2
    error = np.hypot(np.sqrt(variance), float(compared.elpd_mcse))
    print(f"\nelpd {float(compared.elpd):.2f}, refits {total:.2f}, combined error {error:.2f}")
    assert error < 0.5
    assert abs(compared.elpd - total) < 3 * error


@pytest.mark.slow
def test_marginal_likelihood_agrees_with_sampling_from_the_prior(trials, compared):
    rng, count, logs = np.random.default_rng(0), 2000, []
    for _ in range(10):
        mean = rng.normal(oracle.MEAN_LOCATION, oracle.MEAN_SCALE, (count, 5))
        sd, share = np.abs(rng.normal(0, oracle.SD_SCALE, (count, 5))), rng.uniform(size=count)
        logs.append(
            sum(
                np.log(plain_likelihoods(one, mean, sd, share, 40, rng))
                for one in trials.correct.values
            )
        )
    logs = np.concatenate(logs)
    brute = logsumexp(logs) - np.log(len(logs))
    error = np.hypot(
        np.exp(logs - brute).std() / np.sqrt(len(logs)), float(compared.log_marginal_mcse)
    )
    print(
        f"\nlog marginal {float(compared.log_marginal):.2f}, brute force {brute:.2f}, combined "
        f"error {error:.2f}"
    )
    assert error < 0.3
    assert abs(compared.log_marginal - brute) < 3 * error
