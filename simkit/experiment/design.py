"""What every design says: how many people there are, and how many of their trials are lost."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from typing import Annotated, Any, ClassVar, Self

import numpy as np
from pydantic import Field

from simkit.base.errors import InputError, refuse_unknown
from simkit.base.limits import MAX_GROUPS, MAX_PARTICIPANTS
from simkit.base.settings import Proportion, Settings

People = Annotated[int, Field(ge=1, le=MAX_PARTICIPANTS)]


class BaseDesign(Settings):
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

    @property
    @abstractmethod
    def trials_each(self) -> int:
        """Of one session."""

    def in_words(self) -> str:
        return f"A session has {self.trials_each:,} trials."

    def whole(self) -> Self:
        """With equal groups, and nothing lost."""
        return self.replace(allocation={}, missing=0, dropout=0)

    def last_completed(self, steps: int, uniform: Callable[[str], np.ndarray]) -> np.ndarray:
        """Each person's last cycle or trial. `uniform(purpose)` gives a number for each of them."""
        leaves = uniform("dropout") < self.dropout
        return np.where(leaves, np.floor(1 + uniform("leaving") * (steps - 1)), steps)

    def sizes(self, groups: Sequence[str]) -> dict[str, int]:
        refuse_unknown("group in allocation", self.allocation, groups)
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
