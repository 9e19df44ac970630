"""The models of category learning, against a plain transcription of their equations."""

import jax
import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import expit, softmax

import simkit
from simkit import InputError, Study, paradigms
from simkit.category import Design, Truth
from simkit.category.fitting.task import CategoryTask
from simkit.category.fitting.worlds import WORLDS
from simkit.category.model_settings import COMPARED, FitSettings
from simkit.category.reading.dataset import scored, to_table
from simkit.experiment.layout import Layout
from simkit.hierarchy import problem
from simkit.hierarchy.likelihoods import BINOMIAL
from simkit.hierarchy.structure import Structure
from simkit.inference.sampled_model import Position, log_likelihood
from tests.support import prepared

TRIALS = 43


def chances(name, person, improves, trial, target, frequencies):
    """Of each response, on one trial."""
    time, elapsed = (TRIALS - 1) * expit(person.get("halfway", 0)), trial - 1

    def step(at):
        return np.clip(elapsed - at + 0.5, 0, 1) if elapsed else 0

    if name == "plateau":
        progress = elapsed and 1 / (1 + (time / elapsed) ** (1 + np.exp(-person["slowness"])))
    elif name == "stages":
        middle = expit(person["middle"])
        progress = middle * step(time * expit(person["first"])) + (1 - middle) * step(time)
    else:
        progress = {"no-learning": 0, "step": step(time), "gradual": 1 - 0.5 ** (elapsed / time)}[
            name
        ]
    first = expit(person["start"])
    last = 0.25 + 0.75 * max(expit(person.get("plateau", 0)), first)
    known = first + improves * progress * (last - first)
    own = [x for k, x in person.items() if k.startswith("preference")]
    own, x = np.array([0, *own] if len(own) == 1 else own), elapsed / (TRIALS - 1)
    drifted, g = softmax(own + person["drift"] * np.log(frequencies)), 5 * x / (1 + 4 * x)
    guess = (1 - g) * softmax(own) + g * drifted
    return known * (np.arange(len(own)) == target) + (1 - known) * guess


def people_of(trials, model):
    for index in range(trials.sizes["participant"]):
        own = trials.isel(participant=index)
        effects = {x.name: np.nan_to_num(own[f"true_{x.name}"].item()) for x in model.all_effects}
        yield own, effects, own.true_learner.item()


@pytest.mark.parametrize(("name", "count"), [*((x, 2) for x in COMPARED), ("plateau", 4)])
def test_the_likelihood_equals_its_equations(name, count):
    design = Design(participants=6, trials=TRIALS, categories=count, missing=0.1)
    truth = Truth(model=name, world="timeouts", start_mean=-1, drift_mean=1)
    trials, task = scored(simkit.simulate(design, truth, seed=1)), CategoryTask(count)
    model, scale = task.find(name), task.scale(trials, FitSettings())
    structure = Structure(model, Layout())
    sampled, data = problem.build(
        task, structure, BINOMIAL, trials, scale=scale, parameters=structure.parameters(BINOMIAL)
    )
    rest = (0, data.groups.shape[1] - 6)
    effects = {k: np.pad(np.nan_to_num(trials[f"true_{k}"]), rest) for k in sampled.effects}
    position = Position(effects, np.pad(trials.true_learner, rest), {}, {}, 0, {}, {}, {})
    found = jax.jit(log_likelihood, static_argnums=0)(sampled, position, data)
    expected = [
        sum(
            np.log(chances(name, person, improves, t, target, scale.frequencies)[int(response)])
            for t, target, response in zip(
                own.trial.values, own.target.values, own.response.values, strict=True
            )
            if np.isfinite(response)
        )
        for own, person, improves in people_of(trials, model)
    ]
    np.testing.assert_allclose(found, np.pad(expected, rest), atol=1e-3)


@pytest.mark.parametrize(("count", "frequencies"), [(2, [0.75, 0.25]), (3, [1 / 3] * 3)])
def test_simulated_responses_follow_those_equations(count, frequencies):
    design = Design(participants=150, trials=TRIALS, categories=count)
    trials = simkit.simulate(design, Truth(model="plateau", drift_mean=1), seed=1)
    rng, places = np.random.default_rng(0), []
    for own, person, improves in people_of(trials, CategoryTask(count).find("plateau")):
        pairs = zip(own.target.values, own.response.values.astype(int), strict=True)
        for trial, (target, response) in enumerate(pairs, 1):
            each = chances("plateau", person, improves, trial, target, frequencies)
            places.append(each[:response].sum() + rng.uniform() * each[response])
    assert stats.kstest(places, "uniform").pvalue > 1e-3


def test_every_world_is_another_and_a_criterion_ends_sessions():
    study = Study(kind="robustness", paradigm="category", design={"participants": 30})
    each = dict(zip(WORLDS, (job.simulate([1]) for job in prepared(study).jobs), strict=True))
    assert len({x.response.values.tobytes() for x in each.values()}) == len(WORLDS)
    right = [own[np.isfinite(own)] for own in each["criterion"].correct.values[0]]
    stopped = [own for own in right if len(own) < 240]
    assert len(stopped) > 5
    assert all(own[-20:].all() and not own[-21:].all() for own in stopped)


def test_the_columns_tell_the_paradigm(tmp_path):
    for design in (Design(participants=2), simkit.hebb.Design(participants=2)):
        trials = simkit.simulate(design, output=tmp_path / "a.csv")
        rows = pd.read_csv(tmp_path / "a.csv")
        for source in (tmp_path / "a.csv", rows, trials, rows.assign(response=1)):
            assert paradigms.ranked("fit", None, source, {})[0].design is type(design)


def test_all_categories_count_whatever_they_are_called():
    truth = Truth(model="step", plateau_sd=0, plateau_accuracy=0.97, learning_trial=30)
    trials = simkit.simulate(Design(participants=40, trials=160, categories=4), truth, seed=1)
    rows = to_table(trials)
    names = {"A": "4", "B": "1", "C": "3", "D": "2"}
    renamed = rows.assign(category=rows.category.map(names), response=rows.response.map(names))
    one, other = (simkit.analyze(x, classifiers=["threshold"]) for x in (rows, renamed))
    for name in ("participants", "states", "early"):
        pd.testing.assert_frame_equal(simkit.table(one, name), simkit.table(other, name))
    people = simkit.table(one, "participants")
    in_time = ~(trials.true_learning_trial.values > 120)
    assert (people.learner == trials.true_learner.values)[in_time].all()
    blocks = simkit.table(one, "blocks").groupby("participant").accuracy.mean()
    right = (rows.category == rows.response).groupby(rows.participant).mean()
    np.testing.assert_allclose(blocks, right)


@pytest.mark.parametrize(
    ("study", "message"),
    [
        ({"kind": "recovery", "truth": {"learners": "stages"}}, "belongs to simulated learners"),
        ({"kind": "recovery", "truth": {"learner_share": 0.5}}, "Its share is improver_share"),
        ({"kind": "recovery", "design": {"trials": [80, 160]}}, "truth needs `trials`"),
        ({"kind": "benchmark", "design": {"categories": 3}}, "have two categories"),
        ({"kind": "benchmark", "truth": {"rise_trials": 3}}, "needs a truth.model"),
        (
            {"kind": "power", "truth": {"model": "step"}, "decision": {"rule": "early-detection"}},
            "needs simulated learners",
        ),
    ],
)
def test_learners_and_models_are_not_mixed_up(study, message):
    with pytest.raises(InputError, match=message):
        prepared(Study(paradigm="category", **study))
