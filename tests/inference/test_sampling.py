"""The samplers on a model that knows nothing of Hebb lists, and gives them no hints."""

import jax
import numpy as np
import pytest
from scipy import stats

from simkit.inference import sampling
from simkit.inference.blocked import population_moves
from simkit.inference.diagnostics import diagnose
from simkit.inference.sampled_model import Problem, SampledModel, Term
from simkit.inference.sampling import Request, sample

MODEL = SampledModel(
    ("level",), (Term(lambda effects, member, shared, y: -((y - effects["level"]) ** 2) / 2),)
)


def problem_of(y):
    priors = {"level_mean": np.array([0, 2.0]), "level_sd": np.array([1.5])}
    return jax.tree.map(np.float32, Problem(y, np.ones((1, len(y))), priors))


def exact_means(y):
    mean, sd = np.linspace(-6, 6, 600)[:, None], np.linspace(0.0025, 6, 1200)
    log_density = stats.norm.logpdf(y[:, None, None], mean, np.hypot(1, sd)).sum(0)
    weight = np.exp(log_density + stats.norm.logpdf(mean, 0, 2) + stats.norm.logpdf(sd, 0, 1.5))
    return [(weight * x).sum() / weight.sum() for x in (mean, sd)]


@pytest.mark.parametrize(("sampler", "width"), [("blocked", 1), ("blocked", 2), ("nuts", 1)])
def test_matches_quadrature_for_each_dataset_of_a_batch(sampler, width, monkeypatch):
    monkeypatch.setattr(sampling, "width_for", lambda count: width)
    rng = np.random.default_rng(0)
    datasets = [rng.normal(centre, spread, 16) for centre, spread in [(1, 2), (-2, 1), (0, 1.3)]]
    posteriors = sample([Request(MODEL, problem_of(y), rng) for y in datasets], sampler=sampler)
    for number, y in enumerate(datasets):
        found = posteriors[number]
        assert found.converged
        for draws, ess, exact in zip(
            found.population.values(), found.diagnostics.ess_bulk, exact_means(y), strict=True
        ):
            assert abs(draws.mean() - exact) < 4 * draws.std() / np.sqrt(ess)


def test_runs_on_until_the_wanted_sample_size_or_the_cap():
    y = np.random.default_rng(1).normal(size=16)
    rng = np.random.default_rng(0)
    request = Request(MODEL, problem_of(y), rng)
    long, capped = (sample([request], min_ess=8000, max_draws=cap)[0] for cap in (None, 300))
    assert long.diagnostics.min_ess >= 8000
    assert (long.converged, capped.converged) == (True, False)
    assert capped.population["level_sd"].shape[1] < 330
    assert len(long.kept.member) == len(capped.kept.member) == 1000


def test_no_move_takes_an_sd_below_its_floor(monkeypatch):
    monkeypatch.setattr(population_moves, "MIN_SD", 0.1)
    compiled_anew = SampledModel(MODEL.effects, MODEL.terms, blocks=(MODEL.effects,))
    (found,) = sample([Request(compiled_anew, problem_of(np.zeros(16)), np.random.default_rng(0))])
    assert 0.1 <= found.population["level_sd"].min() < 0.11


def test_chains_that_disagree_or_crawl_have_not_converged():
    draws = np.random.default_rng(0).normal(size=(1, 4, 1000))
    assert diagnose(draws).meet(400)
    assert not diagnose(draws + np.array([0, 0, 0, 0.6])[:, None]).meet(400)
    assert not diagnose(draws[..., :60]).meet(400)
