"""Simulate people from a population. Their paradigm turns them into trials."""

import dataclasses
import json
from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
import xarray as xr

from simkit.base.errors import InputError
from simkit.base.seeds import stream
from simkit.base.settings import plain
from simkit.experiment.design import participant_ids
from simkit.experiment.simulator import Simulator
from simkit.hierarchy.curves import AnyScale
from simkit.hierarchy.model import Model
from simkit.hierarchy.parameters import Population
from simkit.hierarchy.population import natural
from simkit.hierarchy.task import Task
from simkit.hierarchy.truth import World

PersonNoise = Callable[
    [str, str], np.ndarray
]  # (purpose, "normal" or "uniform"): a number for each


class Drawn(NamedTuple):
    """The people of one experiment. Each array runs over them."""

    effects: dict[str, np.ndarray]
    member: np.ndarray
    shared: dict[str, np.ndarray]  # the likelihood's parameters, as in each one's group
    noise: PersonNoise  # for anything else in which they differ


@dataclass(frozen=True)
class PopulationSimulator(Simulator):
    responses = "correct"
    task: ClassVar[Task]

    world: World

    @abstractmethod
    def scores(self, people: Drawn, rng: np.random.Generator) -> np.ndarray:
        """Of one experiment, with people on the first axis."""

    @abstractmethod
    def as_trials(self, correct: np.ndarray, participants: list[str]) -> xr.Dataset:
        """From the scores of several, with `replication` as the first dimension."""

    @property
    def last_onset(self) -> float | None:
        """The last step at which the design can show that learning has begun."""
        return None

    @property
    def altered(self) -> set[str]:
        """Effects, units and parameters whose stated truth no longer describes the trials."""
        return set()

    def same_scale(self, effect: str, fitted: AnyScale) -> bool:
        """Whether an effect's value means the same in the truth and in a fit."""
        return bool(self.world.scale == fitted)

    @property
    def groups(self) -> list[str]:
        return list(self.world.values)

    def simulate(self, numbers: Sequence[int], seed: int) -> xr.Dataset:
        world, sizes = self.world, self.sizes
        group = np.repeat(np.arange(len(sizes)), list(sizes.values()))
        populations, scores, truths = [], [], []
        for number in numbers:
            populations.append(world.population(seed, number))
            noise = partial(_personal_noise, seed, number, sizes)
            people = draw_people(world.model, populations[-1], group, noise)
            scores.append(self.scores(people, stream(seed, number, "trials")).astype(np.float32))
            truths.append(_true_people(world, people))
        trials = self.as_trials(np.stack(scores), participant_ids(sizes))
        for name in truths[0]:
            each = np.stack([truth[name] for truth in truths])
            trials[f"true_{name}"] = (("replication", "participant"), each)
        trials = trials.assign_coords(replication=list(numbers))
        trials = self._with_populations(trials, populations, group)
        about = {
            "seed": str(seed),
            "model": world.model.name,
            "design": json.dumps(plain(self.design)),
        }
        return trials.transpose("replication", ...).assign_attrs(about)

    def truth_settings(self) -> dict[str, Any]:
        world = self.world
        truth: dict[str, Any] = {"model": world.model.name, "likelihood": world.likelihood.name}
        if world.draws or world.priors:
            truth["drawn_from"] = "the pilot's posterior" if world.draws else "the priors"
            return truth | {group or "fixed": given for group, given in world.values.items()}
        for name, x in world.population(seed=0, replication=1).items():
            by_group = dict(zip(world.values, x.round(4), strict=True))
            truth[name] = by_group if np.ptp(x) else round(x[0], 4)
        return dict(plain(truth))

    def without_effect(self, like: str | None) -> Self:
        if like is not None:
            return dataclasses.replace(self, world=self.world.like_group(like))
        if self.task.null is None:
            raise InputError(
                "This rule needs a contrast, as the paradigm has no model without learning."
            )
        return dataclasses.replace(self, world=self.world.with_model(self.task.null))

    def _with_populations(
        self, trials: xr.Dataset, populations: list[Population], group: np.ndarray
    ) -> xr.Dataset:
        stacked = {name: np.stack([one[name] for one in populations]) for name in populations[0]}
        stacked |= natural(self.world.model, stacked, self.world.scale)
        dims = ("parameter", "replication", "true_group")
        trials = trials.assign(true_population=(dims, np.stack(list(stacked.values()))))
        trials = trials.assign_coords(parameter=np.array(list(stacked), object))
        if self.groups == [""]:
            return trials.squeeze("true_group")
        names = np.array(self.groups, object)
        return trials.assign(group=("participant", names[group])).assign_coords(true_group=names)


def draw_people(
    model: Model, population: Population, group: np.ndarray, noise: PersonNoise
) -> Drawn:
    """`group` has the index of each one's group."""
    own = {name: values[group] for name, values in population.items()}
    effects = {
        effect.name: own[effect.mean.name] + own[effect.sd.name] * noise(effect.name, "normal")
        for effect in model.all_effects
    }
    share = own[model.members.share] if model.members else 1.0
    return Drawn(effects, noise("class", "uniform") < share, own, noise)


def noise_from(rng: np.random.Generator, people: int) -> PersonNoise:
    return lambda purpose, kind: getattr(rng, kind)(size=people)


def _personal_noise(
    seed: int, number: int, sizes: dict[str, int], purpose: str, kind: str
) -> np.ndarray:
    """The n-th person of a group is the same person whatever the design."""
    streams = {group: stream(seed, number, group, purpose) for group in sizes}
    return np.concatenate([getattr(streams[group], kind)(size=n) for group, n in sizes.items()])


def _true_people(world: World, people: Drawn) -> dict[str, np.ndarray]:
    model, member = world.model, people.member
    values = people.effects | model.in_units(people.effects, world.scale)
    for name in model.of_members():
        values[name] = np.where(member, values[name], np.nan)
    return {"learner": member & model.learns} | values
