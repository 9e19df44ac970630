"""Notice rows that stand twice, and conditions or sessions that share a file."""

from collections.abc import Collection
from typing import NoReturn

import numpy as np
import pandas as pd

from simkit.data.rows import key
from simkit.data.table import Table, levels
from simkit.errors import InputError

CONDITION = ("condition", "session")
MAX_SESSIONS = 12
REPEATED_LIST = ("hebblist", "repeatedlist", "hebbid", "listid", "hebbset", "repeatedset")


def refuse_clash(
    table: Table, identity: pd.DataFrame, what: str, used: Collection[str], split: str, remedy: str
) -> None:
    """Refuse rows with the same `identity`, whose index holds their positions in the table.

    `split` is the advice for a column that tells such rows apart, with {column} and {value} in it.
    """
    twice = identity.duplicated(keep=False)
    if twice.any():
        first = identity[twice].iloc[0]
        rows = identity.index[(identity == first).all(axis=1)]
        who = f"Participant {table.text('participant')[rows[0]]!r} {what.format(**first)}"
        _explain(table, identity, f"{who} ({table.rows(rows[:5])})", rows, used, split, remedy)


def _explain(
    table: Table,
    identity: pd.DataFrame,
    fault: str,
    rows: pd.Index,
    used: Collection[str],
    split: str,
    remedy: str,
) -> NoReturn:
    if table.frame.iloc[rows].duplicated().any():
        raise InputError(
            f"{fault}: the same row is repeated. Count it once with --drop-duplicates."
        )
    others = set(table.frame.columns) - {table.find(name) for name in used}
    for column in sorted(others, key=lambda name: (table.frame[name].nunique(), name)):
        text = table.text(column)[identity.index]
        if len(set(text)) <= 20 and not identity.assign(apart=text).duplicated().any():
            advice = split.format(column=column, value=levels(text)[1][0])
            raise InputError(f"{fault}. Column {column!r} tells such rows apart: {advice}.")
    raise InputError(f"{fault}. {remedy}")


def check_conditions(
    table: Table,
    person: np.ndarray,
    rows: np.ndarray,
    handled: Collection[str],
    split: str,
    option: str,
) -> None:
    """Refuse conditions mixed within a person, among `rows`; note those mixed between people."""
    settled = {
        table.column(name) for name in (*handled, *table.reading.pool, *table.reading.columns)
    }
    for column in table.frame.columns:
        name = key(column)
        is_condition = name.startswith(CONDITION) or name in ("group", "cond")
        if column in settled or not (is_condition or name in REPEATED_LIST):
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
