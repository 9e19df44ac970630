"""How to read a researcher's file."""

from pydantic import Field

from simkit.base.settings import Settings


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
