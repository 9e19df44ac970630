"""One definition of learned; sessions that stop at a criterion; curves that have not settled."""

import itertools

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import simkit
from simkit.category import Design, Truth, contrasts, learned
from simkit.category.pipeline import Pipeline
from simkit.category.reading.dataset import trials_dataset
from simkit.category.settings import AnalyzeSettings

QUICK = {"classifiers": ["logistic"]}


def people(target, response):
    return trials_dataset(target, response, [f"p{number}" for number in range(len(target))])


def with_accuracy(accuracy, count, seed=0):
    rng = np.random.default_rng(seed)
    target = 1.0 * (rng.uniform(size=(count, 240)) < 0.25)
    return people(target, np.where(rng.uniform(size=target.shape) < accuracy, target, 1 - target))


def stopped(trials, right, of, step=1):
    correct = (trials.target == trials.response).values
    ends = [
        next((t for t in range(of, 241, step) if own[t - of : t].sum() >= right), 240)
        for own in correct
    ]
    kept = trials.trial.values <= np.array(ends)[:, None]
    return trials.assign({name: trials[name].where(kept) for name in ("target", "response")})


def test_the_default_label_is_wrong_for_under_a_tenth_of_either_class():
    trials = simkit.simulate(Design(participants=3000), seed=1)
    run = Pipeline(trials, AnalyzeSettings(derive_label=True), 0)
    for truth in (0, 1):
        assert (run.label[run.trials.learner == truth] != truth).mean() < 0.1
    tone = np.random.default_rng(0).integers(4, size=(3000, 240))
    assert Pipeline(people(tone == 0, tone < 2), AnalyzeSettings(), 0).label.mean() < 0.1


def test_the_label_favours_neither_side_of_the_threshold():
    accuracy = np.linspace(0.5, 1, 2000)
    label = Pipeline(with_accuracy(accuracy[:, None], 2000), AnalyzeSettings(), 0).label
    assert label.mean() == pytest.approx((accuracy >= 0.85).mean(), abs=0.07)


def test_states_and_learning_trials_equal_sums_over_paths(monkeypatch):
    states, prior, switch = np.array([[0.5, 0.5], [1, 0.6], [0.9, 0.95]]), np.ones(3) / 3, 0.1
    chances = np.vstack([np.ones(3), states.T, 1 - states.T])
    given = learned.States(states, prior)
    for name, value in {"SWITCH": switch, "MIN_ANSWERS": 1}.items():
        monkeypatch.setattr(learned, name, value)
    events = np.array([4, 3, 4, 0, 2, 1, 2, 2])
    final, entry = np.zeros(3), np.zeros(len(events))
    for path in itertools.product(range(3), repeat=len(events)):
        moves = [(1 - switch) * (a == b) + switch / 3 for a, b in itertools.pairwise(path)]
        weight = np.prod(moves) * chances[events, path].prod()
        final[path[-1]] += weight
        if path[-1] == 2:
            first = max((t + 1 for t, state in enumerate(path) if state != 2), default=0)
            entry[first] += weight / switch / (first + 1) if first else weight * 2 / 3
    np.testing.assert_allclose(learned.final_states(events[None], given)[0], final / final.sum())
    median = 1 + np.searchsorted(entry.cumsum(), entry.sum() / 2)
    assert learned.learning_trials(events[None], np.array([8]), 0.85, given) == median > 1


def test_a_person_is_judged_alike_in_any_company():
    trials = simkit.simulate(Design(), seed=1)
    whole, few = (
        Pipeline(x, AnalyzeSettings(), 0) for x in (trials, trials.isel(participant=slice(4)))
    )
    np.testing.assert_allclose(whole.p_learned(0.85)[:4], few.p_learned(0.85))
    np.testing.assert_array_equal(whole.learning_trials()[:4], few.learning_trials())


def test_where_nobody_learns_no_learners_are_told_apart():
    trials = simkit.simulate(Design(participants=300), Truth(learner_share=0), seed=1)
    result = simkit.analyze(trials, derive_label=True)
    assert simkit.table(result, "participants").learner.mean() < 0.03
    assert "tells learners" not in result.attrs["answer"]


def test_four_categories_give_one_count_of_learners_and_one_comparison(public_data):
    rows, tests = simkit.datasets("feng2021"), []
    for options in ({}, *({"columns": {"response": "answer"}, "target_category": c} for c in "24")):
        result = simkit.analyze(rows, **options, **QUICK)
        found = simkit.table(result, "participants")
        assert (found.learner == 1).equals(found.learning_trial.notna())
        assert f"{found.learner.sum():.0f} of 60 people have learned" in result.attrs["answer"]
        tests.append(simkit.table(result, "contrasts").p_holm.item())
    right = (rows.category == rows.answer).fillna(False).groupby([rows.group, rows.participant])
    groups = (own.to_numpy(float) for _, own in right.mean().groupby(level=0))
    assert tests == pytest.approx([stats.mannwhitneyu(*groups).pvalue] * 3)


