"""Notice conditions or sessions that share a file."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from simkit.base.errors import InputError
from simkit.base.limits import MAX_GROUPS
from simkit.base.names import key
from simkit.tables.table import Table, levels

CONDITION = ("condition", "session")
MAX_SESSIONS = 12


def check_conditions(
    table: Table,
    person: np.ndarray,
    *,
    rows: np.ndarray,
    handled: Collection[str],
    split: str,
    option: str,
    also_fixed: Collection[str] = (),
) -> None:
    """Refuse conditions mixed within a person, among `rows`; note those mixed between people.

    `also_fixed` names further columns that must not change within a person.
    """
    settled = {
        table.column(name) for name in (*handled, *table.reading.pool, *table.reading.columns)
    }
    for column in table.frame.columns:
        name = key(column)
        is_condition = name.startswith(CONDITION) or name in ("group", "cond")
        if column in settled or not (is_condition or name in also_fixed):
            continue
        text = np.where(rows, table.text(column), "")
        found = [level for level in levels(text)[1] if level]
        # With many values in each person it is a clock or a counter, whatever its name.
        each = pd.Series(text)[rows].groupby(person[rows]).nunique()
        if (
            len(found) < 2
            or (each > MAX_SESSIONS).any()
            or (each == np.bincount(person[rows])[each.index]).all()
        ):
            continue
        advice = split.format(column=column, value=found[0])
        table.per_person(
            column, text, person, f"Either {advice}; or combine with --pool '{column}'."
        )
        if is_condition and len(found) < len(set(person)):
            table.notes.append(
                f"People differ in {column} ({', '.join(found[:6])}) and were analysed as one "
                f"sample. To compare them, add {option} '{column}'."
            )


def split_by(table: Table, column: str | None) -> dict[str, Table]:
    """The rows of each level; or without a column, all of them under ""."""
    if column is None:
        return {"": table}
    codes, names = levels(table.complete(column, table.labels(column)))
    if len(names) > MAX_GROUPS:
        raise InputError(f"Column {column!r} has {len(names)} levels; the limit is {MAX_GROUPS}.")
    return {level: table.subset(codes == code) for code, level in enumerate(names)}
