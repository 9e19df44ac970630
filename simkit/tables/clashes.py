"""Refuse rows that claim to be the same trial, and say what tells them apart."""

from collections.abc import Collection
from typing import NoReturn

import pandas as pd

from simkit.base.errors import InputError
from simkit.base.limits import MAX_GROUPS
from simkit.tables.table import Table, levels

OF_BATCH = (
    "select one with --where '{column}={value}', or save the batch as a .nc file, which is "
    "analysed whole"
)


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
            f"{fault}: the same row is repeated. Count it once with --drop-duplicates.",
            {"drop_duplicates": True},
        )
    others = set(table.frame.columns) - {table.find(name) for name in used}
    for column in sorted(others, key=lambda name: (table.frame[name].nunique(), name)):
        text = table.text(column)[identity.index]
        is_batch = column == "replication"
        could_split = is_batch or len(set(text)) <= MAX_GROUPS
        if could_split and not identity.assign(apart=text).duplicated().any():
            advice = (OF_BATCH if is_batch else split).format(
                column=column, value=levels(text)[1][0]
            )
            raise InputError(f"{fault}. Column {column!r} tells such rows apart: {advice}.")
    raise InputError(f"{fault}. {remedy}")
