"""The design of a Hebb experiment."""

from typing import Annotated

from pydantic import Field

from simkit.experiment.design import BaseDesign
from simkit.hebb.reading.options import MAX_CYCLES, MAX_FILLERS, MAX_ITEMS
from simkit.hebb.settings import Chance


class Design(BaseDesign):
    cycles: Annotated[int, Field(ge=3, le=MAX_CYCLES)] = 30
    """Presentations of the repeated list."""
    fillers: Annotated[int, Field(ge=1, le=MAX_FILLERS)] = 3
    """Unrepeated lists in each cycle."""
    items: Annotated[int, Field(ge=1, le=MAX_ITEMS)] = 9
    """The list length."""
    chance: Chance = 0.0
    """The accuracy of guessing."""

    @property
    def trials_each(self) -> int:
        return self.cycles * (self.fillers + 1)
