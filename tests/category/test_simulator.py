import numpy as np
import pandas as pd
import pytest
import xarray as xr
from scipy import stats

import simkit
from simkit.category import Design, Truth, task
from simkit.category.truth import AGENTS


@pytest.fixture(scope="module", params=AGENTS)
def trials(request):
    return simkit.simulate(Design(participants=800), Truth(learners=request.param), seed=1)


def test_the_task():
    trials = simkit.simulate(Design(), seed=1)
    per_block = trials.target.values.reshape(76, 24, 10).sum(-1)
    assert set(per_block.ravel()) == {1, 2, 3, 4}
    assert len(np.unique(trials.tone)) == 160
    features = task.KINDS[task.kind_of(trials.tone.values)]
    combination = 2 * features[..., 0] + features[..., 1] + 1
    assert all((np.bincount(own)[1:] == 60).all() for own in combination)
    np.testing.assert_array_equal(
        trials.target, combination == trials.configuration.values.astype(int)[:, None]
    )
    cells = pd.crosstab(trials.configuration.values, trials.button.values)
    assert cells.to_numpy().tolist() == [[10, 10], [8, 11], [9, 9], [8, 11]]
    narrow = simkit.simulate(Design(min_targets=2, cells={"3-left": 1}))
    assert set(narrow.target.values.reshape(76, 24, 10).sum(-1).ravel()) == {2, 3}
    assert set(narrow.configuration.values) == {"3"}


@pytest.mark.parametrize("learners", AGENTS)
def test_responses_follow_the_recorded_true_probabilities(learners, monkeypatch):
    # They are averages over all tones, so exact only if the next tone is independent of the last.
    monkeypatch.setattr(
        task,
        "draw_tones",
        lambda people, trials, _, rng: rng.integers(160, size=(len(people), trials)),
    )
    trials = simkit.simulate(Design(participants=800), Truth(learners=learners), seed=1)
    for target, name in ((1, "true_sensitivity"), (0, "true_specificity")):
        counted = (trials.target == target) & trials.response.notnull()
        surprise = ((trials.response == target) - trials[name]).where(counted).sum("trial").values
        assert abs(surprise.mean()) < 4 * stats.sem(surprise)


def test_most_people_learn_and_the_label_is_the_last_stage(trials):
    assert 0.5 < trials.learner.mean() < 0.97
    np.testing.assert_array_equal(trials.learner, trials.true_stage.isel(trial=-1) == 2)
    late = (trials.response == trials.target).isel(trial=slice(-20, None)).mean("trial")
    learners, others = late[trials.learner == 1], late[trials.learner == 0]
    assert stats.mannwhitneyu(learners, others, alternative="greater").pvalue < 1e-6


def test_rule_testers_prefer_the_left_button_and_rising_pitch():
    trials = simkit.simulate(Design(participants=800), Truth(learners="hypothesis-testing"), seed=1)
    when = trials.true_learning_trial.fillna(241).values
    for favoured in (trials.button == "left", trials.configuration.isin(["1", "3"])):
        assert stats.mannwhitneyu(when[favoured], when[~favoured], alternative="less").pvalue < 1e-3


def test_a_shorter_session_is_the_start_of_the_full_one_and_keeps_its_label():
    full, short = (simkit.simulate(Design(trials=n), seed=2) for n in (240, 80))
    xr.testing.assert_equal(short, full.isel(trial=slice(80)))


def test_a_replication_is_the_same_alone_or_in_a_batch():
    batch = simkit.simulate(Design(), replications=6, seed=2)
    xr.testing.assert_equal(
        batch.sel(replication=[4]), simkit.simulate(Design(), replications=[4], seed=2)
    )


def test_the_deadline_sets_the_timeouts():
    lost = (
        simkit.simulate(Design(participants=400, deadline=0.9))
        .response.isnull()
        .mean("trial")
        .values
    )
    assert abs(lost.mean() - 0.5) < 4 * stats.sem(lost)


def test_people_who_drop_out_have_no_later_trials_and_no_label():
    trials = simkit.simulate(Design(participants=800, dropout=0.3), seed=1)
    left = trials.target.isel(trial=-1).isnull().values
    assert stats.binomtest(int(left.sum()), 800, 0.3).pvalue > 1e-4
    assert (np.diff(trials.target.notnull().values.astype(int)) <= 0).all()
    np.testing.assert_array_equal(trials.learner.isnull(), left)
    lost = simkit.simulate(Design(missing=0.1), seed=1).target.isnull()
    assert stats.binomtest(int(lost.sum()), lost.size, 0.1).pvalue > 1e-4
