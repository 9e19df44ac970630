"""A decision is yes, no or undecided, and an answer says what it rests on."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import simkit
from simkit import InputError, Study, category, hebb
from simkit.category.reading.dataset import to_table
from simkit.study import metrics
from simkit.study.planning.solver import Search

SLOPES = {"rule": "slopes"}
TINY = {"participants": 12, "cycles": 6}
SMALL = {"participants": 24, "cycles": 10, "fillers": 2, "items": 8}
TWO_GROUPS = {"groups": {"young": {"learner_share": 0.9}, "old": {"learner_share": 0.5}}}


def run(output=None, options=None, **study):
    study = Study(**{"kind": "power", "replications": 25} | study)
    return simkit.run(study, output, **{"workers": 1, "progress": False} | (options or {}))


def summary(**study):
    return simkit.table(run(**study), "summary")


@pytest.fixture(scope="module")
def category_rows():
    return to_table(simkit.simulate(category.Design(participants=40), category.Truth(**TWO_GROUPS)))


def on_data(rows, **decision):
    decision = {"contrast": ["young", "old"]} | decision
    return run(paradigm="category", truth=TWO_GROUPS, decision=decision, options={"data": rows})


def test_data_that_give_no_test_are_refused(category_rows):
    with pytest.raises(InputError, match="has Old, Young"):
        on_data(category_rows.assign(group=category_rows.group.str.title()), rule="learner-rate")
    with pytest.raises(InputError, match="needs 3 people"):
        on_data(category_rows[category_rows.participant.str[-3:] < "003"], rule="mann-whitney")


@pytest.mark.parametrize("contrast", [["young", "old"], ["3", "1"]])
def test_the_planned_test_is_the_analysed_test(category_rows, contrast):
    decided = simkit.table(
        on_data(category_rows, rule="mann-whitney", contrast=contrast), "decision"
    )
    rows = simkit.table(simkit.analyze(category_rows, classifiers=["threshold"]), "contrasts")
    planned = rows[rows.planned & rows["first"].isin(contrast) & rows.second.isin(contrast)].iloc[0]
    assert planned.coefficient == "specificity"
    assert (decided.p.item(), decided.estimate.item()) == pytest.approx(
        (planned.p_holm, -planned.effect_size)
    )
    assert (planned.p_holm == planned.p) == (planned.factor == "group")


def test_an_unconverged_fit_of_real_data_is_undecided(small_trials, tmp_path):
    result = run(
        tmp_path,
        {"data": small_trials},
        analysis={"max_draws": 250, "min_ess": 5000},
        decision={"rule": "precision", "width": 0.9},
    )
    assert result.attrs["answer"].startswith("Undecided")
    assert not result.attrs["converged"]
    assert pd.read_csv(tmp_path / "data" / "decision.csv").decision.isna().all()


def test_slopes_without_spread_give_no_test(small_trials):
    flawless = small_trials.assign(correct=small_trials["items"])
    with pytest.raises(InputError, match="same slope"):
        run(decision=SLOPES, options={"data": flawless})


@pytest.mark.parametrize("dry_run", [False, True])
@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda record: None, "returned None"),
        (lambda record: np.nan, "returned nan"),
        (lambda record: 0.73, "returned 0.73"),
        (lambda record: "False", "returned 'False'"),
        (lambda record: np.array([True, False]), "returned 2 values"),
        (lambda record: record.slope_maen > 0, r"test_decisions.py, line \d+: AttributeError"),
    ],
)
def test_an_own_rule_must_say_true_or_false(tmp_path, function, message, dry_run):
    decision = {"function": function, "uses": "slopes"}
    with pytest.raises(InputError, match=message):
        run(tmp_path, {"dry_run": dry_run}, design=TINY, decision=decision, replications=5000)
    assert len(list(tmp_path.glob("chunks/*/*"))) <= 1


NOBODY_LEFT = {"analysis": {"min_trials": 30}, "decision": SLOPES}
FAILING = {
    "power": NOBODY_LEFT | {"design": TINY},
    "plan": NOBODY_LEFT | {"kind": "plan", "replications": 60, "design": {"cycles": 6}},
    "one cell": NOBODY_LEFT
    | {"design": {"participants": 12, "cycles": [6, *range(8, 18)]}, "truth": {"cycles": 17}},
}


@pytest.mark.parametrize("study", FAILING)
def test_replications_that_all_fail_give_no_answer_and_say_why(study):
    result = run(**FAILING[study])
    assert not result.attrs["converged"]
    assert "leave nobody" in result.attrs["answer"]
    assert "fall short" not in result.attrs["answer"]
    assert ("with cycles = 6 gave no result" in result.attrs["answer"]) == (study == "one cell")
    with pytest.raises(InputError, match="leave nobody"):
        run(options={"dry_run": True}, **FAILING[study])


def test_a_power_from_few_decided_replications_gives_its_bounds():
    result = run(
        design={"participants": 6, "cycles": 6},
        analysis={"min_filler_accuracy": 0.8},
        decision=SLOPES,
        replications=100,
    )
    row = simkit.table(result, "summary").iloc[0]
    assert result.attrs["answer"].startswith("Do not rely on this")
    assert f"to {row.power_if_failed_yes:.0%} in all" in result.attrs["answer"]
    assert round(row.power_mcse * (row.replications - row.failed), 6) >= 1


def test_unanimous_replications_still_have_an_error():
    assert metrics.proportion("power", [0, 0, 0, 0, np.nan]) == {"power": 0, "power_mcse": 0.25}
    assert metrics.proportion("power", [0, 0, 0, 1])["power_mcse"] == pytest.approx(0.25)


def test_undecided_replications_do_not_move_a_plan():
    outcomes = {size: np.resize([1.0] * size + [0.0] * 5, 60) for size in (10, 20, 40)}
    whole, gappy = Search(5, 80, 0.8), Search(5, 80, 0.8)
    for size, own in outcomes.items():
        whole.add(size, own)
        gappy.add(size, np.r_[own, [np.nan] * 20])
    assert gappy.quantiles(0.5) == whole.quantiles(0.5)
    assert gappy.undecided_near_answer() == pytest.approx(0.25)


def test_a_plan_names_each_group_and_replays_its_own_sizes(tmp_path):
    study = {
        "kind": "plan",
        "replications": 60,
        "design": {"cycles": 8, "allocation": {"new": 3}},
        "truth": {"groups": {"old": {"learner_share": 0.2}, "new": {"learner_share": 0.9}}},
        "decision": SLOPES | {"contrast": ["new", "old"]},
        "plan": {"participants": [4, 60]},
    }
    result = run(tmp_path, **study)
    n = int(simkit.table(result, "summary").participants.item())
    assert result.attrs["answer"].startswith(
        f"{4 * n} people in all ({n} in old and {3 * n} in new)"
    )
    rows = simkit.table(result, "replications").set_index("replication")
    for number in (3, 47):
        replayed = run(tmp_path, {"replay": number}, **study)
        assert (
            simkit.table(replayed, "replications").data_checksum.item()
            == rows.data_checksum[number]
        )
        assert "equals that of the study" in replayed.attrs["answer"]
    assert (
        "no run of this very study" in run(tmp_path, {"replay": 3}, **study, seed=1).attrs["answer"]
    )


def test_a_pilot_is_not_filled_up_with_built_in_values(small_fit):
    truth = {"pilot": small_fit[1], "model": "gradual"}
    with pytest.raises(InputError, match="needs gain_mean, gain_sd"):
        run(truth=truth, decision=SLOPES)
    nothing = truth | {"gain_per_cycle": 0, "gain_sd": 0}
    assert summary(truth=nothing, decision=SLOPES).power.item() < 0.25


def test_an_analysis_unlike_the_truth_is_named_in_the_answer():
    study = {"kind": "recovery", "design": SMALL, "analysis": {"preset": "paper"}}
    for correlation, named in ((0.12, True), (0, False)):
        result = run(**study, truth={"item_correlation": correlation}, replications=1)
        assert ("its likelihood is binomial" in result.attrs["answer"]) == named


def test_a_short_session_compares_what_has_been_learned_by_its_end():
    slow = {"guessing_trials": 30, "pace_sd": 0.2}
    rows = summary(
        paradigm="category",
        design={"participants_per_group": 50, "trials": [10, 240]},
        truth=slow | TWO_GROUPS,
        decision={"rule": "learner-rate", "contrast": ["young", "old"]},
    )
    assert rows.power[0] == 0
    assert rows.power[1] > 0.7


def test_a_yes_that_fresh_people_belie_is_a_false_one():
    result = run(
        paradigm="category",
        design={"trials": 60},
        analysis={"classifiers": ["logistic"]},
        decision={"rule": "early-detection"},
        replications=40,
    )
    rows, row = simkit.table(result, "replications"), simkit.table(result, "summary").iloc[0]
    yes = rows[rows.decision == 1]
    assert row.true_effect < 0.9
    assert row.false_positive_rate == pytest.approx(
        (yes.true_effect < 0.9).sum() / rows.decision.count()
    )
    assert row.power + row.false_positive_rate == pytest.approx(rows.decision.mean())
    assert row.false_positive_rate > row.power


def test_an_own_rule_cannot_see_the_truth():
    def peeks(record):
        return any(name.startswith("true_") or name == "learners_lost" for name in record)

    decision = {"function": peeks, "uses": "early"}
    analysis = {"classifiers": ["threshold"]}
    assert (
        summary(
            paradigm="category", analysis=analysis, decision=decision, replications=2
        ).power.item()
        == 0
    )


PLAN = {"kind": "plan", "replications": 60}


@pytest.mark.parametrize(
    ("sections", "message"),
    [
        ({"analysis": {"priors": {"no_such": [0, 1]}}}, "Unknown prior 'no_such'"),
        ({"analysis": {"exclude": [3, 7]}}, "cannot list people"),
        ({"design": {"cycles": [[5, 6]]}}, "not a list of lists"),
        ({"design": {"participants": 10**20}}, "participants"),
        (PLAN | {"plan": {"cost": 10}}, "use cost_per_person"),
        (PLAN | {"plan": {"cost": lambda people, design: np.nan}}, "not nan"),
        ({"decision": {"rule": "precision", "width": 1, "quantity": "begun_by_99"}}, "2 to 30"),
        (
            {"paradigm": "category", "truth": TWO_GROUPS | {"learners": "incremental"}}
            | {"decision": {"rule": "learner-rate", "contrast": ["young", "old"]}},
            "learner_share belongs to stages",
        ),
    ],
)
def test_a_study_that_cannot_mean_what_it_says_is_refused(sections, message):
    with pytest.raises(InputError, match=message):
        run(**{"decision": SLOPES} | sections)


@pytest.mark.parametrize("path", [r"C:\Users\pilot", r"pilots\new"])
def test_a_backslash_in_a_path_is_explained(command, path):
    Path("study.toml").write_text(f'kind = "recovery"\n[truth]\npilot = "{path}"')
    status, said = command("run study.toml -o out")
    assert status == 2
    assert "forward slashes" in said


def test_data_with_another_chance_level_are_refused():
    trials = simkit.simulate(hebb.Design(participants=5, cycles=4, chance=0.5))
    with pytest.raises(InputError, match=r"chance level of 0\.5"):
        run(decision={"rule": "precision", "width": 0.5}, options={"data": trials})
