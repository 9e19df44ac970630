"""A design and a truth, made definite."""

import dataclasses
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, Self

import xarray as xr

from simkit.base.errors import InputError
from simkit.base.limits import MAX_SIMULATED_TRIALS
from simkit.experiment.design import BaseDesign
from simkit.experiment.layout import BETWEEN, Factor, Layout


@dataclass(frozen=True)
class Simulator(ABC):
    responses: ClassVar[str]  # the variable that holds what people did

    design: BaseDesign

    @property
    @abstractmethod
    def groups(self) -> list[str]:
        """In the order in which they are simulated. The only group of a plain design is ""."""

    @abstractmethod
    def simulate(self, numbers: Sequence[int], seed: int) -> xr.Dataset:
        """These replications, along `replication`. Variables of the truth begin with `true_`."""

    @abstractmethod
    def truth_settings(self) -> dict[str, Any]:
        """With every default filled in."""

    @abstractmethod
    def without_effect(self, like: str | None) -> Self:
        """With all levels of a factor like its level `like`; or with nothing to find at all."""

    def extrapolations(self) -> list[str]:
        """Where the design goes beyond what its truth was stated for."""
        return []

    def cautions(self) -> list[str]:
        """Sentences that any answer from these simulations must carry."""
        return []

    @property
    def sizes(self) -> dict[str, int]:
        return self.design.sizes(self.groups)

    @property
    def people(self) -> int:
        return sum(self.sizes.values())

    @property
    def trials_each(self) -> int:
        """Of one person."""
        return self.design.trials_each

    @property
    def layout(self) -> Layout:
        return Layout((Factor("group", BETWEEN, tuple(self.groups)),))

    @property
    def footprint(self) -> int:
        """The memory that one replication takes, counted in trials."""
        return self.people * self.trials_each

    def sized(self, per_group: int) -> Self:
        design = self.design.replace(participants=None, participants_per_group=per_group)
        return dataclasses.replace(self, design=design)

    @cached_property
    def example(self) -> xr.Dataset:
        """The smallest whole experiment, which shows an analysis what its trials will be like."""
        smallest = dataclasses.replace(self, design=self.sized(1).design.whole())
        return smallest.simulate([1], seed=0).isel(replication=0, drop=True)

    def numbers_of(self, replications: int | Sequence[int]) -> list[int]:
        """From a count, or from the numbers themselves. Replications count from 1."""
        count = len(replications) if isinstance(replications, Sequence) else replications
        if count * self.footprint > MAX_SIMULATED_TRIALS:
            raise InputError(
                f"That is over the limit of {MAX_SIMULATED_TRIALS:,} trials at once. A study takes "
                "replications a few at a time."
            )
        numbers = replications if isinstance(replications, Sequence) else range(1, count + 1)
        if not numbers or min(numbers) < 1:
            raise InputError("replications must be at least 1.")
        return list(numbers)
