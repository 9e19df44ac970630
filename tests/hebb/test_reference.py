"""Fits against long NumPyro runs. Run with -s to see the figures."""

from pathlib import Path

import pandas as pd
import pytest

import simkit
from simkit.hebb.reading.options import HebbReading
from simkit.hebb.reading.table import read

REFERENCE = Path(__file__).parents[1] / "reference"


def fit_alone(source, reading=None, **settings):
    """As a batch of one, which spares the second fit that a verdict would take."""
    trials = read(source, HebbReading(**reading or {}))[""]
    return simkit.fit(trials.expand_dims(replication=[1]), progress=False, **settings)


def check_population(result, name):
    ours = simkit.table(result, "population").set_index("parameter")
    theirs = pd.read_csv(REFERENCE / f"{name}_population.csv", index_col=0)
    assert result.attrs["converged"]
    assert list(ours.index) == list(theirs.index)
    shift, width = (
        ((ours["mean"] - theirs["mean"]) / theirs.sd).abs(),
        (ours.sd / theirs.sd - 1).abs(),
    )
    print(f"\n{name}: means within {shift.max():.3f} SD, SDs within {width.max():.1%}")
    assert shift.max() < 0.25
    assert width.max() < 0.25


@pytest.mark.parametrize("likelihood", ["binomial", "beta-binomial"])
@pytest.mark.slow
def test_simulated_reference(likelihood):
    result = fit_alone(
        REFERENCE / f"{likelihood}_trials.csv", preset="paper", likelihood=likelihood
    )
    check_population(result, likelihood)
    ours = simkit.table(result, "participants").set_index("participant").p_learner
    theirs = pd.read_csv(REFERENCE / f"{likelihood}_participants.csv", index_col=0).p_learner
    gap = (ours - theirs).abs().mean(skipna=False)
    print(f"p_learner differs by {gap:.4f}")
    assert gap <= 0.02


@pytest.mark.slow
def test_page2006_silent(public_data):
    trials, reading = simkit.datasets("page2006"), {"where": {"condition": "silent"}}
    result = fit_alone(trials, reading, model="mixture", likelihood="beta-binomial")
    check_population(result, "page2006-silent")


def test_the_default_model():
    check_population(simkit.fit(REFERENCE / "plateau_trials.csv"), "plateau")
