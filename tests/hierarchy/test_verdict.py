"""Does anyone learn? Every seed that was run is here."""

import json

import numpy as np
import pytest
from scipy import stats

import simkit
from simkit.hebb import Design, Truth
from simkit.hierarchy.verdict import Verdict

SMALL = Design(participants=30, cycles=10, fillers=2, items=8)


def verdicts(truth, count):
    fits = simkit.fit(simkit.simulate(SMALL, truth, count, seed=1), workers=1, progress=False)
    return simkit.table(fits, "learning").learning


@pytest.mark.parametrize(
    ("factor", "converged", "learning"),
    [
        (10.1, True, "yes"),
        (9.9, True, "undecided"),
        (0.34, True, "undecided"),
        (0.33, True, "no"),
        (500, False, "undecided"),
    ],
)
def test_the_lines(factor, converged, learning):
    assert Verdict(np.log(factor), 0, converged).learning == learning


@pytest.mark.slow
def test_an_easier_list_or_curved_practice_is_not_learning():
    worlds = ("easier-list", "own-lists", "curved-practice")
    claims = sum((verdicts(Truth(learner_share=0, world=x), 4) == "yes").sum() for x in worlds)
    assert stats.binomtest(claims, 12, 0.05, alternative="greater").pvalue > 0.01


def test_a_few_plain_learners_are_found():
    few = Truth(
        learner_share=0.25, onset_cycle=3, errors_removed=0.97, cycles_to_mastery=1, baseline_mean=0
    )
    assert (verdicts(few, 3) == "yes").all()


@pytest.mark.parametrize("share", [0, 0.15])
@pytest.mark.slow
def test_the_bayes_factor_is_the_ratio_of_the_marginal_likelihoods(share):
    trials = simkit.simulate(SMALL, Truth(learner_share=share, errors_removed=0.45), seed=1)
    result = simkit.compare(trials, models=["no-learning", "plateau"], bayes_factors=True)
    ours = simkit.table(result, "learning").iloc[0]
    other = simkit.table(result, "comparison").set_index("model").loc["plateau"]
    error = np.hypot(ours.log_bayes_factor_mcse, other.log_bayes_factor_mcse)
    assert error < 0.4
    assert abs(ours.log_bayes_factor - other.log_bayes_factor) < 3 * error


def test_at_ceiling_the_data_cannot_tell_and_no_share_is_given(tmp_path):
    trials = simkit.simulate(SMALL, Truth(learner_share=0, baseline_accuracy=0.98), seed=1)
    answer = simkit.fit(trials, tmp_path).attrs["answer"]
    assert answer.startswith("The data cannot tell whether anyone learns")
    assert "little room" in answer
    assert "estimated" not in answer
    assert json.loads((tmp_path / "run.json").read_text())["learning"] == "undecided"


def test_the_published_model_does_not_decide_whether_anyone_learns():
    trials = simkit.simulate(SMALL, Truth(learner_share=0, lead_mean=1), seed=1)
    result = simkit.fit(trials, preset="paper")
    assert result["population"]["lower"].sel(parameter="learner_share") > 0.5
    assert result.attrs["learning"] != "yes"
    assert "estimated" not in result.attrs["answer"]


def test_a_group_without_learners_gets_no_share():
    groups = {"a": {"learner_share": 0.9}, "b": {"learner_share": 0}}
    trials = simkit.simulate(SMALL, Truth(groups=groups, onset_cycle=3), seed=1)
    answer = simkit.fit(trials, group="group").attrs["answer"]
    assert answer.startswith("There is evidence of learning")
    assert "In a, an estimated" in answer
    assert "In b, there is no evidence" in answer or "In b, the data cannot tell" in answer


def test_an_easier_list_is_named_and_so_is_a_late_start():
    trials = simkit.simulate(SMALL, Truth(learner_share=0, lead_mean=0.8), seed=1)
    assert "easier than the fillers from the start" in simkit.fit(trials).attrs["answer"]
    late = simkit.fit(trials.sel(cycle=slice(3, None))).attrs["answer"]
    assert "already ahead in cycle 3" in late


def test_a_pilot_without_learners_is_named_in_a_study():
    pilot = simkit.fit(simkit.simulate(SMALL, Truth(learner_share=0), seed=1))
    study = simkit.Study(
        kind="power", replications=2, truth={"pilot": pilot}, decision={"rule": "slopes"}
    )
    answer = simkit.run(study, workers=1, progress=False).attrs["answer"]
    assert "The pilot does not show that anyone learns" in answer
