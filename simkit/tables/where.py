"""The rows that a `--where` keeps."""

import re
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from simkit.base.errors import refuse_unknown
from simkit.tables.cells import NUMBER, cell_number, spelling_aside

if TYPE_CHECKING:
    from simkit.tables.table import Table

RANGE = re.compile(r"(?!\.\.$)(-?\d+(\.\d+)?)?\.\.(-?\d+(\.\d+)?)?")


def kept(table: Table, name: str, wanted: list[str]) -> np.ndarray:
    """A value may be named as the file has it, or as --value has made it."""
    is_negated = name.endswith("!")
    name = name.removesuffix("!").strip()
    written, meant = (
        pd.Series(x, dtype=object) for x in (table.as_written(name), table.text(name))
    )
    known = sorted({*written.unique(), *meant.unique()})
    ranges = [one for one in wanted if RANGE.fullmatch(one) and one not in known]
    values = [one for one in wanted if one not in ranges]
    refuse_unknown(f"value of column {table.column(name)!r} in --where", values, known)
    values += [text for text in known if any(_is_within(text, one) for one in ranges)]
    named = (written.isin(values) | meant.isin(values)).to_numpy()
    essences = set(map(spelling_aside, values))
    alike = meant.isin([text for text in known if spelling_aside(text) in essences]).to_numpy()
    remedy = "Name every spelling, with | between them."
    table.refuse(alike & ~named, name, "is nearly what --where keeps", remedy)
    return np.asarray(named != is_negated)


def _is_within(text: str, span: str) -> bool:
    """A range includes its ends, and may leave one open."""
    low, _, high = span.partition("..")
    is_number = bool(NUMBER.fullmatch(text))
    return is_number and float(low or "-inf") <= cell_number(text) <= float(high or "inf")
