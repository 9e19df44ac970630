import jax
import numpy as np
import pytest
from scipy import stats

import simkit
from simkit.experiment.layout import Layout
from simkit.hebb import Design, Truth, models
from simkit.hebb.reading.dataset import trials_dataset
from simkit.hebb.scale import scale_of
from simkit.hebb.settings import Bounds
from simkit.hebb.task import TASK
from simkit.hierarchy import problem
from simkit.hierarchy.likelihoods.base import Lists, Scores
from simkit.hierarchy.likelihoods.empirical import Empirical
from simkit.hierarchy.likelihoods.score_shapes import Shape, estimated
from simkit.hierarchy.structure import Structure
from simkit.inference.sampled_model import Position, log_likelihood
from tests import oracle

ACCURACIES = np.array([0.001, 0.02, 0.2, 0.5, 0.7, 0.9, 0.97, 0.99, 0.999, 0.9999])


def swapping(items):
    """One error alone is rare, and perfect lists are common."""
    return np.r_[np.ones(items - 1), 0.03, 2]


def shape_of(correlation, *lengths):
    return Shape(correlation, {items: np.log(swapping(items)) for items in lengths})


@pytest.mark.parametrize(
    ("items", "correlation", "limit"),
    [(2, 0.1, 0.002), (5, 0.2, 0.002), (9, 0.12, 0.002), (9, 0.002, 0.01), (40, 0.05, 0.01)],
)
def test_the_series_gives_the_probabilities_of_the_equation(items, correlation, limit):
    likelihood, score = Empirical(shape_of(correlation, items)), np.arange(items + 1.0)
    # Each score is a person, with one trial among the five steps that `summed` needs.
    present = np.eye(5, 1)[None] * np.ones(items + 1)
    prepared = likelihood.prepared(Scores(present * score, present * items)).astype(np.float32)
    for p in ACCURACIES:
        hit, miss = (np.full((5, items + 1), x, np.float32) for x in (p, 1 - p))
        found = likelihood.summed(prepared, hit, miss, {}, Lists(items, equal=True))
        found = np.exp(found + likelihood.left_out(score, np.full(items + 1, items)))
        assert np.abs(found - oracle.weighted_pmf(swapping(items), p, correlation)).sum() < limit


@pytest.mark.parametrize("learner", [False, True])
def test_the_default_model_on_ragged_lists_equals_its_equations(learner):
    rng, cycle = np.random.default_rng(0), np.arange(1, 8)
    person = dict(zip(oracle.PLATEAU_EFFECTS, [0.3, 0.4, -0.3, 0.5, -1, -1.5, 1], strict=True))
    p = oracle.plateau(person, learner, cycle[:, None], np.array([0, 0, 1]), 7, chance=0.2)
    items = rng.choice([4, 7], (1, 7, 3))
    correct = np.where(rng.uniform(size=p.shape) < 0.2, np.nan, rng.binomial(items, p))
    expected = sum(
        np.log(oracle.weighted_pmf(swapping(n), one, 0.15)[int(k)])
        for k, n, one in zip(correct.flat, items.flat, p.flat, strict=True)
        if np.isfinite(k)
    )

    trials, likelihood = (
        trials_dataset(correct, items, ["a"], cycle),
        Empirical(shape_of(0.15, 4, 7)),
    )
    sampled, data = problem.build(
        TASK,
        Structure(models.PLATEAU, Layout()),
        likelihood,
        trials,
        scale=scale_of(cycle, Bounds(), 0.2),
        parameters=models.PLATEAU.parameters(likelihood),
    )
    everyone = np.ones(data.groups.shape[1], np.float32)
    effects = {name: x * everyone for name, x in person.items()}
    position = Position(effects, everyone == learner, {}, {}, np.zeros(1), {}, {}, {})
    found = jax.jit(log_likelihood, static_argnums=0)(sampled, position, data)
    assert found[0] + problem.log_constants(trials, likelihood)[0] == pytest.approx(
        expected, abs=0.002 * np.isfinite(correct).sum()
    )
    assert not found[1:].any()


@pytest.mark.parametrize("p", [0.3, 0.98])
def test_draws_follow_the_equation(p):
    count = 20_000
    drawn = shape_of(0.2, 6).drawn(np.full(count, p), np.full(count, 6), np.random.default_rng(0))
    expected = count * oracle.weighted_pmf(swapping(6), p, 0.2)
    assert stats.chisquare(np.bincount(drawn, minlength=7), expected).pvalue > 1e-3


@pytest.mark.parametrize("items", [6, 30])
def test_the_estimated_shape_predicts_nearly_as_well_as_the_true_one(items):
    rng, trials = np.random.default_rng(1), 12
    abilities = 1 / (1 + np.exp(-rng.normal(1, 0.7, 400)))
    true = [oracle.weighted_pmf(swapping(items), p, 0.15) for p in abilities]
    correct = np.array([rng.choice(items + 1, trials, p=one) for one in true], float)
    shape = estimated(correct, np.full(correct.shape, items))

    def divergence(weights):
        found = [oracle.weighted_pmf(weights, p, shape.correlation) for p in abilities[:40]]
        return stats.entropy(true[:40], found, axis=1).sum() / 40 * correct.size

    # Summed over trials, that is half a chi-square, with about one degree of freedom a weight.
    assert divergence(np.exp(shape.log_weights[items])) < stats.chi2.isf(1e-3, 12) / 2
    assert divergence(np.ones(items + 1)) > 100


def test_a_pilot_brings_its_weights(tmp_path):
    design = Design(participants=30, cycles=10, fillers=2, items=8)
    simkit.fit(simkit.simulate(design, Truth(world="swaps")), tmp_path)

    def one_error(**truth):
        trials = simkit.simulate(Design(), Truth(pilot=tmp_path, **truth))
        return float((trials.correct == 7).mean())

    assert one_error() < 0.02 < 0.1 < one_error(likelihood="beta-binomial")
    assert one_error(item_correlation=0.5) < 0.02
    longer = simkit.simulate(Design(items=9), Truth(pilot=tmp_path))
    assert (longer.correct == 8).mean() > 0.1
