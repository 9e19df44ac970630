"""One fit of a mixed design, read in every way. Run with -s to see the figures."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from arviz_stats.base import array_stats
from scipy import stats
from scipy.special import expit, logit, logsumexp

import simkit
from simkit.experiment.analysis import Experiment
from simkit.hebb import Design, Truth
from simkit.hebb.analyses import HebbFitting
from simkit.hebb.settings import FitSettings
from simkit.hierarchy.problem import log_constants
from simkit.inference import chains
from simkit.inference.evidence.episode_integrals import episode_integrals
from tests import oracle

pytestmark = pytest.mark.slow

REFERENCE = Path(__file__).parents[1] / "reference"
MIXED = {"group": "group", "within": "condition", "covariate": "span"}
FALSE_ALARMS = 1e-3


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("mixed")


@pytest.fixture(scope="module")
def result(folder):
    return simkit.fit(REFERENCE / "mixed_trials.csv", folder, **MIXED)


def test_the_posterior_agrees_with_numpyro(result):
    theirs = pd.read_csv(REFERENCE / "mixed_population.csv", index_col=0)
    posterior = result["posterior"].to_dataset()
    draws = {
        f"{name}[{group}]" if group else name: (x.sel(group=group) if group else x).values
        for name, x in posterior.items()
        for group in (x.group.values if "group" in x.dims else [""])
    }
    assert result.attrs["converged"]
    assert draws.keys() == set(theirs.index)
    ours = np.array([draws[name] for name in theirs.index])
    for figure, found in (("mean", ours.mean((1, 2))), ("sd", ours.std((1, 2)))):
        error = np.hypot(array_stats.mcse(ours, method=figure), theirs[f"{figure}_mcse"])
        z = ((found - theirs[figure]) / error).abs()
        gap = ((found - theirs[figure]) / theirs.sd).abs()
        print(f"\n{figure}: within {gap.max():.3f} SD and {z.max():.1f} errors, of {len(z)}")
        assert z.max() < stats.norm.isf(FALSE_ALARMS / 4 / len(z))


def test_contrasts_are_those_of_the_draws(result, folder):
    rows = pd.read_csv(folder / "contrasts.csv").set_index(["quantity", "factor"])
    cycle = 1 + 13 * expit(result["posterior"]["onset_mean"])
    old, young = (
        cycle.sel(group=f"{age}, silent") - cycle.sel(group=f"{age}, noise")
        for age in ("old", "young")
    )
    for factor, draws in {"condition": (old + young) / 2, "group:condition": young - old}.items():
        found = rows.loc[("onset_cycle", factor), ["mean", "lower", "upper"]].astype(float)
        np.testing.assert_allclose(found, [draws.mean(), *draws.quantile([0.025, 0.975])], 1e-3)


def test_a_slope_has_a_natural_unit_and_a_bayes_factor(result, folder):
    rows = pd.read_csv(folder / "covariates.csv").set_index("effect")
    mean, slope = (result["posterior"][x] for x in ("baseline_mean", "baseline_per_span"))
    change = expit(mean + slope / 2) - expit(mean - slope / 2)
    assert rows.natural_mean["baseline"] == pytest.approx(float(change.mean()), 1e-3)
    # By a kernel estimate, whose own error is some 5% at these effective sample sizes.
    draws = result["posterior"]["trend_per_span"].values.ravel()
    ratio = stats.norm.logpdf(0, 0, 0.25) - stats.gaussian_kde(draws).logpdf(0)[0]
    assert rows.log_bayes_factor["trend"] == pytest.approx(ratio, abs=0.2)


def test_each_effect_has_a_sentence_and_each_episode_a_row(result, folder):
    for opening in ("effect of group", "effect of condition", "interaction of", "more of span"):
        assert opening in result.attrs["answer"]
    assert (folder / "figures" / "fit-differences.png").exists()
    written, read = (
        set(zip(rows.participant, rows.condition, strict=True))
        for rows in map(pd.read_csv, (folder / "participants.csv", REFERENCE / "mixed_trials.csv"))
    )
    assert written == read


def test_as_a_pilot_it_brings_its_design_and_its_draws(result):
    trials = simkit.simulate(Design(participants_per_group=3), Truth(pilot=result), seed=1)
    assert dict(trials.correct.sizes) == {"episode": 12, "cycle": 15, "list": 3}
    true, posterior = trials.true_population, result["posterior"].to_dataset()
    is_drawn = posterior.onset_per_span == true.sel(parameter="onset_per_span")[0].item()
    for cell in posterior.group.values:
        own = posterior.onset_mean.sel(group=cell).values[is_drawn.values]
        assert true.sel(parameter="onset_mean", true_group=cell).item() in own


def plain_log_likelihood(trials, population, weights, rng, outer=1500, inner=30):
    """Of one person's episodes, and its error: by drawing traits, then episodes, plainly."""
    shape, logits = (outer, inner, 1, 1), np.linspace(-9, 9, 91)
    trait = {name: rng.normal(size=(outer, 1, 1, 1)) for name in oracle.PLATEAU_EFFECTS}
    quantile, total = rng.uniform(size=(outer, 1, 1, 1)), 0
    for episode in trials.episode.values:
        own = trials.sel(episode=episode)
        values = population.sel(group=f"{own.group.item()}, {own.condition.item()}")
        at = {name: float(x) for name, x in values.items()}
        person = {}
        for name in oracle.PLATEAU_EFFECTS:
            part = at[f"{name}_consistency"]
            z = part**0.5 * trait[name] + (1 - part) ** 0.5 * rng.normal(size=shape)
            person[name] = at[f"{name}_mean"] + at[f"{name}_per_span"] * own.span.item()
            person[name] = person[name] + at[f"{name}_sd"] * z
        share = logit(at["learner_share"]) + at["learner_share_per_span"] * own.span.item()
        chance = oracle.chance_of_learning(share, at["learner_share_consistency"], quantile)
        learner = rng.uniform(size=shape) < chance
        p = oracle.plateau(person, learner, np.arange(1, 16)[:, None], np.array([0, 0, 1]), 15)
        rows = weights[weights.condition == own.condition.item()]
        arguments = rows.weight.to_numpy(), rows.item_correlation.iloc[0]
        table = np.log([oracle.weighted_pmf(arguments[0], expit(x), arguments[1]) for x in logits])
        each = sum(
            np.interp(logit(p[..., cycle, k]), logits, table[:, int(score)])
            for (cycle, k), score in np.ndenumerate(own.correct.values)
        )
        total = total + logsumexp(each, 1, 1 / inner)
    mean = logsumexp(total, 0, 1 / outer)
    return mean, np.exp(total - mean).std() / np.sqrt(outer)


