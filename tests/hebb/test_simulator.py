import numpy as np
import pytest
import xarray as xr
from scipy import stats

import simkit
from simkit import InputError
from simkit.hebb import Design, Truth
from tests import oracle


def true_accuracy(trials, chance=0.0):
    learner, cycle = trials.true_learner.values[:, None, None], trials.cycle.values[:, None]
    where = (learner, cycle, trials.repeated.values, len(cycle), chance)

    def true(name):
        return np.nan_to_num(trials[f"true_{name}"].values)[:, None, None]

    if trials.model == "mixture":
        return oracle.theta(list(map(true, oracle.EFFECTS)), *where)
    person = {name: true(name) for name in oracle.PLATEAU_EFFECTS if f"true_{name}" in trials}
    return oracle.plateau(person, *where, mastery=1 if trials.model == "step" else None)


@pytest.mark.parametrize("model", ["plateau", "step", "mixture"])
@pytest.mark.parametrize(("correlation", "chance"), [(0, 0), (0.12, 0), (0.3, 0.25)])
def test_scores_have_the_mean_and_variance_of_the_equations(model, correlation, chance):
    trials = simkit.simulate(
        Design(participants=400, chance=chance),
        Truth(model=model, item_correlation=correlation),
        seed=1,
    )
    p = true_accuracy(trials, chance)
    z = (trials.correct.values - 9 * p) / np.sqrt(9 * p * (1 - p) * (1 + 8 * correlation))
    for side in (z[..., :-1].ravel(), z[..., -1].ravel()):
        assert abs(side.mean()) < 4 * stats.sem(side)
        assert abs((side**2).mean() - 1) < 4 * stats.sem(side**2)


def test_people_follow_the_population():
    trials = simkit.simulate(
        Design(participants=4000, cycles=3), Truth(learner_share=0.4, onset_sd=2), seed=1
    )
    assert stats.binomtest(int(trials.true_learner.sum()), 4000, 0.4).pvalue > 1e-4
    assert (
        stats.kstest(trials.true_onset.dropna("participant"), stats.norm(-0.5, 2).cdf).pvalue > 1e-4
    )
    assert trials.true_population.sel(parameter="learner_share") == 0.4


def test_a_replication_is_the_same_alone_or_in_a_batch():
    design = Design(participants=5, cycles=4)
    batch, alone = (
        simkit.simulate(design, replications=3, seed=2),
        simkit.simulate(design, replications=[3], seed=2),
    )
    xr.testing.assert_identical(batch.sel(replication=[3]), alone)
    assert not batch.correct.sel(replication=1, drop=True).equals(
        batch.correct.sel(replication=2, drop=True)
    )


def test_people_keep_their_onsets_and_speeds_when_the_design_changes():
    truth = Truth(cycles=30)
    long = simkit.simulate(Design(participants=60, cycles=30), truth, seed=4)
    short = simkit.simulate(Design(participants=40, cycles=12, fillers=1), truth, seed=4)
    for name in ("true_onset_cycle", "true_cycles_to_mastery", "true_learner"):
        np.testing.assert_array_equal(short[name], long[name][:40])
    assert short.true_onset_cycle.max() > 12


def test_a_short_design_is_the_start_of_the_long_one_in_its_scores_too():
    truth = Truth(
        cycles=30,
        learner_share=1,
        onset_cycle=8,
        onset_sd=0,
        errors_removed=0.99,
        cycles_to_mastery=0.1,
        item_correlation=0,
    )
    repeated = (
        simkit.simulate(Design(cycles=12, items=100), truth)
        .correct.isel(list=-1)
        .mean("participant")
    )
    assert (repeated.sel(cycle=slice(1, 8)) < 70).all()
    assert (repeated.sel(cycle=slice(9, 12)) > 90).all()


def test_truth_of_the_mixture_in_natural_units():
    wanted = {
        "baseline_accuracy": 0.4,
        "onset_cycle": 10,
        "cycles_to_mastery": 5,
        "asymptote_accuracy": 0.9,
    }
    still = {f"{name}_sd": 0 for name in oracle.EFFECTS}
    truth = Truth(model="mixture", learner_share=1, trend_mean=0, **wanted, **still)
    curve = true_accuracy(simkit.simulate(Design(participants=1), truth))[0, :, -1]
    start = 0.9 * 0.4
    np.testing.assert_allclose(
        curve[[0, 9, 14, 29]], [start, start, start + 0.9 * (0.9 - start), 0.9], atol=1e-4
    )


@pytest.mark.parametrize("level", [{"asymptote_accuracy": 0.7}, {"errors_removed": 0.5}])
def test_truth_in_natural_units(level):
    wanted = {"baseline_accuracy": 0.4, "onset_cycle": 10, "cycles_to_mastery": 5} | level
    still = {f"{name}_sd": 0 for name in oracle.PLATEAU_EFFECTS}
    truth = Truth(learner_share=1, trend_mean=0, **wanted, **still)
    curve = true_accuracy(simkit.simulate(Design(participants=1), truth))[0, :, -1]
    np.testing.assert_allclose(curve[[0, 9, 14, 29]], [0.4, 0.4, 0.67, 0.7], atol=1e-4)


def test_the_paper_preset_is_the_mixture_with_binomial_scores():
    preset, spelt_out = (
        simkit.simulate(Design(participants=5), truth)
        for truth in (Truth(preset="paper"), Truth(model="mixture", item_correlation=0))
    )
    xr.testing.assert_identical(preset, spelt_out)


def test_missing_trials_and_dropouts():
    trials = simkit.simulate(Design(participants=2000, cycles=6, dropout=0.3), seed=1)
    stayed = trials.correct.notnull().all("list").values
    assert stayed[:, 0].all()
    assert (np.diff(stayed.astype(int)) <= 0).all()
    assert stats.binomtest(int((~stayed[:, -1]).sum()), 2000, 0.3).pvalue > 1e-4
    lost = simkit.simulate(Design(missing=0.1), seed=1).correct.isnull()
    assert stats.binomtest(int(lost.sum()), lost.size, 0.1).pvalue > 1e-4


def test_groups_have_their_own_sizes_and_truths():
    truth = Truth(groups={"a": {"learner_share": 0}, "b": {"learner_share": 1}})
    trials = simkit.simulate(Design(participants_per_group=10, allocation={"b": 2}), truth)
    assert trials.true_learner.groupby(trials["group"]).sum().values.tolist() == [0, 20]
    assert trials.sizes["participant"] == 30


@pytest.mark.parametrize(
    ("truth", "message"),
    [
        ({"learner_shar": 0.5}, "Did you mean 'learner_share'"),
        ({"learner_share": 1.5}, "between 0 and 1"),
        ({"onset_sd": -1}, "negative"),
        ({"onset_cycle": 40}, "between 1 and 29"),
        ({"onset_cycle": 4, "onset_mean": 0}, "same thing"),
        ({"model": "gradual", "onset_mean": 0}, "not to gradual"),
        ({"rate_mean": -3}, "belongs to the onset or mixture model"),
        ({"min_asymptote": 0.5}, "mixture model, not to plateau"),
        ({"errors_removed": 0.5, "asymptote_accuracy": 0.9}, "same thing"),
        ({"errors_removed": 0.2}, "between 0.25 and 1"),
        ({"likelihood": "empirical"}, "needs its weights"),
        ({"world": "lapse"}, "Did you mean 'lapses'"),
        ({"slowness_mean": "fast"}, "must be a number"),
    ],
)
def test_impossible_truths_are_refused(truth, message):
    with pytest.raises(InputError, match=message):
        simkit.simulate(Design(), Truth(**truth))
