"""Simulate category-learning experiments."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import xarray as xr

from simkit.base.errors import InputError
from simkit.base.limits import MAX_PADDED_TRIALS
from simkit.category.design import Design
from simkit.category.reading.dataset import check_size
from simkit.category.sessions import played_sessions
from simkit.category.truth import NEUTRAL, LearnerSettings, LearnerWorld
from simkit.experiment.simulator import Simulator

VALUES_PER_TRIAL = 5


@dataclass(frozen=True)
class CategorySimulator(Simulator):
    responses = "response"

    design: Design
    world: LearnerWorld

    def __post_init__(self) -> None:
        check_size(self.people, self.full_trials)
        if self.design.categories > 2 or self.design.missed_sessions:
            raise InputError(
                "Simulated learners have two categories and one session. For more, set a "
                "truth.model, such as plateau."
            )

    @property
    def groups(self) -> list[str]:
        return list(self.world.values)

    @property
    def full_trials(self) -> int:
        """People play the whole session, though a shorter design shows only its beginning."""
        return max(self.design.trials, self.world.trials)

    @property
    def footprint(self) -> int:
        return VALUES_PER_TRIAL * self.people * self.full_trials

    def simulate(self, numbers: Sequence[int], seed: int) -> xr.Dataset:
        return played_sessions(self.design, self.world, numbers, seed, purpose="")

    def fresh(self, people: int, number: int, seed: int) -> xr.Dataset:
        """Other people, from the populations of this replication."""
        design = self.design.replace(
            participants=min(people, MAX_PADDED_TRIALS // self.full_trials),
            participants_per_group=None,
            cells=self.design.weights(next(iter(self.sizes.values()))),
        )
        return played_sessions(design, self.world, [number], seed, purpose="fresh")

    def truth_settings(self) -> dict[str, Any]:
        world = self.world
        truth: dict[str, Any] = {"learners": world.learners, "trials": world.trials}
        if world.draws:
            truth["drawn_from"] = "populations fitted to the pilot"
            return truth | {group or "fixed": given for group, given in world.values.items()}
        each = dict(zip(self.groups, world.populations(seed=0, replication=1), strict=True))
        for name in LearnerSettings.model_fields:
            values = {group: getattr(own, name) for group, own in each.items()}
            truth[name] = values if len(set(values.values())) > 1 else values[self.groups[0]]
        return truth

    def without_effect(self, like: str | None) -> Self:
        """Nobody prefers a button or a pitch either."""
        values = self.world.values
        same = values.get(like or "", values[self.groups[0]]) | NEUTRAL
        world = dataclasses.replace(self.world, values=dict.fromkeys(values, same))
        return dataclasses.replace(self, world=world)

    def extrapolations(self) -> list[str]:
        pilot = self.world.pilot_trials
        if pilot and self.full_trials > pilot:
            return [f"nothing is known of learning after the pilot's {pilot} trials"]
        return []
