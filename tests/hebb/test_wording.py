"""What a fit says comes from what it found."""

import dataclasses
import json

import numpy as np
import pytest
from scipy import stats

import simkit
from simkit.hebb import Curve, Design, Effect, Members, Model, Truth, Unit, models
from simkit.hebb.scale import scale_of
from simkit.hebb.settings import Bounds
from simkit.hierarchy.population import natural, share_begun

SCALE = scale_of(np.arange(1, 11), Bounds(), 0)


def methods_in(folder):
    return (folder / "report.html").read_text().split("Methods</h2>")[1].split("<figure")[0]


def test_a_fit_short_of_the_wanted_sample_size_has_not_converged(small_trials, command, tmp_path):
    simkit.simulate(Design(participants=30, cycles=10, fillers=2, items=8), output="a.csv")
    status, said = command("fit a.csv -o out --min-ess 20000 --max-draws 2000")
    reached = simkit.table(simkit.load("out/fit.nc"), "convergence").min_ess.item()
    assert status == 3
    assert f"is {reached // 1:,.0f} (it must be at least 20,000)" in said
    assert "The fit did not converge" in methods_in(tmp_path / "out")


def test_a_converged_fit_says_so_in_its_methods(small_fit):
    assert "The fit met the standard" in methods_in(small_fit[1])


def test_no_model_is_chosen_from_unconverged_fits(small_trials):
    result = simkit.compare(
        small_trials,
        models=["no-learning", "gradual"],
        max_draws=250,
        min_ess=5000,
    )
    assert not simkit.table(result, "comparison").chosen.any()
    assert "evidence of learning" not in result.attrs["answer"]


def test_a_sham_says_so_first(small_trials):
    result = simkit.fit(small_trials, sham=True)
    assert result.attrs["answer"].startswith(
        "In this sham analysis, there is no evidence of learning"
    )


@pytest.mark.slow
def test_the_methods_give_the_chance_and_likelihood_that_were_used(tmp_path):
    design = Design(participants=45, cycles=10, fillers=3, items=1, chance=0.5)
    simkit.simulate(design, Truth(baseline_mean=0.5), output=tmp_path / "a.csv")
    result = simkit.fit(tmp_path / "a.csv", tmp_path / "out")
    baseline = simkit.table(result, "population").set_index("parameter").loc["baseline_mean"]
    assert abs(baseline["mean"] - 0.5) < 3.5 * baseline.sd
    assert "The likelihood was binomial, with chance at 0.5" in methods_in(tmp_path / "out")


@pytest.mark.slow
def test_an_own_mixture_may_name_its_share_as_it_likes(small_trials, small_fit):
    renamed = dataclasses.replace(
        models.PLATEAU, members=dataclasses.replace(models.PLATEAU.members, share="adepts")
    )
    result = simkit.fit(small_trials, model=renamed)
    ours, usual = (
        simkit.table(fit, "natural").set_index("quantity").filter(like="begun", axis=0)
        for fit in (result, small_fit[0])
    )
    assert ((ours["mean"] - usual["mean"]).abs() < 4 * usual.sd * np.sqrt(2 / 400)).all()
    assert "of people learn" in result.attrs["answer"]
    assert json.loads(result.attrs["settings"])["model"] == "plateau (your own)"


def test_an_own_onset_may_have_any_name_and_form():
    def flat(person, x, repeated, scale):
        return Curve(person.baseline)

    unit = Unit("onset_cycle", lambda person, scale: 1 + np.exp(-person.haste))
    members = Members(flat, (Effect("haste", (0, 1), 1, (0, 1), unit=unit),), share="adepts")
    model = Model("own", flat, [Effect("baseline", (0, 1), 1, (0, 1))], members)
    values = {"adepts": 0.6, "haste_mean": -1.0, "haste_sd": 0.5, "baseline_mean": 0.0}
    population = {name: np.array([x]) for name, x in values.items()}
    onset = stats.lognorm(0.5, loc=1, scale=np.e)
    assert share_begun(model, population, SCALE, 4) == pytest.approx(0.6 * onset.cdf(4))
    median = natural(model, population, SCALE, until=4)["onset_cycle"]
    assert median == pytest.approx(onset.ppf(onset.cdf(4) / 2))
