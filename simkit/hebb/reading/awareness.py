"""Reports of noticing the repetition: yes or no, or the cycle in which a person first did."""

from typing import NamedTuple

import numpy as np

from simkit.base.errors import InputError
from simkit.base.limits import MAX_TRIALS
from simkit.tables.cells import NO, YES
from simkit.tables.table import Table

AWARE = (*YES[1:], "aware")
UNAWARE = (*NO[1:], "unaware", "never")
LONGEST_SCALE = 10  # ratings go no higher, unless they go past the last cycle too


class Awareness(NamedTuple):
    column: str
    is_cycle: bool = False  # the user has said so


def read_reports(
    table: Table, awareness: Awareness, person: np.ndarray, last_cycle: int, *, from_zero: bool
) -> np.ndarray:
    """For each person 0 for never, and otherwise 1 or the cycle; NaN if unknown."""
    name = awareness.column
    words = dict.fromkeys(AWARE, "1") | dict.fromkeys(UNAWARE, "0")
    reports = table.recoded(name, words).whole_numbers(name, 0, MAX_TRIALS)
    if (reports > 1).any():
        fault = "gives no cycle, where other rows give numbers"
        table.refuse(table.matches(name, "|".join(AWARE)), name, fault, "Give one kind throughout.")
        reports = np.where(reports > 0, reports + from_zero, reports)
    says_never = bool(table.matches(name, "never").any())
    check_reports(reports, Awareness(name, awareness.is_cycle or says_never), last_cycle)
    remedy = "Give each person yes, no, or the cycle in which they first noticed the repetition."
    return table.per_person(name, reports, person, remedy)


def check_reports(reports: np.ndarray, awareness: Awareness, last_cycle: int) -> None:
    name = awareness.column
    known = reports[np.isfinite(reports)]
    if not len(known):
        raise InputError(f"Column {name!r} has no report of awareness.")
    if (known < 0).any() or (known % 1 > 0).any():
        raise InputError(f"Column {name!r} must hold yes or no (1 or 0), or a cycle.")
    recode = (
        f"Turn a code or a rating into yes and no, as in --value '{name}:1=no' --value "
        f"'{name}:2=yes'."
    )
    if known.max() > last_cycle:
        raise InputError(
            f"Column {name!r} holds {known.max():.0f}, past the last cycle ({last_cycle}). If it "
            f"means never, add --value '{name}:{known.max():.0f}=never'. {recode}"
        )
    if 1 < known.max() <= LONGEST_SCALE and not awareness.is_cycle:
        raise InputError(
            f"Column {name!r} holds {known.min():.0f} to {known.max():.0f}, which could be codes, "
            f"ratings or cycles. If they are cycles, add --awareness-is cycle. {recode}"
        )
