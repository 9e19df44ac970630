"""Let simulated learners play their sessions."""

import json
from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import xarray as xr
from jax import Array
from scipy.special import ndtr

from simkit.base.seeds import stream
from simkit.base.settings import plain
from simkit.category import task
from simkit.category.agents import BY_NAME
from simkit.category.agents.common import LEARNED, Person, Session, uniform, varied
from simkit.category.design import Design
from simkit.category.reading.dataset import trials_dataset
from simkit.category.truth import LearnerSettings, LearnerWorld
from simkit.compute import compiling
from simkit.experiment.design import participant_ids
from simkit.inference.chains import joined

BATCH = 256  # people in one compiled call, whichever replications they come from
AT_ONCE = 4096  # people whose inputs are held in memory together
LATENCY_SD = (0.15, 0.3)  # of log response times: between people, and within one


def played_sessions(
    design: Design, world: LearnerWorld, numbers: Sequence[int], seed: int, *, purpose: str
) -> xr.Dataset:
    sizes = design.sizes(list(world.values))
    length = max(design.trials, world.trials)
    people = sum(sizes.values())
    cells = {group: design.allocate(size) for group, size in sizes.items()}
    parts = []
    left_early = []
    step = max(AT_ONCE // people, 1)
    for start in range(0, len(numbers), step):
        inputs = joined(
            [
                _inputs(
                    design,
                    world,
                    population,
                    cells[group],
                    (seed, number, group, purpose),
                    length,
                )
                for number in numbers[start : start + step]
                for group, population in zip(sizes, world.populations(seed, number), strict=True)
            ]
        )
        parts.append(_played(world.learners, inputs) | {"tone": inputs["tone"].astype(np.uint8)})
        left_early.append(inputs["left_early"])
    found = {name: x.reshape(len(numbers), people, length) for name, x in joined(parts).items()}

    cell = np.concatenate(list(cells.values()))
    learned = found["true_stage"] == LEARNED
    shown = {name: x[..., : design.trials] for name, x in found.items()}
    trials = trials_dataset(shown.pop("target"), shown.pop("response"), participant_ids(sizes))
    trials = trials.assign({name: (trials.target.dims, x) for name, x in shown.items()})
    by_person = ("replication", "participant")
    since = length + 1 - np.logical_and.accumulate(learned[..., ::-1], -1).sum(-1)
    trials = trials.assign(
        configuration=("participant", (cell // 2 + 1).astype(str).astype(object)),
        button=("participant", np.array(["left", "right"], object)[cell % 2]),
        # Someone who left was never asked.
        learner=(
            by_person,
            np.where(np.concatenate(left_early).reshape(since.shape), np.nan, learned[..., -1]),
        ),
        true_learning_trial=(by_person, np.where(learned[..., -1], since, np.nan)),
    )
    if list(sizes) != [""]:
        trials["group"] = (
            "participant",
            np.repeat(np.array(list(sizes), object), list(sizes.values())),
        )
    about = {"seed": str(seed), "learners": world.learners, "design": json.dumps(plain(design))}
    return trials.assign_coords(replication=list(numbers)).assign_attrs(
        about, full_trials=length, truth=json.dumps(world.values)
    )


def _inputs(
    design: Design,
    world: LearnerWorld,
    population: LearnerSettings,
    cell: np.ndarray,
    who: tuple[Any, ...],
    length: int,
) -> dict[str, Any]:
    def noise(purpose: str, kind: str) -> np.ndarray:
        return getattr(stream(*who, purpose), kind)(size=len(cell))

    person = Person(cell // 2, cell % 2 == 0, noise)
    rng = stream(*who, "trials")
    slack = np.log(design.deadline / population.latency) - LATENCY_SD[0] * noise(
        "latency", "normal"
    )
    left_odds = np.sqrt(population.left_preference)
    last = design.last_completed(design.trials, lambda purpose: noise(purpose, "uniform"))
    lost = (np.arange(length) >= last[:, None]) & (last < design.trials)[:, None]
    if design.missing:
        lost |= rng.uniform(size=lost.shape) < design.missing
    return {
        "lost": lost,
        "left_early": last < design.trials,
        "traits": BY_NAME[world.learners].traits(population, person),
        "configuration": person.configuration,
        "tone": task.draw_tones(person.configuration, length, design.min_targets, rng),
        "lapse": varied(population.lapse, population.lapse_sd * noise("lapse", "normal")),
        "lapse_says_target": np.where(person.left, left_odds, 1) / (1 + left_odds),
        "in_time": ndtr(slack / LATENCY_SD[1]),
        "key": rng.integers(2**32, size=(len(cell), 2), dtype=np.uint32),
    }


def _played(learners: str, inputs: dict[str, Any]) -> dict[str, np.ndarray]:
    people = len(inputs["tone"])
    parts = []
    for start in range(0, people, BATCH):
        index = np.arange(start, start + BATCH) % people
        batch = jax.tree.map(lambda x, index=index: x[index].astype(jnp.result_type(x)), inputs)
        parts.append(jax.device_get(compiling.call(_play, learners, batch)))
    return {name: x[:people] for name, x in joined(parts).items()}


def _play(learners: str, inputs: dict[str, Any]) -> dict[str, Array]:
    kind = task.kind_of(inputs["tone"]).T
    lapse = inputs["lapse"]
    bias = inputs["lapse_says_target"]
    keys = jax.vmap(jax.random.split)(jax.random.wrap_key_data(inputs["key"], impl="threefry2x32"))
    timing, choice = jax.vmap(lambda key: uniform(key, (2, len(kind))), out_axes=-1)(keys[:, 0])
    session = Session(
        inputs["configuration"], jnp.asarray(kind), timing < inputs["in_time"], keys[:, 1]
    )
    policy = BY_NAME[learners].play(inputs["traits"], session)
    says_target = choice < (1 - lapse) * policy.says_target + lapse * bias
    lost = inputs["lost"].T  # from the record, though the person may have heard it
    found = {
        "target": jnp.where(
            lost, jnp.nan, jnp.asarray(task.IS_TARGET)[inputs["configuration"], kind]
        ),
        "response": jnp.where(session.answered & ~lost, says_target, jnp.nan),
        # Given an answer in time.
        "true_sensitivity": (1 - lapse) * policy.hit + lapse * bias,
        "true_specificity": (1 - lapse) * policy.rejection + lapse * (1 - bias),
        "true_stage": policy.stage.astype(jnp.int8),
    }
    return {name: x.T for name, x in found.items()}
