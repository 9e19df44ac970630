"""The design of a category-learning experiment."""

from typing import Annotated, Any, ClassVar

import numpy as np
from pydantic import Field

from simkit.base.errors import InputError, refuse_unknown
from simkit.base.limits import MAX_TRIALS
from simkit.category.model_settings import Categories
from simkit.hierarchy.design import SessionDesign

# The target is short/up, short/down, long/up or long/down; and answered with either button.
CELLS = [f"{configuration}-{button}" for configuration in "1234" for button in ("left", "right")]
PUBLISHED_CELLS = (10, 10, 8, 11, 9, 9, 8, 11)  # Abolfazli et al. (2020), Table 3


class Design(SessionDesign):
    usual_size: ClassVar[int] = 76

    trials: Annotated[int, Field(ge=1, le=MAX_TRIALS)] = 240
    """Trials in the session. With two categories, a quarter are targets."""
    categories: Categories = 2
    """More than two are equally common, and need --truth model=NAME."""
    min_targets: Annotated[int, Field(ge=0, le=2)] = 1
    """The fewest targets in a block of 10. Two blocks hold 5, so 1 means from 1 to 4."""
    deadline: Annotated[float, Field(gt=0)] = 2.0
    """Seconds after which a trial counts as unanswered."""
    cells: dict[str, Annotated[float, Field(ge=0)]] = Field(default_factory=dict)
    """CONFIGURATION-BUTTON=WEIGHT, as in 3-left=2; a cell not named gets nobody. By default the
    cells are equal, except that 76 people are allocated as published."""

    def model_post_init(self, context: Any) -> None:
        super().model_post_init(context)
        refuse_unknown("cell", self.cells, CELLS)
        if self.cells and not any(self.cells.values()):
            raise InputError("At least one cell needs a weight above 0.")

    @property
    def trials_each(self) -> int:
        return self.trials

    def in_words(self) -> str:
        return (
            f"A session of this category-learning experiment has {self.trials:,} trials with "
            f"feedback, on {self.categories} categories."
        )

    def weights(self, people: int) -> dict[str, float]:
        usual = PUBLISHED_CELLS if people == self.usual_size else [1] * len(CELLS)
        return self.cells or dict(zip(CELLS, usual, strict=True))

    def allocate(self, people: int) -> np.ndarray:
        """Each person's cell: the one furthest below its share when they arrive."""
        weights = np.array([self.weights(people).get(name, 0) for name in CELLS])
        used = np.flatnonzero(weights)
        turns = (np.arange(people)[:, None] + 0.5) / weights[used]
        return used[np.argsort(turns.ravel(), kind="stable")[:people] % len(used)]
