import itertools
import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import simkit
from simkit.category import Design, Truth, hidden_markov
from simkit.category.binomial_mixture import binomial_states
from simkit.category.performance import by_trial
from simkit.category.pipeline import Pipeline
from simkit.category.reading.dataset import to_table
from simkit.category.settings import AnalyzeSettings


@pytest.fixture(scope="module")
def trials():
    return simkit.simulate(Design(), seed=1)


@pytest.fixture(scope="module")
def analysed(trials, tmp_path_factory):
    folder = tmp_path_factory.mktemp("analysis")
    return simkit.analyze(to_table(trials), folder), folder


def test_writes_the_promised_files(analysed):
    folder = analysed[1]
    tables = {
        name: pd.read_csv(folder / f"{name}.csv")
        for name in ("blocks", "states", "bic", "contrasts", "cumulative", "early", "importance")
    }
    assert list(tables["blocks"])[:6] == [
        "participant",
        "block",
        "sensitivity",
        "specificity",
        "sensitivity_state",
        "specificity_state",
    ]
    assert list(tables["early"])[:5] == [
        "classifier",
        "trials",
        "balanced_accuracy",
        "lower",
        "upper",
    ]
    assert [
        len(tables[name]) for name in ("blocks", "bic", "contrasts", "cumulative", "early")
    ] == [76 * 24, 20, 2 * 7 * 4, 8 * 240, 18]
    assert set(tables["blocks"].query("sensitivity == 1").sensitivity_state) == {"high"}
    ranked = tables["importance"].query("trials == 80")
    assert set(ranked.feature) == {
        "sens_1_to_40",
        "spec_1_to_40",
        "sens_41_to_80",
        "spec_41_to_80",
        "configuration",
        "button",
    }
    assert ranked.importance.sum() == pytest.approx(100, abs=0.01)


def test_a_contrast_is_scipys_test_on_the_shares_of_high_blocks(analysed, trials):
    blocks = simkit.table(analysed[0], "blocks").query("block > 16")
    share = (blocks.sensitivity_state == "high").groupby(blocks.participant).mean().to_numpy()
    expected = stats.mannwhitneyu(share[trials.button == "left"], share[trials.button == "right"])
    row = simkit.table(analysed[0], "contrasts").query(
        "factor == 'button' and coefficient == 'sensitivity' and period == 'last third'"
    )
    assert (row.u.item(), row.p.item()) == pytest.approx(tuple(expected))


def test_results_do_not_change_with_row_order(analysed, trials):
    shuffled = simkit.analyze(to_table(trials).sample(frac=1, random_state=0))
    assert shuffled.equals(analysed[0])


def test_it_finds_when_people_learned(analysed, trials):
    error = (
        simkit.table(analysed[0], "participants").learning_trial - trials.true_learning_trial.values
    )
    assert error.abs().median() < 10


def test_late_trials_give_the_label_and_stay_out_of_the_features(trials):
    unlabelled = trials.drop_vars("learner")
    before = Pipeline(unlabelled, AnalyzeSettings(), 0).labelled
    after = Pipeline(
        unlabelled.assign(response=trials.response.where(trials.trial <= 200, 0)),
        AnalyzeSettings(),
        0,
    ).labelled
    np.testing.assert_array_equal(before.features.scores, after.features.scores)
    assert before.cuts[-1] == 200
    assert not after.label.any()
    assert (before.label == trials.learner).mean() > 0.7


def test_a_stage_that_five_people_cannot_carry_is_skipped(tmp_path):
    few = simkit.simulate(Design(participants=5, trials=95), seed=1).drop_vars("learner")
    result = simkit.analyze(few, tmp_path, block_size=8)
    assert set(json.loads(result.attrs["skipped"])) == {"contrasts", "early detection"}
    assert "5 people in each class" in result.attrs["answer"]
    assert pd.read_csv(tmp_path / "early.csv").empty
    assert pd.read_csv(tmp_path / "blocks.csv").block.max() == 12


def test_flawless_people_have_no_states(trials, tmp_path):
    result = simkit.analyze(trials.assign(response=trials.target), tmp_path)
    assert "states" in json.loads(result.attrs["skipped"])
    assert (simkit.table(result, "early").balanced_accuracy < 0.9).all()


def test_a_batch_is_analysed_whole(tmp_path):
    batch = simkit.simulate(Design(), Truth(), replications=2)
    result = simkit.analyze(batch, tmp_path, classifiers=["threshold"], workers=1)
    assert simkit.table(result, "early").replication.tolist() == [1] * 6 + [2] * 6


def test_the_forward_algorithm_equals_a_sum_over_paths():
    rng = np.random.default_rng(0)
    model = hidden_markov.Markov(
        rng.dirichlet(np.ones(3)), rng.dirichlet(np.ones(3), 3), rng.uniform(0.2, 0.9, (3, 2))
    )
    events = [0, 3, None, 1, 2]
    outcomes = np.array([[[float(event == k)] for k in range(4)] for event in events])
    chances, total = np.hstack([model.rates, 1 - model.rates]), 0
    for path in itertools.product(range(3), repeat=len(events)):
        moves = [model.transition[a, b] for a, b in itertools.pairwise(path)]
        seen = [
            chances[state, event]
            for state, event in zip(path, events, strict=True)
            if event is not None
        ]
        total += model.initial[path[0]] * np.prod(moves) * np.prod(seen)
    found = hidden_markov.log_likelihood(model, hidden_markov.log_emissions(model.rates, outcomes))
    assert found == pytest.approx(np.log(total), rel=1e-5)


def test_the_binomial_mixture_recovers_its_components():
    rng = np.random.default_rng(0)
    rate = rng.choice([0.3, 0.65, 0.97], (100, 100), p=[0.2, 0.3, 0.5])
    _, table = binomial_states(rng.binomial(40, rate), np.full(rate.shape, 40), 3)
    np.testing.assert_allclose(table["mean"], [0.3, 0.65, 0.97], atol=4 * 0.5 / np.sqrt(40 * 2000))
    np.testing.assert_allclose(table.weight, [0.2, 0.3, 0.5], atol=4 * 0.5 / 100)


@pytest.mark.slow
def test_a_benchmark_scores_every_method(tmp_path):
    study = simkit.Study(
        kind="benchmark",
        paradigm="category",
        replications=2,
        design={"participants": 48, "trials": 80},
        truth={"learners": "stages", "trials": 80},
    )
    summary = (
        simkit.table(simkit.run(study, tmp_path, workers=1), "summary")
        .set_index(["measure", "method"])
        .value
    )
    assert summary["state_agreement"]["hmm"] > summary["state_agreement"]["gmm"] > 0.5
    assert summary["state_agreement"]["fit"] > 0.5
    assert len(summary["fresh_balanced_accuracy"]) == 4
    assert (summary["fresh_balanced_accuracy"] > 0.75).all()
    assert (summary["shuffled_balanced_accuracy"] < 0.7).all()


def test_the_markov_model_is_the_same_however_the_sample_is_split(trials, monkeypatch):
    tally = by_trial(trials, "error")
    (whole,) = hidden_markov.fit([tally])
    monkeypatch.setattr(hidden_markov, "PEOPLE_AT_ONCE", 16)
    (in_parts,) = hidden_markov.fit([tally])
    np.testing.assert_allclose(in_parts.occupancy, whole.occupancy, atol=1e-3)  # float32
