import numpy as np
import pandas as pd

import simkit
from simkit.hebb.reading.table import to_table
from simkit.hierarchy.comparison import choose


def test_the_simplest_model_within_the_margin_is_chosen():
    even, uneven = np.ones(100) / 100, np.resize([0.4, -0.4], 100)
    assert choose(np.array([0 * even, 3.9 * even])) == 0
    assert choose(np.array([0 * even, 4.1 * even])) == 1
    assert choose(np.array([0 * even, 7.9 * even + uneven])) == 0  # two standard errors are 8.04
    assert choose(np.array([0 * even, 8.1 * even + uneven])) == 1
    assert choose(np.array([0 * even, 18 * even, 20 * even])) == 1


def test_learning_is_claimed_in_the_data_and_not_in_their_sham(small_trials, tmp_path):
    real = simkit.compare(small_trials, tmp_path, likelihood="binomial")
    table = pd.read_csv(tmp_path / "comparison.csv")
    assert list(table)[:3] == ["model", "elpd", "chosen"]
    assert set(table.model) == {"no-learning", "gradual", "onset", "mixture"}
    assert table.elpd.is_monotonic_decreasing
    assert table.model[table.chosen].item() in ("onset", "mixture")
    assert real.attrs["answer"].startswith("There is evidence of learning")
    sham = simkit.table(
        simkit.compare(small_trials, likelihood="binomial", sham=True), "comparison"
    )
    assert sham.model[sham.chosen].item() == "no-learning"


def test_each_level_lists_its_own_best_model_first(small_trials):
    real = to_table(small_trials)
    fillers = real.groupby(["participant", "cycle"]).correct.transform("first")
    flat = real.assign(correct=real.correct.where(real.repeated == 0, fillers))
    rows = pd.concat([real.assign(block="a"), flat.assign(block="b")])
    result = simkit.compare(
        rows, by="block", models=["no-learning", "gradual"], likelihood="binomial", workers=1
    )
    order = simkit.table(result, "comparison").model.tolist()
    assert order == ["gradual", "no-learning", "no-learning", "gradual"]
