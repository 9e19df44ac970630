"""Which rows are of a repeated list, and of which one."""

import numpy as np
import pandas as pd

from simkit.base.names import key
from simkit.experiment.predictors import read_levels
from simkit.tables.cells import MISSING
from simkit.tables.table import Table, among, levels

REPEATED = ("hebb", "repeated", "repeat", "repeating", "repetition", "rep")
FILLER = ("filler", "fill", "unrepeated", "nonrepeated", "nonrepeating", "novel", "nonhebb")


def read_repeated(table: Table, of_lists: str | None) -> np.ndarray:
    """From its own column; or, without one, from the column that names the repeated lists."""
    if of_lists is None or table.find("repeated"):
        return table.complete("repeated", table.flags("repeated", REPEATED, FILLER)) == 1
    text = table.text(of_lists)
    fillers = [x for x in pd.unique(text) if x.casefold() in MISSING or key(x).startswith(FILLER)]
    table.notes.append(
        f"There is no column 'repeated', so rows with {fillers} in {of_lists!r} are the fillers."
    )
    return ~among(text, fillers)


def read_lists(
    table: Table, column: str | None, repeated: np.ndarray
) -> tuple[np.ndarray, list[str]]:
    """Each row's repeated list, or -1 for a filler; and the names of lists that share fillers."""
    which = np.where(repeated, 0, -1)
    if column is None:
        return which, []
    codes, names = levels(read_levels(table.subset(repeated), column))
    of_fillers = set(table.text(column)[~repeated])
    if len(names) > 1 and of_fillers == set(names):
        table.notes.append(
            f"Every filler has a level of {column!r} too, so each list was given its own fillers."
        )
        return which, []
    which[repeated] = codes
    return which, names
