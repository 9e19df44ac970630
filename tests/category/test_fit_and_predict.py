"""One fit and one analysis, and what they predict for new people."""

import catboost
import numpy as np
import pandas as pd
import pytest
from scipy import stats

import simkit
from simkit import InputError, Study
from simkit.category import Design, Truth
from simkit.category.prediction.replay import as_replayed, stopping_tables
from simkit.category.reading.dataset import to_table

SMALL = Design(participants=48, trials=80)  # as in other tests, to share compiled code
ABRUPT = Truth(model="step", improver_share=0.6, plateau_accuracy=0.97, plateau_sd=0.2)


@pytest.fixture(scope="module")
def trials():
    return simkit.simulate(SMALL, ABRUPT, seed=1)


@pytest.fixture(scope="module")
def fitted(trials, tmp_path_factory):
    folder = tmp_path_factory.mktemp("fit")
    simkit.fit(to_table(trials), folder)
    return folder


@pytest.fixture(scope="module")
def analysed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("analysis")
    simkit.analyze(simkit.simulate(Design(), seed=1), folder, classifiers=["catboost"])
    return folder


def test_it_finds_who_improves_and_when(fitted, trials):
    people, improves = pd.read_csv(fitted / "participants.csv"), trials.true_learner.values
    assert list(people)[:4] == ["participant", "p_improves", "p_learner", "learning_trial"]
    assert ((people.p_improves > 0.5) == improves).mean() > 0.9
    true = np.ceil(trials.true_learning_trial.values)
    covered = (people.learning_trial_lower <= true) & (true <= people.learning_trial_upper)
    misses = int((~covered[improves]).sum())
    assert stats.binomtest(misses, improves.sum(), 0.05, alternative="greater").pvalue > 1e-3
    assert simkit.load(fitted / "fit.nc").attrs["learning"] == "yes"


def test_a_preferred_or_drifting_button_is_not_learning():
    truth = Truth(model="no-learning", start_mean=-9, preference_mean=0.5, drift_mean=1.5)
    trials = simkit.simulate(SMALL, truth, seed=1)
    right = (trials.target == trials.response).mean("participant")
    assert right[-20:].mean() > right[:5].mean() + 0.05
    assert simkit.fit(trials).attrs["learning"] == "no"


def test_a_fit_is_a_pilot_for_a_study(fitted):
    study = Study(
        kind="recovery",
        paradigm="category",
        replications=1,
        design={"participants": 40},
        truth={"pilot": str(fitted)},
    )
    found = simkit.table(simkit.run(study, workers=1), "estimates").set_index("parameter")
    pilot = pd.read_csv(fitted / "natural.csv", index_col=0).loc["learning_trial"]
    own = found.loc["learning_trial"]
    assert abs(own.true - pilot["mean"]) < 4 * pilot.sd
    assert abs(own.true - own["mean"]) < 4 * own.sd


def predicted(source, trials, upto):
    result = simkit.predict(source, trials.sel(trial=slice(upto)))
    return simkit.table(result, "predictions").p_learner.to_numpy()


def check_calibrated(p, learner, sample):
    """The sample's own share of learners is uncertain too."""
    for own in (p < 0.5, p >= 0.5):
        error = np.sqrt(
            p[own].mean() * (1 - p[own].mean()) / own.mean() * (1 / sample + 1 / len(p))
        )
        assert abs((p - learner)[own].mean()) < 3 * error
    assert ((p - learner) ** 2).mean() < 0.7 * learner.var()


def test_a_fit_predicts_new_people(fitted):
    new = simkit.simulate(SMALL.replace(participants=1000), ABRUPT, seed=2)
    check_calibrated(predicted(fitted, new, 50), new.true_learner.values, 48)


@pytest.mark.slow
def test_a_fit_predicts_from_a_persons_group_and_covariate():
    truth = ABRUPT.replace(
        groups={"few": {"improver_share": 0.15}, "most": {"improver_share": 0.95}},
        covariates={"span": {"halfway": -0.9}},
    )
    design = Design(participants_per_group=24, trials=80)
    fit = simkit.fit(
        to_table(simkit.simulate(design, truth, seed=1)), group="group", covariate="span"
    )
    new = simkit.simulate(design.replace(participants_per_group=40), truth, seed=2)
    rows = to_table(new)
    first = simkit.table(simkit.predict(fit, rows[rows.trial == 1]), "predictions")
    by_group = first.p_learner.groupby(new.group.values).mean()
    assert by_group["few"] < 0.4 < 0.6 < by_group["most"]
    # Someone who still guesses is less likely to learn if their span says that they should have.
    guessing = rows[(rows.participant == "most-001") & (rows.trial <= 40)].assign(response=0)
    low, high = (
        simkit.table(
            simkit.predict(fit, guessing.assign(span=span)), "predictions"
        ).p_learner.item()
        for span in (-2, 2)
    )
    assert high < low
    with pytest.raises(InputError, match="span"):
        simkit.predict(fit, rows.drop(columns="span"))


def test_an_analysis_predicts_new_people_alike_in_any_company(analysed):
    new = simkit.simulate(Design(participants=1000), seed=2)
    p = predicted(analysed, new, 160)
    check_calibrated(p, new.learner.values, 76)
    assert predicted(analysed, new.isel(participant=[7]), 199) == pytest.approx(p[7])


def test_the_command_and_the_stored_classifier(analysed, command):
    assert command("simulate category --participants 3 --trials 20 -o new.csv")[0] == 0
    status, said = command(f"predict {analysed} new.csv -o out")
    assert status == 0
    assert "3 people have not reached the first cut" in said
    assert list(pd.read_csv("out/predictions.csv")) == ["participant", "trials", "p_learner"]
    detector = simkit.load(analysed / "analysis.nc")["detector"]
    blob = detector["cbm"].values[: detector["size"].values[0]].tobytes()
    assert catboost.CatBoost().load_model(blob=blob).tree_count_ == 60


def test_what_stopping_would_do():
    p = np.array([[0.1, 0.9], [0.6, 0.1], [0.6, 0.6], [np.nan, 0.1]])
    people = pd.DataFrame({"learner": [1, 0, 1, 0], "learning_trial": 70}, list("abcd"))
    replayed = as_replayed(p, np.array([40, 80]), people, np.array([100, 100, 100, 80]))
    rows, wrongly = stopping_tables(replayed, 0.25)
    row = rows.set_index("stop_below").loc[0.25]
    assert (row.stopped, row.learners_stopped, row.trials_saved) == (2, 1, 80 / 380)
    assert wrongly.to_numpy().tolist() == [["a", 40, 70]]


OTHER_TASKS = {
    "their categories are A, B and C": lambda: simkit.simulate(
        Design(participants=2, trials=60, categories=3), Truth(model="step")
    ),
    "a session has 200 trials": lambda: simkit.simulate(Design(participants=2, trials=200)),
    "'target' is the right answer on 75%": lambda: to_table(simkit.simulate(SMALL)).eval(
        "target = 1 - target"
    ),
    "Hebb repetition learning": lambda: simkit.simulate(simkit.hebb.Design(participants=2)),
}


@pytest.mark.parametrize("difference", OTHER_TASKS)
def test_another_task_is_refused(fitted, difference):
    with pytest.raises(InputError, match=f"another task: {difference}"):
        simkit.predict(fitted, OTHER_TASKS[difference]())
