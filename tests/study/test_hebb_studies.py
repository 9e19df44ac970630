import numpy as np
import pandas as pd
import pytest

import simkit
from simkit import InputError, Study
from simkit.study import scoring
from tests.support import prepared

SMALL = {"participants": 24, "cycles": 10, "fillers": 2, "items": 8}


def run(kind, folder, **sections):
    sections = {
        "design": SMALL,
        "replications": 4,
    } | sections
    return simkit.run(Study(kind=kind, **sections), folder, workers=1, progress=False)


def test_recovery_figures_follow_from_the_estimates(tmp_path):
    result = run("recovery", tmp_path, truth={"learner_share": [0.5, 0.9], "item_correlation": 0})
    summary = pd.read_csv(tmp_path / "summary.csv").set_index(["learner_share", "parameter"])
    assert {"bias", "rmse", "coverage", "bias_mcse", "rmse_mcse", "coverage_mcse"} <= set(summary)
    assert list(pd.read_csv(tmp_path / "replications.csv"))[:5] == [
        "learner_share",
        "replication",
        "converged",
        "min_ess",
        "max_rhat",
    ]
    records = result["records/2"].to_dataset()
    draws = records.draws.sel(parameter="learner_share").squeeze()[records.converged]
    error = draws.mean("draw").values - 0.9
    found = summary.loc[0.9, "learner_share"]
    assert [found.bias, found.rmse] == pytest.approx(
        [error.mean(), np.sqrt((error**2).mean())], abs=1e-4
    )
    measures = (
        simkit.table(result, "individuals").query("learner_share == 0.5").set_index("measure").value
    )
    assert min(measures.sensitivity, measures.specificity, measures.correlation_baseline) > 0.6


@pytest.mark.slow
def test_calibration_passes_for_a_right_model_and_fails_for_a_wrong_one(tmp_path):
    analysis = {"model": "no-learning", "likelihood": "binomial"}
    result = run(
        "calibration",
        tmp_path,
        analysis=analysis,
        replications=60,
        truth={"item_correlation": [0, 0.4]},
    )
    passed = simkit.table(result, "summary").set_index(["item_correlation", "parameter"]).passed
    assert passed[0].all()
    assert "log_likelihood" in passed[0]
    assert not passed[0.4]["trend_sd"]


@pytest.mark.slow
def test_model_recovery_gives_a_confusion_matrix(tmp_path):
    analysis = {"models": ["no-learning", "gradual"]}
    result = run(
        "model-recovery",
        tmp_path,
        analysis=analysis,
        replications=2,
        truth={"item_correlation": 0, "gain_mean": 2},
    )
    matrix = simkit.table(result, "summary").pivot(
        index="generating", columns="chosen", values="share"
    )
    np.testing.assert_array_equal(matrix, np.eye(2))


def test_the_onset_cannot_be_learned_where_nobody_learns(tmp_path):
    result = run(
        "identifiability",
        tmp_path,
        replications=3,
        truth={"learner_share": [0, 1], "item_correlation": 0},
    )
    learnable = simkit.table(result, "summary").set_index(["parameter", "learner_share"]).learnable
    assert learnable["onset_mean"].tolist() == [False, True]
    assert learnable["baseline_mean"].all()
    tradeoffs = simkit.table(result, "tradeoffs").set_index(["parameter", "other"]).correlation
    assert (tradeoffs.sort_index()["baseline_mean", "trend_mean"] < 0).all()


def test_a_short_design_is_scored_against_what_it_can_show(tmp_path):
    study = Study(
        kind="recovery", design={"cycles": 10, "participants": 10_000}, truth={"cycles": 30}
    )
    job = prepared(study, tmp_path).jobs[0]
    true, onsets = scoring.true(job, [1]), job.simulate([1]).true_onset_cycle.values[0]
    visible = onsets[onsets <= 9]
    assert true["learner_share"].item() == pytest.approx(len(visible) / 10_000, abs=4 * 0.5 / 100)
    assert (visible < true["onset_cycle"].item()).mean() == pytest.approx(
        0.5, abs=4 * 0.5 / np.sqrt(len(visible))
    )
    assert np.isnan(true["onset_mean"]).all()


@pytest.mark.parametrize(
    ("sections", "message"),
    [
        ({"design": {"participant": 3}}, "Did you mean 'participants'"),
        ({"design": {"cycles": [10, 20]}}, "truth needs `cycles`"),
        ({"design": {"cycles": []}}, "is empty"),
        ({"analysis": {"priors": {"onset_sd": [1, -1]}}}, "one positive scale"),
        ({"decision": {"rule": "interval"}}, r"no \[decision\]"),
        ({"replication": 5}, "Did you mean 'replications'"),
    ],
)
def test_bad_studies_are_refused_before_any_work(tmp_path, sections, message):
    with pytest.raises(InputError, match=message):
        simkit.run(Study(kind="recovery", **sections), tmp_path / "out")
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("kind", ["recovery", "calibration", "identifiability"])
def test_a_study_in_which_no_fit_converges_still_reports(tmp_path, kind):
    analysis = {"max_draws": 250}
    result = run(kind, tmp_path, analysis=analysis, replications=1, truth={"baseline_mean": 3})
    assert not result.attrs["converged"]
    assert (pd.read_csv(tmp_path / "summary.csv").failed == 1).all()
    assert "none was redrawn" in (tmp_path / "report.html").read_text()
