"""Experiments that look at their data again and again."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import simkit
from simkit import InputError, Study
from simkit.hebb import Design, Truth
from simkit.hebb.reading.dataset import to_table
from simkit.hebb.rules import Slopes
from simkit.study import looks
from simkit.study.rules.posterior_rules import BayesFactor

DESIGN = {"cycles": 6, "fillers": 1}
TRUTH = {"model": "gradual", "groups": {"a": {"gain_mean": 0.0}, "b": {"gain_mean": 1.2}}}
STUDY = Study(
    kind="power",
    replications=25,
    design=DESIGN,
    truth=TRUTH,
    analysis={"group": "group"},
    decision={"rule": "slopes", "contrast": ["b", "a"]},
    sequential={"first": 6, "step": 6, "last": 20},
)
SIZES = [20, 40, 60, 80, 100]


def t_tests(mean, count=4000):
    """A table for each look."""
    scores = np.random.default_rng(0).normal(mean, size=(count, SIZES[-1]))
    p = [stats.ttest_1samp(scores[:, :size], 0, axis=1).pvalue for size in SIZES]
    return [
        pd.DataFrame({"replication": range(count), "p": x, "decision": 1.0 * (x < 0.05)}) for x in p
    ]


def slopes_p(rows):
    slopes = (
        rows.groupby(["group", "participant", "repeated"])
        .apply(lambda own: stats.linregress(own.cycle, own.correct).slope)
        .unstack()
    )
    gain = slopes[1] - slopes[0]
    return stats.ttest_ind(gain["a"], gain["b"], equal_var=False).pvalue


def trials(size, number=1):
    """The first so many of each group."""
    design = Design(participants_per_group=20, **DESIGN)
    rows = to_table(simkit.simulate(design, Truth(**TRUTH), replications=[number]))
    return rows[rows.participant.str[-3:].astype(int) <= size].drop(columns="replication")


def test_five_looks_reject_as_armitage_found_and_need_pococks_level():
    each = t_tests(0)
    rate = looks.at_stop(SIZES, each).decision.mean()
    assert abs(rate - 0.142) < 3.5 * np.sqrt(0.142 * 0.858 / 4000)
    safe = looks.safe_setting(Slopes(), each)
    error = (safe["alpha_for_5_percent_upper"] - safe["alpha_for_5_percent_lower"]) / 3.92
    assert 0 < error < 0.002
    assert abs(safe["alpha_for_5_percent"] - 0.0158) < 3.5 * error


def test_the_fixed_design_of_equal_power_is_the_t_tests():
    each = t_tests(0.25)
    final = looks.at_stop(SIZES, each)
    found = looks.equal_fixed_design(SIZES, each, final)
    sizes = np.arange(10, 300)
    power = stats.nct.sf(stats.t.isf(0.025, sizes - 1), sizes - 1, 0.25 * np.sqrt(sizes))
    exact = sizes[(power >= final.decision.mean()).argmax()]
    assert abs(found["fixed_participants"] - exact) < 1 + 3.5 * found["fixed_participants_mcse"]


def test_a_safe_threshold_allows_for_stopping_on_evidence_against():
    logs = np.random.default_rng(0).normal(-0.2, 1, (2000, 5)).cumsum(1)
    each = [pd.DataFrame({"log_bayes_factor": x, "decision": 0.0}) for x in logs.T]
    bar = np.log(looks.safe_setting(BayesFactor(), each)["threshold_for_5_percent"]) + 1e-9
    ends = [next((x for x in run if abs(x) > bar), 0) for run in logs]
    assert np.mean(np.greater(ends, 0)) == pytest.approx(0.05, abs=1 / len(logs))


def test_a_look_without_a_result_is_passed_over():
    each = [
        pd.DataFrame({"replication": [1, 2, 3], "decision": x})
        for x in ([np.nan, 1, 0], [1, np.nan, np.nan])
    ]
    final = looks.at_stop([10, 20], each)
    assert final.participants.tolist() == [20, 10, 20]
    assert final.failed_looks.tolist() == [1, 0, 0]
    np.testing.assert_equal(final.decision.to_numpy(), [1, 1, np.nan])


def test_each_run_ends_at_the_first_look_that_scipy_rejects(tmp_path):
    result = simkit.run(STUDY, tmp_path, workers=1, progress=False)
    rows, summary = (simkit.table(result, name) for name in ("replications", "summary"))
    assert rows.participants.nunique() > 2
    for row in rows.groupby("participants").head(1).itertuples():
        p = {size: slopes_p(trials(size, row.replication)) for size in (6, 12, 18, 20)}
        assert row.participants == next((size for size in p if p[size] < 0.05), 20)
        assert row.p == pytest.approx(p[row.participants], rel=1e-3)
    assert summary.mean_participants.item() == pytest.approx(rows.participants.mean())
    assert (summary.power + summary.against + summary.undecided).item() == pytest.approx(1)
    assert summary.bias.item() == pytest.approx((rows.estimate - rows.true_effect).mean())
    assert simkit.table(result, "looks").ends.sum() == pytest.approx(1)
    prose = (tmp_path / "preregistration.txt").read_text()
    assert "6 people per group (12 in all), and again after every 6 more per group" in prose


def test_real_data_are_told_whether_to_stop():
    number = next(
        n for n in range(1, 50) if slopes_p(trials(6, n)) > 0.05 > slopes_p(trials(12, n))
    )
    early = simkit.run(STUDY, data=trials(11, number))
    assert early.attrs["answer"].startswith("Go on after look 1 of 4")
    late = simkit.run(STUDY, data=trials(19, number).sample(frac=1, random_state=0))
    assert late.attrs["answer"].startswith("Stop at look 2 of 4"), late.attrs["answer"]
    table = simkit.table(late, "decision")
    assert table.stop.tolist() == [False, True]
    assert table.p[1] == pytest.approx(slopes_p(trials(12, number)), rel=1e-3)
    with pytest.raises(InputError, match="no look yet"):
        simkit.run(STUDY, data=trials(5))


def test_category_studies_look_too():
    from simkit.category import Design, Truth
    from simkit.category.reading.dataset import to_table

    truth = {"groups": {"a": {}, "b": {"guessing_trials": 300}}}
    study = Study(
        kind="power",
        paradigm="category",
        replications=4,
        twin=False,
        truth=truth,
        analysis={"derive_label": True},
        decision={"rule": "learner-rate", "contrast": ["a", "b"]},
        sequential={"first": 8, "step": 8, "last": 24},
    )
    result = simkit.run(study, workers=1, progress=False)
    assert "false_positive_rate" not in simkit.table(result, "summary")
    first = simkit.table(result, "replications").iloc[0]
    people = simkit.simulate(Design(participants_per_group=24), Truth(**truth), replications=[1])
    rows = to_table(people)[["participant", "group", "trial", "target", "response"]]
    last = simkit.table(simkit.run(study, data=rows), "decision").iloc[-1]
    assert (last.participants, last.p) == (first.participants, pytest.approx(first.p))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"sequential": {"first": 20, "step": 5, "last": 20}}, "must be below"),
        ({"sequential": {"first": 5, "step": 1, "last": 500}}, "the limit is 50"),
        ({"design": {"participants": 10}}, "takes none"),
        ({"kind": "plan"}, "has no \\[sequential\\]"),
    ],
)
def test_looks_that_cannot_be_made_are_refused(change, message):
    with pytest.raises(InputError, match=message):
        simkit.run(STUDY.replace(**change))
