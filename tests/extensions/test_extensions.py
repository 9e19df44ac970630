"""One file outside the package adds a paradigm, and another a likelihood."""

import shutil
from pathlib import Path

import pandas as pd
import pytest
from scipy import stats

import simkit

STUDY = """
kind = "power"
replications = 6
{top}
[design]
{design}
[truth]
{truth}
[truth.groups.low]
{quantity} = 0.0
[truth.groups.high]
{quantity} = {high}
[analysis]
{analysis}
[decision]
rule = "interval"
quantity = "{quantity}"
contrast = ["high", "low"]
"""


@pytest.fixture(autouse=True)
def own_files(tmp_path):
    for name in ("pairs.py", "blanks.py"):
        shutil.copy(Path(__file__).with_name(name), tmp_path)


def check_recovered(truth):
    found = pd.read_csv("fit/population.csv", index_col="parameter")
    for name, value in truth.items():
        assert abs(found.loc[name, "mean"] - value) < 4 * found.loc[name, "sd"] < value


def check_power(command, **study):
    """The effect is over six of its standard errors, so every replication must find it."""
    Path("power.toml").write_text(STUDY.format(**study))
    status, said = command("run power.toml -o power --workers 2")
    assert status == 0, said
    (row,) = pd.read_csv("power/summary.csv").itertuples()
    assert row.power == 1
    assert 6 * row.false_positive_rate <= stats.binom.isf(1e-3, 6, 0.05)


@pytest.mark.slow
def test_a_paradigm_of_ones_own(command):
    assert command("simulate pairs:PAIRS --participants 40 --truth speed_mean=0.7 -o x.csv")[0] == 0
    assert pd.read_csv("x.csv").shape == (40 * 5, 4)
    status, said = command("fit x.csv --paradigm pairs:PAIRS -o fit")
    assert status == 0, said
    check_recovered({"speed_mean": 0.7})
    page = Path("fit/report.html").read_text("utf-8")
    assert "Paired associates" in page
    assert "Hebb" not in page
    check_power(
        command,
        top='paradigm = "pairs:PAIRS"',
        design="participants_per_group = 20",
        truth="",
        analysis="",
        quantity="speed_mean",
        high=0.7,
    )


@pytest.mark.slow
def test_a_likelihood_of_ones_own(command):
    design = "--participants 40 --cycles 10 --fillers 2"
    truth = "--truth model=gradual --truth likelihood=blanks:BLANKS --truth blank_rate=0.2"
    assert command(f"simulate hebb {design} {truth} -o x.csv")[0] == 0
    status, said = command("fit x.csv --model gradual --likelihood blanks:BLANKS -o fit")
    assert status == 0, said
    check_recovered({"blank_rate": 0.2, "gain_mean": 1.5})
    assert "The likelihood was blanks:BLANKS" in Path("fit/report.html").read_text("utf-8")

    again = simkit.simulate(simkit.hebb.Design(participants=500), simkit.hebb.Truth(pilot="fit"))
    assert 0.15 < (again.correct == 0).mean() < 0.27
    check_power(
        command,
        top="",
        design="participants_per_group = 20\ncycles = 10\nfillers = 2",
        truth='likelihood = "blanks:BLANKS"',
        analysis='model = "gradual"\nlikelihood = "blanks:BLANKS"',
        quantity="gain_mean",
        high=3.0,
    )


@pytest.mark.parametrize(
    ("right", "wrong", "message"),
    [
        ('name = "blanks"', "", "needs a name"),
        ("Beta(1, 9)", "(1, 9)", "must be a Parameter"),
        ("Beta(1, 9)", "Beta(0, 9)", "two positive shapes"),
        ("recalled), recalled)", "recalled), recalled).sum()", "not their sum"),
        ("rng.binomial(items, accuracy)", "items * accuracy", "a whole number for each trial"),
    ],
)
def test_a_faulty_likelihood_is_refused(command, right, wrong, message):
    Path("blanks.py").write_text(Path("blanks.py").read_text().replace(right, wrong))
    simulate = "simulate hebb --participants 4 --cycles 5 --truth likelihood=blanks:BLANKS -o x.csv"
    status, said = command(simulate)
    if status == 0:
        status, said = command("fit x.csv --model no-learning --likelihood blanks:BLANKS -o fit")
    assert status == 2
    assert message in said