@pytest.mark.parametrize(
    ("criterion", "words"),
    [
        ((20, 20), "20 right in a row"),
        ((18, 20), "18 right of the last 20"),
        ((9, 10, 10), "9 right in a block of 10"),
    ],
)
def test_those_who_stop_at_a_criterion_are_learners_and_stay_in_the_curves(criterion, words):
    trials = stopped(simkit.simulate(Design(), seed=1), *criterion).drop_vars("learner")
    result = simkit.analyze(trials, groups=[], **QUICK)
    found = simkit.table(result, "participants")
    assert words in result.attrs["answer"]
    assert (found.learner[found.trials < 240] == 1).all()
    curves = simkit.table(result, "saturation")
    assert (curves.final_level > 0.85).all()
    assert not (curves.block_trial == 1).any()


def test_missing_blocks_give_no_learner_away():
    """Until they learn, at a random trial, learners guess like everyone else."""
    learns = np.where(np.arange(200) < 120, np.random.default_rng(1).integers(20, 200, 200), 999)
    accuracy = np.where(np.arange(240) >= learns[:, None], 1, 0.5)
    trials = stopped(with_accuracy(accuracy, 200), 20, 20)
    for labelled in (trials, trials.assign(learner=("participant", 1.0 * (learns < 999)))):
        early = simkit.table(simkit.analyze(labelled, classifiers=["catboost"]), "early")
        assert (early.lower < 0.6).all()
        assert early.learners.is_monotonic_decreasing


def test_drop_outs_are_no_criterion():
    batch = simkit.simulate(Design(participants=30, dropout=0.5), replications=10)
    assert not any(
        Pipeline(batch.isel(replication=i), AnalyzeSettings(), 0).criterion for i in range(10)
    )


def test_a_label_made_from_the_last_trials_gets_no_verdict_from_them():
    trials = with_accuracy(0.6, 100)
    right, late = trials.target == trials.response, {"trial": slice(200, None)}
    score = sum(right.where(trials.target == k).isel(late).mean("trial") for k in (0, 1))
    trials["learner"] = 1.0 * (score > score.median())
    result = simkit.analyze(trials, classifiers=["threshold"])
    last = simkit.table(result, "early").iloc[-1]
    assert (last.trials, last.in_verdict, last.balanced_accuracy > 0.9) == (240, False, True)
    assert result.attrs["answer"].startswith("Cannot tell")
    for options in ({"label_trials": 0}, {"preset": "paper"}):
        result = simkit.analyze(trials, classifiers=["threshold"], **options)
        assert simkit.table(result, "verdicts").earliest_trial.item() == 240


def saturation(accuracy, **settings):
    return Pipeline(with_accuracy(accuracy, 60), AnalyzeSettings(**settings), 0).saturation()[1]


def test_only_a_curve_that_levels_off_has_a_trial_of_saturation():
    line = np.linspace(0.5, 0.9, 240)
    for accuracy, status in ((line, "still rising"), (0.7, "no clear rise")):
        found = saturation(accuracy)
        assert set(found.status) == {status}
        assert found[["block_trial", "cumulative_trial"]].isna().all(axis=None)
    assert saturation(line, preset="paper").cumulative_trial.notna().all()
    found = saturation(np.minimum(np.linspace(0.5, 1.7, 240), 0.9))  # within 0.05 from trial 71
    assert set(found.status) == {"saturated"}
    assert ((found.lower <= 71) & (found.upper >= 71) & (found.upper < 200)).all()


def test_small_groups_are_tested_by_permutation():
    assert contrasts.mann_whitney(np.zeros(3), np.ones(3))[2] == pytest.approx(0.1)
    rng = np.random.default_rng(0)
    for sizes in ((3, 9), (6, 5), (7, 7)):
        a, b = (rng.integers(4, size=n) + shift for shift, n in enumerate(sizes))
        exact = stats.mannwhitneyu(a, b, method=stats.PermutationMethod(n_resamples=np.inf))
        assert contrasts.mann_whitney(a, b)[2] == pytest.approx(exact.pvalue)


def test_the_methods_name_only_what_was_run(tmp_path):
    simkit.analyze(with_accuracy(np.linspace(0.5, 1, 30)[:, None], 30), tmp_path, **QUICK)
    methods = (tmp_path / "report.html").read_text().split("Methods</h2>")[1].split("<figure")[0]
    assert "by logistic" in methods
    assert not any(word in methods for word in ("CatBoost", "Mann-Whitney", "learner column"))
    assert pd.read_csv(tmp_path / "early.csv").trials.max() == 200
