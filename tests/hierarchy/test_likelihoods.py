import jax
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from simkit.hebb import models
from simkit.hebb.reading.dataset import trials_dataset
from simkit.hebb.scale import scale_of
from simkit.hebb.settings import Bounds
from simkit.hierarchy.curves import Curve
from simkit.hierarchy.likelihoods.base import Lists, Scores
from simkit.hierarchy.likelihoods.beta_binomial import BETA_BINOMIAL, BINOMIAL
from simkit.hierarchy.problem import log_constants
from simkit.inference.sampled_model import Position, log_likelihood
from tests import oracle
from tests.support import hebb_problem

PEOPLE, CYCLES = 3, 7
evaluate = jax.jit(log_likelihood, static_argnums=0)
# The ways in which lists are laid out: unrolled or looped, equal or not, and one item a trial.
LENGTHS = {"equal": [9], "unequal": [1, 4, 12], "long": [7, 45], "single": [1]}


def both_ways(lengths, effects, learner, correlation, chance, seed, model=models.MIXTURE):
    rng = np.random.default_rng(seed)
    items = rng.choice(lengths, (PEOPLE, CYCLES, 3)).astype(float)
    items[0, 0, : len(lengths)] = lengths
    correct = rng.integers(0, items + 1).astype(float)
    correct[1:][rng.uniform(size=correct[1:].shape) < 0.2] = np.nan
    cycle, repeated = np.arange(1, CYCLES + 1)[:, None], np.array([0, 0, 1])
    p = oracle.theta(effects, learner, cycle, repeated, CYCLES, chance)
    by_trial = np.where(np.isnan(correct), 0, oracle.log_pmf(correct, items, p, correlation))

    trials = trials_dataset(correct, items, list("abc"), cycle[:, 0])
    scale = scale_of(cycle[:, 0], Bounds(), chance)
    sampled, data = hebb_problem(model, trials, scale, correlated=correlation > 0)
    padded = data.groups.shape[1]
    position = Position(
        {name: np.full(padded, x) for name, x in zip(oracle.EFFECTS, effects, strict=True)},
        np.full(padded, learner),
        {},
        {},
        np.zeros(1),
        {name: np.log(correlation / (1 - correlation)) for name in sampled.shared},
        {},
        {},
    )
    ours = np.asarray(evaluate(sampled, position, data))
    assert (ours[PEOPLE:] == 0).all()
    return ours[:PEOPLE] + log_constants(trials, BINOMIAL), by_trial, p


def effects_within(*limits):
    return st.tuples(*(st.floats(-limit, limit) for limit in limits))


@pytest.mark.parametrize("layout", LENGTHS)
@given(
    effects=effects_within(3, 2, 6, 8, 4),
    learner=st.booleans(),
    correlation=st.just(0.0) | st.floats(1e-3, 0.9),
    chance=st.sampled_from([0.0, 0.25, 0.5]),
    seed=st.integers(0, 1000),
)
def test_equals_the_published_equations(layout, effects, learner, correlation, chance, seed):
    ours, by_trial, _ = both_ways(LENGTHS[layout], effects, learner, correlation, chance, seed)
    np.testing.assert_allclose(ours, by_trial.sum((1, 2)), rtol=3e-4, atol=1e-3)  # float32


@given(
    effects=effects_within(15, 4, 200, 200, 20),
    learner=st.booleans(),
    correlation=st.just(0.0) | st.floats(1e-4, 0.9999),
    seed=st.integers(0, 1000),
)
def test_equals_them_at_extreme_values(effects, learner, correlation, seed):
    with jax.enable_x64():
        ours, by_trial, _ = both_ways([9], effects, learner, correlation, 0.0, seed)
    exact = by_trial.min((1, 2)) > np.log(1e-30) if correlation else np.full(PEOPLE, True)
    np.testing.assert_allclose(ours[exact], by_trial.sum((1, 2))[exact], rtol=1e-6)
    assert (ours[~exact] < np.log(1e-30)).all()


@given(
    effects=effects_within(1e4, 1e4, 1e4, 1e4, 1e4),
    learner=st.booleans(),
    correlation=st.sampled_from([0.0, 1e-12, 0.3, 0.99999]),
)
def test_stays_finite_in_float32_at_any_value(effects, learner, correlation):
    ours, _, _ = both_ways([9], effects, learner, correlation, 0.0, 0)
    assert np.isfinite(ours).all()
    assert (ours <= 0).all()


def test_the_onset_model_is_the_mixtures_learner():
    ours, by_trial, _ = both_ways([9], (0.3, -0.2, 0.1, -3.0, 1.0), True, 0.0, 0.0, 1, models.ONSET)
    np.testing.assert_allclose(ours, by_trial.sum((1, 2)), rtol=1e-5)


def test_the_gradual_model_gains_in_proportion_to_the_cycle():
    effects = {"baseline": [0.2], "trend": [0.4], "bend": [0], "lead": [0.3], "gain": [2.0]}
    cycles = np.arange(1, 6)
    accuracy = models.GRADUAL.accuracy(
        effects, np.array([True]), cycles, scale_of(cycles, Bounds(), 0)
    )
    logits = np.array([0.2, 0.5]) + np.outer([0, 0.25, 0.5, 0.75, 1], [0.4, 2.4])
    np.testing.assert_allclose(accuracy[0], 1 / (1 + np.exp(-logits)))


@pytest.mark.parametrize("correlation", [0.0, 0.1])
def test_a_curve_that_is_undefined_gives_no_likelihood(correlation):
    scores = Scores(np.full((1, 5, 2), 3, np.float32), np.full((1, 5, 2), 9, np.float32))
    hit, miss = Curve(np.tile(np.float32([np.nan, 0]), (5, 1))).hit_and_miss()
    likelihood, shared = (
        BETA_BINOMIAL if correlation else BINOMIAL,
        {"item_correlation": correlation},
    )
    found = likelihood.summed(scores, hit, miss, shared, Lists(9, equal=True))
    assert np.isnan(found).tolist() == [True, False]
