"""Simulated designs have the properties that their truth states."""

import numpy as np
import pytest
from scipy import stats

import simkit
from simkit.hebb import Design, Truth
from tests.support import prepared

PEOPLE = 6000
ERROR = 3.5 / np.sqrt(PEOPLE)  # of a correlation, or of a mean in SDs: it is at most this
CONDITIONS = {"first": {}, "second": {}}


def by_condition(trials, name):
    return trials[name].values.reshape(PEOPLE, 2).T.astype(float)


def simulated(design=None, **truth):
    design = Design(participants=PEOPLE, cycles=3, fillers=1, **design or {})
    return simkit.simulate(design, Truth(**{"conditions": CONDITIONS} | truth), seed=1)


@pytest.mark.parametrize("consistency", [0, 0.5, 0.9])
def test_consistency_changes_the_pairing_but_not_the_population(consistency):
    trials = simulated(consistency=consistency, learner_share=0.3)
    baseline, learner = (by_condition(trials, name) for name in ("true_baseline", "true_learner"))
    assert abs(np.corrcoef(baseline)[0, 1] - consistency) < ERROR
    assert stats.kstest(baseline[1], stats.norm(0.5, 0.7).cdf).pvalue > 1e-3
    assert np.abs(learner.mean(1) - 0.3).max() < ERROR / 2
    assert (np.corrcoef(learner)[0, 1] > ERROR) == (consistency > 0)


def test_a_covariate_correlates_as_far_as_it_is_reliable():
    trials = simulated(covariates={"span": {"baseline": -0.5, "reliability": 0.64}})
    baseline, span = (by_condition(trials, name) for name in ("true_baseline", "span"))
    assert abs(np.corrcoef(baseline[0], span[0])[0, 1] + 0.5 * 0.8) < ERROR
    assert abs(baseline[0].std() / 0.7 - 1) < ERROR
    assert abs(np.corrcoef(baseline)[0, 1] - 0.5) < ERROR


@pytest.mark.parametrize(("order", "passed_on"), [("counterbalanced", 0), ("fixed", 0.4)])
def test_practice_passes_for_a_condition_only_in_a_fixed_order(order, passed_on):
    trials = simulated({"order": order}, order={"baseline": 0.4})
    baseline, place = (by_condition(trials, name) for name in ("true_baseline", "order"))
    assert abs(baseline[place == 2].mean() - baseline[place == 1].mean() - 0.4) < ERROR
    assert abs(baseline[1].mean() - baseline[0].mean() - passed_on) < ERROR


def test_conditions_have_their_own_sizes_and_may_be_missed():
    design = {"conditions": {"second": {"cycles": 5, "items": 4}}, "missed_sessions": 0.2}
    trials = simulated(design)
    count = trials.correct.count(["cycle", "list"]).values.reshape(PEOPLE, 2).T
    assert [set(own) for own in count] == [{0, 6}, {0, 10}]
    assert abs((count == 0).mean() - 0.2) < ERROR / 2
    assert trials["items"].groupby(trials.condition).max(...).values.tolist() == [9, 4]


def test_two_factors_cannot_both_set_one_value():
    with pytest.raises(simkit.InputError, match="unclear in old, first"):
        simulated(
            groups={"old": {"onset_mean": 1}, "young": {}},
            conditions={"first": {"onset_mean": 0}, "second": {}},
        )


@pytest.mark.parametrize(
    ("subject", "true"),
    [
        ({"contrast": ["noise", "silent"]}, 4),
        ({"contrast": ["old", "young"]}, 1),
        ({"contrast": ["noise", "silent"], "across": ["old", "young"]}, 2),
        ({"contrast": ["noise", "silent"], "at": ["young"]}, 3),
        ({"quantity": "onset", "covariate": "span"}, -0.3 * 1.1),
    ],
)
def test_a_rule_is_about_its_subject_and_its_twin_has_nothing_to_find(subject, true):
    truth = {
        "conditions": {"silent": {"onset_cycle": 4}, "noise": {"onset_cycle": 7}},
        "groups": {"young": {}, "old": {"conditions": {"noise": {"onset_cycle": 9}}}},
        "covariates": {"span": {"onset": -0.3}},
    }
    decision = {"rule": "interval", "quantity": "onset_cycle"} | subject
    study = prepared(simkit.Study(kind="power", truth=truth, decision=decision))
    (job,), (rule,) = study.jobs, study.rules
    assert rule.true_effect(job, [1], None) == pytest.approx(true)
    assert rule.true_effect(rule.null(job), [1], None) == pytest.approx(0, abs=1e-9)
