"""The people of an experiment: how many, their random numbers, and who is excluded."""

from collections.abc import Callable, Sequence
from typing import Annotated, Any, ClassVar

import numpy as np
from pydantic import Field

from simkit.data.reading import MAX_GROUPS, MAX_PARTICIPANTS
from simkit.errors import InputError, unknown
from simkit.settings import Proportion, Settings

People = Annotated[int, Field(ge=1, le=MAX_PARTICIPANTS)]
MAX_SIMULATED_TRIALS = 400_000_000


class Sample(Settings):
    usual_size: ClassVar[int] = 100

    participants: People | None = None
    """People in all."""
    participants_per_group: People | None = None
    """People in each group, instead."""
    allocation: dict[str, Annotated[float, Field(gt=0)]] = Field(default_factory=dict)
    """GROUP=WEIGHT: relative sizes, for unequal groups. A group not named has weight 1."""
    missing: Annotated[float, Field(ge=0, lt=1)] = 0.0
    """The probability that a trial is lost."""
    dropout: Proportion = 0.0
    """The probability that a person leaves early, at a random point."""

    def model_post_init(self, context: Any) -> None:
        if self.participants and self.participants_per_group:
            raise InputError("Give participants or participants_per_group, not both.")

    def last_completed(self, steps: int, uniform: Callable[[str], np.ndarray]) -> np.ndarray:
        """Each person's last cycle or trial. `uniform(purpose)` gives a number for each of them."""
        leaves = uniform("dropout") < self.dropout
        return np.where(leaves, np.floor(1 + uniform("leaving") * (steps - 1)), steps)

    def sizes(self, groups: Sequence[str]) -> dict[str, int]:
        for name in self.allocation.keys() - set(groups):
            raise unknown("group in allocation", name, groups)
        weights = np.array([self.allocation.get(group, 1.0) for group in groups])
        if self.participants_per_group:
            sizes = np.round(self.participants_per_group * weights)
        else:
            total = self.participants or self.usual_size
            sizes = np.diff(np.round(total * weights.cumsum() / weights.sum()), prepend=0)
        if sizes.min() < 1 or sizes.sum() > MAX_PARTICIPANTS or len(groups) > MAX_GROUPS:
            raise InputError(
                f"A design needs a person in every group, and has at most {MAX_GROUPS} groups and "
                f"{MAX_PARTICIPANTS:,} people."
            )
        return dict(zip(groups, map(int, sizes), strict=True))


def participant_ids(sizes: dict[str, int]) -> list[str]:
    return [
        f"{group}-{number:03d}" if group else f"p{number:03d}"
        for group, size in sizes.items()
        for number in range(1, size + 1)
    ]


def replication_numbers(replications: int | Sequence[int] | None, trials: int) -> list[int]:
    """Replications count from 1. `trials` is the size of one."""
    if replications is None:
        return [1]
    if isinstance(replications, int) and replications > MAX_SIMULATED_TRIALS:
        raise InputError(f"{replications} replications are over the limit.")
    numbers = replications if isinstance(replications, Sequence) else range(1, replications + 1)
    if len(numbers) * trials > MAX_SIMULATED_TRIALS:
        raise InputError(
            f"That is over the limit of {MAX_SIMULATED_TRIALS:,} trials at once. A study takes "
            "replications a few at a time."
        )
    if not numbers or min(numbers) < 1:
        raise InputError("replications must be at least 1.")
    return list(numbers)
