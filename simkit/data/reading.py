"""How to read a researcher's file."""

from typing import Annotated, Literal

from pydantic import Field

from simkit.settings import Settings

MAX_BYTES = 500_000_000
MAX_ROWS = 5_000_000
MAX_PARTICIPANTS = 10_000
MAX_CYCLES = 1_000
MAX_FILLERS = 100  # in one cycle
MAX_ITEMS = 1_000
MAX_TRIALS = 100_000  # of one person
MAX_CELLS = 20_000_000  # people x trials, once padded to the longest
MAX_GROUPS = 20


class Reading(Settings):
    columns: dict[str, str] = Field(default_factory=dict)
    """NAME=COLUMN: your file's name for a column, as in participant=subj."""
    values: dict[str, str] = Field(default_factory=dict)
    """NAME:TEXT=MEANING: what a value stands for, as in repeated:H=1 or correct:-99=NA."""
    where: dict[str, str] = Field(default_factory=dict)
    """COLUMN=VALUE: keep only these rows. Separate several values with |."""
    pool: list[str] = Field(default_factory=list)
    """Columns of conditions or sessions that are to be analysed as one."""
    drop_duplicates: bool = False
    """Count once a row that stands more than once."""
    renumber: bool = False
    """Count each person's cycles or trials 1, 2, 3, ... in the order of their numbers."""
    encoding: str = "utf-8-sig"
    """The text encoding, such as cp1252 or utf-16."""
    sheet: str | None = None
    """The sheet of a workbook, or the table in an rda file."""


class HebbReading(Reading):
    items: Annotated[int, Field(ge=1, le=MAX_ITEMS)] | None = None
    """The list length, where the file has no items column."""
    score: Literal["count", "proportion", "item", "list"] | None = None
    """What the correct column holds, where that is not plain from the file. item and list are
    right or wrong, for one item or for a whole list."""
    cycle_length: Annotated[int, Field(ge=2)] | None = None
    """Trials in a cycle, where the file has no cycle column."""


class CategoryReading(Reading):
    target_category: str | None = None
    """With several categories, the one to set against the rest."""
    trial_within: str | None = None
    """The column of blocks or runs, where trials are numbered anew in each."""
