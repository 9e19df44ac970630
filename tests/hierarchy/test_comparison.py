import json

import numpy as np
import pandas as pd
import pytest

import simkit
from simkit.hebb.reading.dataset import to_table
from simkit.hierarchy.comparison import accounts

EVEN, UNEVEN = np.ones(100) / 100, np.resize([0.4, -0.4], 100)  # two SEs of the second are 8.04


@pytest.mark.parametrize(
    ("elpd", "verdict", "chosen", "plausible"),
    [
        ([0 * EVEN, 20 * EVEN, 23.9 * EVEN], "yes", 2, [0, 1, 1]),
        ([0 * EVEN, 20 * EVEN, 24.1 * EVEN], "yes", 2, [0, 0, 1]),
        ([0 * EVEN, 20 * EVEN, 27.9 * EVEN + UNEVEN], "yes", 2, [0, 1, 1]),
        ([0 * EVEN, 20 * EVEN, 28.1 * EVEN + UNEVEN], "yes", 2, [0, 0, 1]),
        ([2 * EVEN, 1 * EVEN, 0 * EVEN], "yes", 1, [0, 1, 1]),
        ([0 * EVEN, 1 * EVEN, 20 * EVEN], "no", 0, [1, 0, 0]),
        ([0 * EVEN, 1 * EVEN, -9 * EVEN], "undecided", 0, [1, 1, 0]),
        ([0 * EVEN, 3 * EVEN, 1 * EVEN], None, 0, [1, 1, 1]),
        ([0 * EVEN, 5 * EVEN, 2 * EVEN], None, 1, [0, 1, 1]),
    ],
)
def test_the_chosen_and_the_plausible_agree_with_the_verdict(elpd, verdict, chosen, plausible):
    found = accounts(np.array(elpd), np.array([False, True, True]), verdict)
    assert (found[0], found[1].astype(int).tolist()) == (chosen, plausible)


def test_learning_is_claimed_in_the_data_and_not_in_their_sham(small_trials, tmp_path):
    real = simkit.compare(small_trials, tmp_path)
    table = pd.read_csv(tmp_path / "comparison.csv").set_index("model", drop=False)
    assert list(table)[:4] == ["model", "elpd", "chosen", "plausible"]
    assert set(table.model) == {"no-learning", "gradual", "step", "plateau", "mixture"}
    assert table.elpd.is_monotonic_decreasing
    assert table.learns[table.chosen].item()
    assert table.plausible[["plateau", "no-learning"]].tolist() == [True, False]
    assert real.attrs["answer"].startswith("There is evidence of learning")
    assert json.loads((tmp_path / "run.json").read_text())["learning"] == "yes"
    sham = simkit.compare(small_trials, sham=True, models=["no-learning", "plateau"])
    sham = simkit.table(sham, "comparison")
    assert sham.model[sham.chosen].item() == "no-learning"


def test_a_loss_is_not_learning_however_well_it_is_predicted(small_trials):
    filler = small_trials.correct.isel(list=0, drop=True)
    falling = (filler * (1 - small_trials.cycle / 12)).round()
    trials = small_trials.assign(
        correct=small_trials.correct.where(~small_trials.repeated, falling)
    )
    result = simkit.compare(trials, models=["no-learning", "gradual"])
    table = simkit.table(result, "comparison")
    assert table[["model", "chosen"]].values.tolist() == [["gradual", False], ["no-learning", True]]
    assert "Yet gradual predicts better" in result.attrs["answer"]
    only_learning = simkit.compare(trials, models=["gradual", "step"]).attrs["answer"]
    assert only_learning.startswith("There is no evidence")
    assert "no model without learning" in only_learning


def test_each_level_has_its_own_verdict_and_best_model(small_trials, tmp_path):
    real = to_table(small_trials)
    fillers = real.groupby(["participant", "cycle"]).correct.transform("first")
    flat = real.assign(correct=real.correct.where(real.repeated == 0, fillers))
    rows = pd.concat([real.assign(block="a"), flat.assign(block="b")])
    result = simkit.compare(
        rows, tmp_path, by="block", models=["no-learning", "gradual"], workers=1
    )
    order = simkit.table(result, "comparison").model.tolist()
    assert order == ["gradual", "no-learning", "no-learning", "gradual"]
    assert json.loads((tmp_path / "run.json").read_text())["learning"] == {"a": "yes", "b": "no"}
