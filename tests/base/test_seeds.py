"""A seed gives the same data after any move of code. Never update these values to pass."""

import dataclasses
import zlib

import jax
import numpy as np
import pytest

import simkit
from simkit import category, hebb
from simkit.hebb import models


def checksum(values):
    return zlib.crc32(np.nan_to_num(values.values, nan=-1).astype("<i4").tobytes())


def hebb_trials(model, **truth):
    design = hebb.Design(participants=6, cycles=5, missing=0.1, dropout=0.3)
    return simkit.simulate(design, hebb.Truth(model=model, **truth), seed=7)


def category_trials(learners):
    design = category.Design(participants=8, trials=60, missing=0.1, dropout=0.3)
    return simkit.simulate(design, category.Truth(learners=learners), seed=7)


NO_LEAD_OR_BEND = {"lead_sd": 0, "bend_sd": 0}


@pytest.mark.parametrize(
    ("model", "truth", "pinned"),
    [
        ("plateau", {}, 1711298959),
        ("mixture", {}, 1291566586),
        ("gradual", NO_LEAD_OR_BEND, 1842171662),
        ("no-learning", NO_LEAD_OR_BEND, 1302907391),
    ],
)
def test_hebb_scores(model, truth, pinned):
    assert checksum(hebb_trials(model, **truth).correct) == pinned


def test_hebb_people():
    np.testing.assert_allclose(
        hebb_trials("mixture").true_baseline[:3], [1.255521, 1.963551, -0.182673], atol=1e-6
    )


@pytest.mark.parametrize("x64", [False, True])
@pytest.mark.parametrize(
    ("learners", "pinned"),
    [("stages", 3989042250), ("hypothesis-testing", 171385646), ("incremental", 859600076)],
)
def test_category_responses(learners, pinned, x64):
    with jax.enable_x64(x64):
        assert checksum(category_trials(learners).response) == pinned


def test_a_study_with_groups_and_truths_from_the_priors():
    study = simkit.Study(
        kind="calibration",
        seed=7,
        design={"participants": 6, "cycles": 10, "fillers": 2, "items": 8},
        truth={"groups": {"a": {}, "b": {}}},
        analysis={"model": "mixture", "likelihood": "binomial", "max_draws": 250},
    )
    replayed = simkit.table(simkit.run(study, replay=3), "replications")
    assert replayed.data_checksum.item() == 1557909922


def test_where_a_model_lives_and_its_hints_change_no_score():
    moved = dataclasses.replace(
        models.MIXTURE, curve=lambda *given: models.MIXTURE.curve(*given), blocks=(), ridge=None
    )
    assert hebb_trials(moved).correct.equals(hebb_trials("mixture").correct)
