"""Simulate Hebb experiments."""

import dataclasses
import json
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import xarray as xr

from simkit.base.errors import refuse_unknown
from simkit.hebb.bounds import BOUNDS, bounds_of, check_chance
from simkit.hebb.design import Design
from simkit.hebb.model import Model, by_list
from simkit.hebb.reading.table import check_size, trials_dataset
from simkit.hebb.scale import Scale, scale_of
from simkit.hebb.task import TASK
from simkit.hebb.truth import Truth, cautions_of, layout_of, on_scale_of
from simkit.hebb.worlds import DISTURBANCES, WORLDS, Disturbance, with_learners_of
from simkit.hierarchy.likelihoods.base import simulated_scores
from simkit.hierarchy.pilot import load_pilot
from simkit.hierarchy.simulator import Drawn, PopulationSimulator
from simkit.hierarchy.truth import world_of


@dataclass(frozen=True)
class HebbSimulator(PopulationSimulator):
    task = TASK

    design: Design
    pilot_layout: dict[str, Any] = field(default_factory=dict)
    pilot_cautions: tuple[str, ...] = ()
    disturbance: Disturbance = field(default_factory=Disturbance)

    def __post_init__(self) -> None:
        check_size(self.people, self.design.cycles, self.design.fillers + 1)

    @property
    def cycles(self) -> np.ndarray:
        return np.arange(1, self.design.cycles + 1)

    @property
    def last_onset(self) -> float:
        return self.design.cycles - 1

    def accuracy(self, people: Drawn) -> np.ndarray:
        """(person, cycle, 2): fillers, then the repeated list."""
        assert isinstance(self.world.model, Model)
        added = self.disturbance.logits(self.cycles, people.noise)
        return self.world.model.accuracy(
            people.effects, people.member, self.cycles, self.world.scale, added
        )

    def scores(self, people: Drawn, rng: np.random.Generator) -> np.ndarray:
        design = self.design
        accuracy = by_list(self.accuracy(people), design.fillers + 1)
        items = np.full(accuracy.shape, design.items)
        scores = simulated_scores(
            self.world.likelihood, accuracy, items, people.shared, rng
        ).astype(float)
        scores = self.disturbance.scores(scores, design.items, design.chance, people.noise, rng)
        last = design.last_completed(
            design.cycles, lambda purpose: people.noise(purpose, "uniform")
        )
        scores[self.cycles > last[:, None]] = np.nan
        if design.missing:
            scores[rng.uniform(size=scores.shape) < design.missing] = np.nan
        return scores

    def as_trials(self, correct: np.ndarray, participants: list[str]) -> xr.Dataset:
        items = np.where(np.isnan(correct), np.float32(np.nan), np.float32(self.design.items))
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
        if self.design.cycles > stated_for:
            found.append(f"nothing is known of onsets after cycle {stated_for:.0f}")
        for name, value in self.pilot_layout.items():
            if name != "cycles" and getattr(self.design, name) != value:
                found.append(
                    f"the pilot had {name} = {value:g}, and the model does not link that to "
                    "learning"
                )
        return found

    def cautions(self) -> list[str]:
        return list(self.pilot_cautions)


def simulator_of(design: Design, truth: Truth) -> HebbSimulator:
    refuse_unknown("world", [truth.world], WORLDS)
    truth = truth.with_preset()
    own_bounds = truth.changed()  # before a pilot brings its own
    layout = {}
    cautions: tuple[str, ...] = ()
    if truth.pilot is not None:
        pilot = load_pilot(truth.pilot)
        layout = layout_of(pilot)
        cautions = cautions_of(pilot)
        truth = on_scale_of(pilot, truth)
        design = Design(**layout | design.given())
    scale = scale_of(np.arange(1, (truth.cycles or design.cycles) + 1), truth, design.chance)
    world = world_of(truth, TASK, scale)
    TASK.refuse_foreign("The truth", own_bounds, [world.model])
    world = with_learners_of(truth.world, world)
    check_chance(design.chance, truth, [world.model])
    disturbance = DISTURBANCES.get(truth.world, Disturbance())
    return HebbSimulator(design, world, layout, cautions, disturbance)
