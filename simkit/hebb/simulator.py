"""Simulate Hebb experiments."""

import json
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import xarray as xr

from simkit.data.hebb import check_size, trials_dataset
from simkit.errors import InputError
from simkit.hebb.design import Design
from simkit.hebb.model import Model
from simkit.hebb.population import Population, natural
from simkit.hebb.truth import Truth, World, resolve
from simkit.sample import participant_ids, replication_numbers
from simkit.seeds import stream
from simkit.settings import plain


def simulate(
    design: Design, truth: Truth | None, replications: int | Sequence[int] | None, seed: int
) -> xr.Dataset:
    design, world = resolve(truth or Truth(), design)
    people = sum(design.sizes(list(world.values)).values())
    trials = simulate_world(
        design, world, replication_numbers(replications, people * design.trials), seed
    )
    return trials.isel(replication=0, drop=True) if replications is None else trials


def simulate_world(design: Design, world: World, numbers: Sequence[int], seed: int) -> xr.Dataset:
    model, sizes = world.model, design.sizes(list(world.values))
    check_size(sum(sizes.values()), design.cycles, design.fillers + 1)
    cycles = np.arange(1, design.cycles + 1)
    group = np.repeat(np.arange(len(sizes)), list(sizes.values()))
    correct = np.empty((len(numbers), len(group), design.cycles, design.fillers + 1), np.float32)
    populations, people = [], []
    for scores, number in zip(correct, numbers, strict=True):

        def each_person(purpose: str, kind: str, number: int = number) -> np.ndarray:
            """The n-th person of a group is the same person whatever the design."""
            draws = [
                getattr(stream(seed, number, name, purpose), kind)(size=n)
                for name, n in sizes.items()
            ]
            return np.concatenate(draws)

        population = world.population(seed, number)
        effects, member = draw_people(model, population, group, each_person)
        rng = stream(seed, number, "trials")
        accuracy = model.accuracy(effects, member, cycles, world.scale)
        if not ((accuracy >= 0) & (accuracy <= 1 + 1e-6)).all():
            raise InputError(f"With this truth, model {model.name!r} gives no valid accuracy.")
        items = np.full(scores.shape, design.items)
        scores[:] = draw_scores(accuracy, items, population["item_correlation"][group], rng)
        last = design.last_completed(design.cycles, lambda purpose: each_person(purpose, "uniform"))
        scores[cycles > last[:, None]] = np.nan
        if design.missing:
            scores[rng.uniform(size=scores.shape) < design.missing] = np.nan
        populations.append(population)
        people.append(_true_people(model, effects, member, world))

    items = np.where(np.isnan(correct), np.float32(np.nan), np.float32(design.items))
    trials = trials_dataset(correct, items, participant_ids(sizes), cycles)
    for name in people[0]:
        trials[f"true_{name}"] = (
            ("replication", "participant"),
            np.stack([p[name] for p in people]),
        )
    stacked = {name: np.stack([p[name] for p in populations]) for name in model.truth}
    stacked |= natural(model, stacked, world.scale)
    trials["true_population"] = (
        ("parameter", "replication", "true_group"),
        np.stack(list(stacked.values())),
    )
    trials = trials.assign_coords(
        replication=list(numbers), parameter=np.array(list(stacked), object)
    )
    if list(sizes) == [""]:
        trials = trials.squeeze("true_group")
    else:
        names = np.array(list(sizes), object)
        trials = trials.assign(group=("participant", names[group])).assign_coords(true_group=names)
    return trials.transpose("replication", ...).assign_attrs(
        seed=str(seed),
        chance=design.chance,
        model=model.name,
        design=json.dumps(plain(design)),
        scale=json.dumps(world.scale._asdict()),
    )


def draw_people(
    model: Model, population: Population, group: np.ndarray, noise: Callable[[str, str], np.ndarray]
) -> tuple[dict[str, np.ndarray], np.ndarray]:
    """`noise(purpose, "normal" or "uniform")` gives one number for each person."""
    effects = {
        e.name: population[f"{e.name}_mean"][group]
        + population[f"{e.name}_sd"][group] * noise(e.name, "normal")
        for e in model.all_effects
    }
    share = population[model.members.share][group] if model.members else 1.0
    return effects, noise("class", "uniform") < share


def noise_from(rng: np.random.Generator, people: int) -> Callable[[str, str], np.ndarray]:
    return lambda purpose, kind: getattr(rng, kind)(size=people)


def draw_scores(
    accuracy: np.ndarray, items: np.ndarray, correlation: Any, rng: np.random.Generator
) -> np.ndarray:
    """`accuracy` is (person, cycle, 2), `items` (person, cycle, list), `correlation` by person."""
    chance = accuracy[..., [0] * (items.shape[-1] - 1) + [1]].clip(1e-12, 1 - 1e-12)
    if np.any(correlation):
        concentration = 1 / np.maximum(correlation, 1e-12).reshape(-1, 1, 1) - 1
        chance = rng.beta(chance * concentration, (1 - chance) * concentration)
    return rng.binomial(items, chance)


def _true_people(
    model: Model, effects: dict[str, np.ndarray], member: np.ndarray, world: World
) -> dict[str, np.ndarray]:
    values, restricted = effects | model.in_units(effects, world.scale), model.of_members()
    values = {
        name: np.where(member, x, np.nan) if name in restricted else x for name, x in values.items()
    }
    return {"learner": member & model.learns} | values
