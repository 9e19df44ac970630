"""Simulate Hebb experiments."""

import dataclasses
import json
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import xarray as xr

from simkit.base.errors import refuse_unknown
from simkit.base.limits import MAX_PADDED_TRIALS, MAX_PARTICIPANTS
from simkit.experiment.layout import LIST, WITHIN
from simkit.hebb.bounds import BOUNDS, bounds_of, check_chance
from simkit.hebb.design import OF_SESSION, Design
from simkit.hebb.model import Model, by_list
from simkit.hebb.reading.dataset import check_size, holders, trials_dataset
from simkit.hebb.scale import Scale, scale_of
from simkit.hebb.task import TASK
from simkit.hebb.truth import Truth, cautions_of, conditions_of, design_of, on_scale_of
from simkit.hebb.worlds import DISTURBANCES, WORLDS, Disturbance, with_learners_of
from simkit.hierarchy.people import Drawn
from simkit.hierarchy.pilot import Pilot
from simkit.hierarchy.simulator import PopulationSimulator
from simkit.hierarchy.truth import stated_layout, world_of


@dataclass(frozen=True)
class HebbSimulator(PopulationSimulator):
    task = TASK

    design: Design
    pilot_design: dict[str, Any] = field(default_factory=dict)
    pilot_cautions: tuple[str, ...] = ()
    disturbance: Disturbance = field(default_factory=Disturbance)

    def __post_init__(self) -> None:
        episodes = self.people * self.layout.count(WITHIN, LIST)
        check_size(episodes, len(self.cycles), self._sizes["fillers"].max() + 1)

    @cached_property
    def _sizes(self) -> dict[str, np.ndarray]:
        """Of a session in each cell."""
        designs = self.design.by_cell(self.layout)
        return {name: np.array([getattr(one, name) for one in designs]) for name in OF_SESSION}

    @property
    def cycles(self) -> np.ndarray:
        """Of the longest session."""
        return np.arange(1, self._sizes["cycles"].max() + 1)

    @property
    def last_onset(self) -> float:
        return len(self.cycles) - 1

    @property
    def trials_each(self) -> int:
        lists, sizes = self.layout.count(LIST), self._sizes
        return int((sizes["cycles"] * (sizes["fillers"] + lists)).sum()) // (
            lists * len(self.groups)
        )

    @property
    def most_per_group(self) -> int:
        """That the limits allow."""
        padded = len(self.layout.cells) * len(self.cycles) * (self._sizes["fillers"].max() + 1)
        return int(min(MAX_PARTICIPANTS // len(self.groups), MAX_PADDED_TRIALS // padded))

    def accuracy(self, people: Drawn) -> np.ndarray:
        """(episode, cycle, 2): fillers, then the repeated list. It is NaN after a session's end."""
        assert isinstance(self.world.model, Model)
        added = self.disturbance.logits(self.cycles, people.noise)
        accuracy = self.world.model.accuracy(
            people.effects, people.member, self.cycles, self.world.scale, added
        )
        is_over = self.cycles > self._sizes["cycles"][people.episodes.cell, None]
        return np.where(is_over[..., None], np.nan, accuracy)

    def scores(self, people: Drawn, rng: np.random.Generator) -> np.ndarray:
        design = self.design
        cycles, fillers, items = (self._sizes[name][people.episodes.cell] for name in OF_SESSION)
        is_over = self.cycles > cycles[:, None]
        accuracy = by_list(
            np.where(is_over[..., None], 0.5, self.accuracy(people)), fillers.max() + 1
        )
        items = np.broadcast_to(items[:, None, None], accuracy.shape)
        scores = self.drawn_scores(people, accuracy, items, rng)
        scores = self.disturbance.scores(scores, items, design.chance, people.noise, rng)
        scores[is_over | self.has_left(people, cycles)] = np.nan
        is_shown = np.arange(fillers.max()) < fillers[:, None, None]
        scores[..., :-1] = np.where(is_shown, scores[..., :-1], np.nan)
        if design.missing:
            scores[rng.uniform(size=scores.shape) < design.missing] = np.nan
        scores[..., :-1] = scores[holders(people.episodes, len(self.cycles)), self.cycles - 1, :-1]
        return scores

    def as_trials(self, correct: np.ndarray, participants: list[str]) -> xr.Dataset:
        items = self._sizes["items"][self.episodes.cell, None, None].astype(np.float32)
        items = np.where(np.isnan(correct), np.float32(np.nan), items)
        trials = trials_dataset(correct, items, participants, self.cycles)
        return trials.assign_attrs(
            chance=self.design.chance, scale=json.dumps(self.world.scale._asdict())
        )

    @property
    def altered(self) -> set[str]:
        return self.disturbance.alters

    def same_scale(self, effect: str, fitted: Scale) -> bool:
        bounds = BOUNDS.get(effect, ())
        return all(
            getattr(self.world.scale, name) == getattr(fitted, name)
            for name in ("span", "chance", *bounds)
        )

    def truth_settings(self) -> dict[str, Any]:
        scale = self.world.scale
        found = super().truth_settings() | {"cycles": round(scale.span) + 1}
        found |= {name: getattr(scale, name) for name in sorted(bounds_of(self.world.model))}
        disturbance = dataclasses.asdict(self.disturbance)
        return found | {"disturbance": {name: x for name, x in disturbance.items() if x}}

    def extrapolations(self) -> list[str]:
        found = []
        stated_for = self.world.scale.span + 1
        if len(self.cycles) > stated_for:
            found.append(f"nothing is known of onsets after cycle {stated_for:.0f}")
        for name, value in self.pilot_design.items():
            if name != "cycles" and getattr(self.design, name) != value:
                found.append(
                    f"the pilot had {name} = {value:g}, and the model does not link that to "
                    "learning"
                )
        return found

    def cautions(self) -> list[str]:
        return [*super().cautions(), *self.pilot_cautions]


def simulator_of(design: Design, truth: Truth) -> HebbSimulator:
    refuse_unknown("world", [truth.world], WORLDS)
    truth = truth.with_preset()
    own_bounds = truth.changed()  # before a pilot brings its own
    layout = {}
    cautions: tuple[str, ...] = ()
    pilot = None if truth.pilot is None else Pilot(truth.pilot)
    cells = stated_layout(truth, pilot)
    if pilot:
        layout = design_of(pilot.fit)
        cautions = cautions_of(pilot.fit)
        truth = on_scale_of(pilot.fit, truth)
        conditions = conditions_of(pilot, cells, design)
        design = Design(**layout | design.given()).replace(conditions=conditions)
    longest = max(one.cycles for one in design.by_cell(cells))
    scale = scale_of(np.arange(1, (truth.cycles or longest) + 1), truth, design.chance)
    world = world_of(truth, TASK, scale)
    TASK.refuse_foreign("The truth", own_bounds, [world.model])
    world = with_learners_of(truth.world, world)
    check_chance(design.chance, truth, [world.model])
    disturbance = DISTURBANCES.get(truth.world, Disturbance())
    return HebbSimulator(design, world, layout, cautions, disturbance)