def test_a_person_is_integrated_out_with_all_their_episodes(result):
    trials = result["observed_data"].to_dataset()
    (fit,) = HebbFitting(FitSettings(**MIXED, max_draws=250)).run([Experiment(trials)], 0)
    kept, rng = fit.posterior.kept, np.random.default_rng(0)
    last = chains.thinned(kept, slice(-1, None))
    found = episode_integrals(fit.sampled, fit.problem, kept, last, 1_000_000, rng)
    ours = found.log_likelihood[0]
    ours += np.bincount(fit.episodes.person, log_constants(trials, fit.likelihood))

    population = result["posterior"].to_dataset().isel(chain=0, draw=0)
    population = population.copy(data={k: x[0].squeeze() for k, x in fit.reported(last).items()})
    span = trials.span.values[fit.episodes.firsts]
    trials["span"] = (trials.span - span.mean()) / span.std(ddof=1)
    for person in (0, 7, 15):
        own = trials.isel(episode=fit.episodes.person == person)
        plain, error = plain_log_likelihood(own, population, fit.likelihood.as_table(), rng)
        print(f"\nours {ours[person]:.2f}, plain {plain:.2f} with an error of {error:.2f}")
        assert error < 0.2
        # The sampler's series and the oracle's table may each be a tenth out over 90 lists.
        assert abs(ours[person] - plain) < 3 * error + 0.2
