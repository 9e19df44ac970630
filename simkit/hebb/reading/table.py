"""Hebb trials: from a table to a Dataset and back.

The Dataset has `correct` and `items` over (participant, cycle, list), NaN where there was no
trial. The last list of a cycle is the repeated one.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from simkit.base.errors import InputError
from simkit.base.limits import MAX_GROUPS, MAX_PADDED_TRIALS
from simkit.hebb.reading.awareness import Awareness, check_reports, read_reports
from simkit.hebb.reading.options import MAX_CYCLES, MAX_FILLERS, HebbReading
from simkit.hebb.reading.scores import SPLIT, read_cycles, read_scores, without_duplicates
from simkit.results import netcdf
from simkit.tables.clashes import refuse_clash
from simkit.tables.conditions import check_conditions
from simkit.tables.person_variables import person_labels, person_variable
from simkit.tables.table import Source, Table, levels

NAMES = ("participant", "cycle", "repeated", "correct", "items", "trial", "position", "chance")
DIMS = ("participant", "cycle", "list")
MIN_CYCLES = 3
REPEATED_LIST = ("hebblist", "repeatedlist", "hebbid", "listid", "hebbset", "repeatedset")
REPEATED = ("hebb", "repeated", "repeat", "repeating", "repetition", "rep")
FILLER = ("filler", "fill", "unrepeated", "nonrepeated", "nonrepeating", "novel", "nonhebb")


def trials_dataset(
    correct: np.ndarray, items: np.ndarray, participants: Sequence[str], cycles: Any
) -> xr.Dataset:
    dims = ("replication", *DIMS)[-correct.ndim :]
    lists = correct.shape[-1]
    return xr.Dataset(
        {"correct": (dims, correct.astype(np.float32)), "items": (dims, items.astype(np.float32))},
        coords={
            "participant": np.array(participants, object),
            "cycle": np.asarray(cycles, int),
            "repeated": ("list", np.arange(lists) == lists - 1),
        },
        attrs={"paradigm": "hebb"},
    )


def read(
    source: Source,
    reading: HebbReading,
    group: str | None = None,
    awareness: Awareness | None = None,
    by: str | None = None,
) -> dict[str, xr.Dataset]:
    """Checked trials for each level of `by`, or under "" alone.

    The columns named by `group` and `awareness` become variables of those names.
    """
    if isinstance(source, str | Path) and Path(source).suffix == ".nc":
        source = netcdf.read_trials(Path(source), "hebb")
    if isinstance(source, xr.Dataset):
        _check_dataset(source)
        if not (reading.given() or by):
            return {"": _with_person_variables(source, group, awareness)}
        if source.sizes.get("replication", 1) > 1:
            raise InputError("A batch of replications cannot be filtered or split. Select one.")
        source = to_table(source)
    table = Table(source, NAMES, reading)
    if by is None:
        return {"": _from_table(table, group, awareness)}
    codes, found = levels(table.complete(by, table.labels(by)))
    if len(found) > MAX_GROUPS:
        raise InputError(f"Column {by!r} has {len(found)} levels; the limit is {MAX_GROUPS}.")
    return {
        level: _from_table(table.subset(codes == code), group, awareness)
        for code, level in enumerate(found)
    }


def to_table(trials: xr.Dataset) -> pd.DataFrame:
    """One row for each trial, with whatever is known about each person but the truth."""
    about_people = [
        str(name)
        for name, values in trials.variables.items()
        if set(values.dims) - {"replication"} == {"participant"}
        and name != "participant"
        and not str(name).startswith("true_")
    ]
    batch = ["replication"] if "replication" in trials.dims else []
    frame = trials[["correct", "items", *about_people]].to_dataframe([*batch, *DIMS])
    frame = frame.dropna(subset="correct").reset_index()
    frame = frame.astype({"repeated": int, "correct": int, "items": int})
    frame = frame[[*batch, *NAMES[:5], *about_people]]
    return frame.assign(chance=trials.attrs["chance"]) if trials.attrs.get("chance") else frame


def _from_table(table: Table, group: str | None, awareness: Awareness | None) -> xr.Dataset:
    def read_repeated() -> np.ndarray:
        return table.complete("repeated", table.flags("repeated", REPEATED, FILLER)) == 1

    if table.reading.drop_duplicates:
        table = without_duplicates(table, read_repeated())
    (person, ids), repeated = table.participants(), read_repeated()
    rows = pd.DataFrame({"person": person, "repeated": repeated})
    rows["cycle"] = read_cycles(table, rows)
    rows = read_scores(table, rows)
    kept = rows.dropna(subset="correct")
    if kept.empty:
        raise InputError(f"Column {table.column('correct')!r} has no score in any row.")
    refuse_clash(
        table,
        kept.loc[kept.repeated, ["person", "cycle"]],
        f"has more than one repeated trial (column {table.column('repeated')!r}) in cycle "
        "{cycle}",
        NAMES,
        SPLIT,
        "A cycle has one repeated list. If each row is one item, add --score item.",
    )
    if table.find("trial"):
        numbered = kept.assign(trial=table.text("trial")[kept.index]).query("trial != ''")
        identity = numbered[["person", "cycle", "repeated", "trial"]]
        # A column that merely repeats the cycle's number tells no fillers apart.
        if (identity.trial != identity.cycle.astype(str)).any():
            what = "has trial {trial} more than once in cycle {cycle}"
            refuse_clash(table, identity, what, NAMES, SPLIT, "Correct the trial numbers.")
    check_conditions(
        table,
        person,
        rows=repeated,
        handled=[group] if group else [],
        split=SPLIT,
        option="--group",
        also_fixed=REPEATED_LIST,
    )

    trials = _arranged(table, kept, ids)
    if group:
        remedy = f"A person belongs to one group. For a within-person condition use --by '{group}'."
        labels = table.per_person(group, table.labels(group), person, remedy)
        table.complete(group, labels[person])
        trials["group"] = ("participant", labels)
    if awareness:
        from_zero = bool(table.find("cycle")) and not table.reading.renumber
        from_zero = from_zero and np.nanmin(table.numbers("cycle")) == 0
        reports = read_reports(table, awareness, person, rows.cycle.max(), from_zero=from_zero)
        trials["awareness"] = ("participant", reports)
    trials.attrs |= _chance(table)
    if blank := len(rows) - len(kept):
        table.notes.append(f"{blank:,} trials had no score and were left out.")
    has_trials = trials.correct.notnull().any(("cycle", "list")).values
    if not has_trials.all():
        left = ", ".join(trials.participant.values[~has_trials][:10])
        table.notes.append(f"People with no scored trial were left out: {left}.")
    trials = trials.isel(participant=has_trials).assign_attrs(notes="\n".join(table.notes))
    _check_design(trials, table.column("repeated"), table.find("cycle") or "cycle")
    return trials


def _chance(table: Table) -> dict[str, float]:
    """The level in a column `chance`, if it holds one; NaN if it holds several."""
    if (
        not table.find("chance")
        or not table.matches("chance", r"0?[.,]\d+|\d\d?([.,]\d+)? ?%|0|").all()
    ):
        return {}
    found = pd.Series(table.numbers("chance")).dropna().unique()
    if len(found) == 1:
        table.notes.append(f"Column {table.column('chance')!r} gives chance as {found[0]:g}.")
    return {"chance": found[0] if len(found) == 1 else np.nan} if len(found) else {}


def _arranged(table: Table, rows: pd.DataFrame, ids: list[str]) -> xr.Dataset:
    # Sorted, so that the order of the rows cannot matter.
    rows = rows.sort_values(["person", "cycle", "items", "correct"])
    cycles, cycle = np.unique(rows.cycle, return_inverse=True)
    slot = rows.groupby(["person", "cycle", "repeated"]).cumcount().to_numpy()
    shape = (len(ids), len(cycles), int(slot.max(initial=0)) + 2)
    if shape[2] - 1 > MAX_FILLERS:
        row = table.rows([rows.index[slot.argmax()]])
        raise InputError(
            f"A cycle has {shape[2] - 1:,} fillers ({row}); the limit is {MAX_FILLERS}."
        )
    check_size(*shape)
    correct, items = np.full((2, *shape), np.nan)
    place = (rows.person, cycle, np.where(rows.repeated, -1, slot))
    correct[place], items[place] = rows.correct, rows["items"]
    return trials_dataset(correct, items, ids, cycles)


def check_size(people: int, cycles: int, lists: int) -> None:
    if cycles > MAX_CYCLES:
        raise InputError(f"Column 'cycle' has {cycles:,} values; the limit is {MAX_CYCLES:,}.")
    if people * cycles * lists > MAX_PADDED_TRIALS:
        raise InputError(
            f"{people:,} people x {cycles:,} cycles x {lists} lists is over the limit of "
            f"{MAX_PADDED_TRIALS:,} trials."
        )


def _check_design(trials: xr.Dataset, repeated: str = "repeated", cycle: str = "cycle") -> None:
    seen = trials.correct.notnull()
    for lists, kind, code in ((-1, "repeated", 1), (slice(-1), "filler", 0)):
        if not seen.isel(list=lists).any():
            raise InputError(
                f"Column {repeated!r} is {code} in no row with a score: there are no {kind} trials."
            )
    if trials.sizes["cycle"] < MIN_CYCLES:
        raise InputError(
            f"Column {cycle!r} has only {trials.sizes['cycle']} cycles over all rows; "
            f"the models need at least {MIN_CYCLES}."
        )


def _check_dataset(trials: xr.Dataset) -> None:
    for name in ("correct", "items"):
        if name not in trials or not set(DIMS) <= set(trials[name].dims) <= {"replication", *DIMS}:
            raise InputError(f"The Dataset needs a variable {name!r} over {', '.join(DIMS)}.")
    if "repeated" not in trials.coords or list(np.flatnonzero(trials.repeated)) != [
        trials.sizes["list"] - 1
    ]:
        raise InputError("The coordinate 'repeated' must be true for the last list alone.")
    if not (np.diff(trials.cycle) > 0).all():
        raise InputError("The coordinate 'cycle' must increase.")
    check_size(*(trials.sizes[dim] for dim in DIMS))
    correct = trials.correct
    items = trials["items"]
    fine = (correct >= 0) & (correct <= items) & (correct == correct.round()) & (items >= 1)
    if (bad := correct.notnull() & ~(fine & (items == items.round()))).any():
        at = bad.isel(bad.argmax(...))
        raise InputError(
            f"'correct' must be a count from 0 to 'items': see participant "
            f"{at.participant.item()!r}, cycle {at.cycle.item()}."
        )
    _check_design(trials)


def _with_person_variables(
    trials: xr.Dataset, group: str | None, awareness: Awareness | None
) -> xr.Dataset:
    found = {}
    if group:
        found["group"] = person_labels(trials, group)
    if awareness:
        found["awareness"] = person_variable(trials, awareness.column)
        if found["awareness"].dtype.kind not in "biuf":
            raise InputError(f"The variable {awareness.column!r} must hold numbers.")
        found["awareness"] = found["awareness"].astype(float)
        check_reports(found["awareness"].values, awareness, trials.cycle.values[-1])
    trials = trials.drop_vars(["group", "awareness"], errors="ignore").assign(found)
    return trials.transpose(..., *DIMS)
