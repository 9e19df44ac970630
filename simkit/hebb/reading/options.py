"""How to read a file of Hebb trials, and how large it may be."""

from typing import Annotated, Literal

from pydantic import Field

from simkit.tables.options import Reading

MAX_CYCLES = 1_000
MAX_FILLERS = 100  # in one cycle
MAX_ITEMS = 1_000


class HebbReading(Reading):
    items: Annotated[int, Field(ge=1, le=MAX_ITEMS)] | None = None
    """The list length, where the file has no items column."""
    score: Literal["count", "proportion", "item", "list"] | None = None
    """What the correct column holds, where that is not plain from the file. item and list are
    right or wrong, for one item or for a whole list."""
    cycle_length: Annotated[int, Field(ge=2)] | None = None
    """Trials in a cycle, where the file has no cycle column."""
