"""The design of a Hebb experiment."""

from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from simkit.base.errors import refuse_unknown
from simkit.base.settings import nested
from simkit.experiment.layout import WITHIN, Layout
from simkit.hebb.reading.options import MAX_CYCLES, MAX_FILLERS, MAX_ITEMS
from simkit.hebb.settings import Chance
from simkit.hierarchy.design import SessionDesign
from simkit.report.text import count, listed

OF_SESSION = ("cycles", "fillers", "items")


class Design(SessionDesign):
    cycles: Annotated[int, Field(ge=3, le=MAX_CYCLES)] = 30
    """Presentations of the repeated list."""
    fillers: Annotated[int, Field(ge=1, le=MAX_FILLERS)] = 3
    """Unrepeated lists in each cycle."""
    items: Annotated[int, Field(ge=1, le=MAX_ITEMS)] = 9
    """The list length."""
    chance: Chance = 0.0
    """The accuracy of guessing."""
    conditions: Annotated[dict[str, dict[str, Any]], BeforeValidator(nested)] = Field(
        default_factory=dict
    )
    """CONDITION.NAME=VALUE: the cycles, fillers or items of one within-person condition."""

    @property
    def trials_each(self) -> int:
        return self.cycles * (self.fillers + 1)

    def in_words(self) -> str:
        own = [
            f" In {name}, it has {listed(f'{x} {what}' for what, x in sizes.items())}."
            for name, sizes in self.conditions.items()
            if sizes
        ]
        return (
            f"A session of this Hebb repetition experiment has {self.cycles} cycles. Each holds "
            f"the repeated list and {count(self.fillers, 'filler list')}, of "
            f"{count(self.items, 'item')}."
        ) + "".join(own)

    def by_cell(self, layout: Layout) -> list[Design]:
        """As it is in each cell's condition."""
        labels = layout.labels_by(WITHIN)
        names = [
            [*(cell[k] for k in layout.names(WITHIN)), x]
            for cell, x in zip(layout.cells, labels, strict=True)
        ]
        known = dict.fromkeys(name for own in names for name in own if name)
        refuse_unknown(
            "condition in the design", self.conditions, known or ["(the truth has none)"]
        )
        for own in self.conditions.values():
            refuse_unknown("setting of a condition", own, OF_SESSION)
        return [
            self.replace(**{k: x for name in own for k, x in self.conditions.get(name, {}).items()})
            for own in names
        ]
