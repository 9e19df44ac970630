"""Simulate people from a population. Their paradigm turns them into trials."""

import dataclasses
import json
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, Self

import numpy as np
import xarray as xr

from simkit.base.errors import InputError
from simkit.base.seeds import stream
from simkit.base.settings import plain
from simkit.experiment.design import participant_ids
from simkit.experiment.episodes import Episodes, as_episodes, declared
from simkit.experiment.layout import BETWEEN, COVARIATE, LIST, ORDER, WITHIN, Layout
from simkit.experiment.simulator import Simulator
from simkit.hierarchy.curves import AnyScale
from simkit.hierarchy.design import SessionDesign
from simkit.hierarchy.likelihoods.base import simulated_scores
from simkit.hierarchy.parameters import Population
from simkit.hierarchy.people import Drawn, PersonNoise, Unit, draw_people
from simkit.hierarchy.population import natural
from simkit.hierarchy.task import Task
from simkit.hierarchy.world import World


@dataclass(frozen=True)
class PopulationSimulator(Simulator):
    responses = "correct"

    design: SessionDesign
    world: World

    @property
    @abstractmethod
    def task(self) -> Task: ...

    @abstractmethod
    def scores(self, people: Drawn, rng: np.random.Generator) -> np.ndarray:
        """Of one experiment, with episodes on the first axis."""

    @abstractmethod
    def as_trials(self, correct: np.ndarray, participants: list[str]) -> xr.Dataset:
        """From the scores of several, over `replication` and `participant`: each episode's ID."""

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
    def layout(self) -> Layout:
        return self.world.layout

    @property
    def groups(self) -> list[str]:
        return list(dict.fromkeys(self.layout.labels_by(BETWEEN)))

    @property
    def trials_each(self) -> int:
        return self.design.trials_each * self.layout.count(WITHIN, LIST)

    @cached_property
    def episodes(self) -> Episodes:
        """Person by person, with the order of their sessions but no covariates yet."""
        sizes = list(self.sizes.values())
        sessions, lists = self.layout.count(WITHIN), self.layout.count(LIST)
        person, own = np.divmod(np.arange(sum(sizes) * sessions * lists), sessions * lists)
        group = np.repeat(np.arange(len(sizes)), sizes)[person]
        first = np.concatenate(list(map(np.arange, sizes)))[person]
        place = (own // lists - (first if self.design.order == "counterbalanced" else 0)) % sessions
        session = person * sessions + own // lists
        return Episodes(group * sessions * lists + own, person, session, {ORDER: place + 1.0})

    def people_of(self, population: Population, noise: PersonNoise) -> Drawn:
        scores = {name: noise(f"covariate {name}", "normal") for name in self.layout.covariates}
        episodes = self.episodes._replace(scores=scores | self.episodes.scores)
        structure = self.world.structure
        # A prior speaks of scores as a fit standardises them: in the sample.
        columns = structure.columns(episodes, standardised=bool(self.world.priors))
        return draw_people(structure, population, episodes, columns, noise)

    def has_left(self, people: Drawn, lengths: np.ndarray) -> np.ndarray:
        """(episode, step), from each one's steps. Whoever leaves does so at any point of all."""
        by_person = (self.people, -1)
        place, own = people.episodes.scores[ORDER].reshape(by_person), lengths.reshape(by_person)
        lists = self.layout.count(LIST)
        before = ((place[:, None] < place[..., None]) * own[:, None]).sum(-1).ravel() // lists
        last = self.design.last_completed(
            own[0].sum() // lists, lambda purpose: people.noise(purpose, "uniform")
        )
        return before[:, None] + np.arange(1, lengths.max() + 1) > last[:, None]

    def drawn_scores(
        self, people: Drawn, accuracy: np.ndarray, items: np.ndarray, rng: np.random.Generator
    ) -> np.ndarray:
        """Each episode's, from the likelihood of its cell."""
        likelihoods = self.world.likelihoods
        scores = np.zeros(items.shape)
        for one in {id(one): one for one in likelihoods}.values():
            own = np.array([other is one for other in likelihoods])[people.episodes.cell]
            shared = {name: x[own] for name, x in people.shared.items()}
            scores[own] = simulated_scores(one, accuracy[own], items[own], shared, rng)
        return scores

    def simulate(self, numbers: Sequence[int], seed: int) -> xr.Dataset:
        world = self.world
        populations, scores, truths, covariates = [], [], [], []
        for number in numbers:
            populations.append(world.population(seed, number))
            people = self.people_of(populations[-1], partial(self.noise, seed, number))
            scores.append(self.scores(people, stream(seed, number, "trials")).astype(np.float32))
            if self.design.missed_sessions:
                missed = people.noise("missed", "uniform", "session") < self.design.missed_sessions
                scores[-1][missed] = np.nan
            truths.append(_true_people(world, people))
            covariates.append(people.episodes.scores)
        ids = participant_ids(self.sizes)
        trials = self.as_trials(np.stack(scores), [ids[i] for i in self.episodes.person])
        for name in truths[0]:
            each = np.stack([truth[name] for truth in truths])
            trials[f"true_{name}"] = (("replication", "participant"), each)
        trials = self._with_predictors(trials.assign_coords(replication=list(numbers)), covariates)
        trials = self._with_populations(trials, populations)
        about = {
            "seed": str(seed),
            "model": world.model.name,
            "design": json.dumps(plain(self.design)),
        }
        return trials.transpose("replication", ...).assign_attrs(about)

    def truth_settings(self) -> dict[str, Any]:
        world, labels = self.world, self.layout.labels
        truth: dict[str, Any] = {"model": world.model.name, "likelihood": world.likelihood.name}
        truth["measured_correlations"] = world.correlations
        if world.draws or world.priors:
            truth["drawn_from"] = "the pilot's posterior" if world.draws else "the priors"
            truth["consistency"] = world.consistency
            return truth | {k or "fixed": x for k, x in zip(labels, world.values, strict=True)}
        for name, x in world.population(seed=0, replication=1).items():
            by_cell = dict(zip(labels, x.round(4), strict=True))
            truth[name] = by_cell if np.ptp(x) else round(x[0], 4)
        return dict(plain(truth))

    def without_effect(self, like: str | None) -> Self:
        if like is not None:
            found = self.layout.find(like)
            assert found
            return dataclasses.replace(self, world=self.world.like(*found))
        if self.task.null is None:
            raise InputError(
                "This rule needs a contrast, as the paradigm has no model without learning."
            )
        return dataclasses.replace(self, world=self.world.with_model(self.task.null))

    def cautions(self) -> list[str]:
        if self.layout.order and self.design.order == "fixed":
            return ["Everyone has the same order, so its effect passes for one of the conditions."]
        return []

    def noise(
        self, seed: int, number: int, purpose: str, kind: str, of: Unit = "person"
    ) -> np.ndarray:
        """The n-th person of a group is the same person whatever the design."""
        layout, sizes = self.layout, self.sizes
        roles = {"person": (), "session": (WITHIN,), "episode": (WITHIN, LIST)}[of]
        found = np.zeros(self.episodes.size)
        names = zip(layout.labels_by(BETWEEN), layout.labels_by(*roles), strict=True)
        for cell, (group, own) in enumerate(names):
            rng = stream(seed, number, group, purpose, *([own] if own else []))
            found[self.episodes.cell == cell] = getattr(rng, kind)(size=sizes[group])
        return found

    def _with_predictors(
        self, trials: xr.Dataset, scores: list[dict[str, np.ndarray]]
    ) -> xr.Dataset:
        layout = self.layout
        roles, values = {}, dict[str, Any]()
        for name, role, levels in layout.factors:
            each = np.array([cell[name] for cell in layout.cells], object)[self.episodes.cell]
            values[name] = ("participant", each)
            if role == BETWEEN or len(levels) > 1:
                roles[name] = role
        for name in layout.covariates:
            roles[name] = COVARIATE
            values[name] = (("replication", "participant"), np.stack([one[name] for one in scores]))
        if layout.count(WITHIN) > 1:
            roles[ORDER] = ORDER
            values[ORDER] = ("participant", self.episodes.scores[ORDER].astype(int))
        return as_episodes(declared(trials, roles, values, aliased=False))

    def _with_populations(self, trials: xr.Dataset, populations: list[Population]) -> xr.Dataset:
        stacked = {name: np.stack([one[name] for one in populations]) for name in populations[0]}
        stacked |= natural(self.world.model, stacked, self.world.scale)
        dims = ("parameter", "replication", "true_group")
        trials = trials.assign(true_population=(dims, np.stack(list(stacked.values()))))
        trials = trials.assign_coords(parameter=np.array(list(stacked), object))
        if not self.layout.factors:
            return trials.squeeze("true_group")
        return trials.assign_coords(true_group=np.array(self.layout.labels, object))


def _true_people(world: World, people: Drawn) -> dict[str, np.ndarray]:
    model, member = world.model, people.member
    values = people.effects | model.in_units(people.effects, world.scale)
    for name in model.of_members():
        values[name] = np.where(member, values[name], np.nan)
    return {"learner": member & model.learns} | values
