"""Hebb trials as a Dataset.

It has `correct` and `items` over (participant or episode, cycle, list), NaN where there was no
trial. The last list of a cycle is the repeated one. Repeated lists that are interleaved are
episodes of their own, and each has a copy of the session's fillers.
"""

from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from simkit.base.errors import InputError
from simkit.base.limits import MAX_PADDED_TRIALS
from simkit.experiment.episodes import Episodes, episodes_of, predictors_of, unit_of
from simkit.experiment.layout import LIST
from simkit.hebb.reading.awareness import Awareness, check_reports
from simkit.hebb.reading.options import MAX_CYCLES
from simkit.tables.person_variables import person_numbers

DIMS = ("participant", "cycle", "list")
MIN_CYCLES = 3


def trials_dataset(
    correct: np.ndarray, items: np.ndarray, participants: Any, cycles: Any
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


def check_size(people: int, cycles: int, lists: int) -> None:
    if cycles > MAX_CYCLES:
        raise InputError(f"Column 'cycle' has {cycles:,} values; the limit is {MAX_CYCLES:,}.")
    if people * cycles * lists > MAX_PADDED_TRIALS:
        raise InputError(
            f"{people:,} people x {cycles:,} cycles x {lists} lists is over the limit of "
            f"{MAX_PADDED_TRIALS:,} trials."
        )


def check_design(trials: xr.Dataset, repeated: str = "repeated", cycle: str = "cycle") -> None:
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


def check_dataset(trials: xr.Dataset) -> None:
    dims = (unit_of(trials), *DIMS[1:])
    for name in ("correct", "items"):
        if name not in trials or not set(dims) <= set(trials[name].dims) <= {"replication", *dims}:
            raise InputError(f"The Dataset needs a variable {name!r} over {', '.join(dims)}.")
    if "episode" in dims and ("participant" not in trials or trials.participant.dims != dims[:1]):
        raise InputError("The Dataset needs a variable 'participant' over episode.")
    last = trials.sizes["list"] - 1
    if "repeated" not in trials.coords or list(np.flatnonzero(trials.repeated)) != [last]:
        raise InputError("The coordinate 'repeated' must be true for the last list alone.")
    if not (np.diff(trials.cycle) > 0).all():
        raise InputError("The coordinate 'cycle' must increase.")
    check_size(*(trials.sizes[dim] for dim in dims))
    correct = trials.correct
    items = trials["items"]
    fine = (correct >= 0) & (correct <= items) & (correct == correct.round()) & (items >= 1)
    if (bad := correct.notnull() & ~(fine & (items == items.round()))).any():
        at = trials.isel(bad.argmax(...))
        raise InputError(
            f"'correct' must be a count from 0 to 'items': see participant "
            f"{at.participant.item()!r}, cycle {at.cycle.item()}."
        )
    check_design(trials)


def with_awareness(
    trials: xr.Dataset, source: xr.Dataset, awareness: Awareness | None
) -> xr.Dataset:
    trials = trials.drop_vars("awareness", errors="ignore")
    if awareness:
        trials["awareness"] = person_numbers(source, awareness.column)
        check_reports(trials["awareness"].values, awareness, trials.cycle.values[-1])
    return trials.transpose(..., unit_of(trials), *DIMS[1:])


def holders(episodes: Episodes, cycles: int) -> np.ndarray:
    """(episode, cycle): whose copy of the fillers counts. A session's episodes take turns."""
    order = np.argsort(episodes.session, kind="stable")
    count = np.bincount(episodes.session)
    start = (count.cumsum() - count)[episodes.session, None]
    return order[start + np.arange(cycles) % count[episodes.session, None]]


def counted_once(trials: xr.Dataset) -> xr.Dataset:
    """With each filler in one episode only."""
    if all(one.role != LIST for one in predictors_of(trials)):
        return trials
    episodes = episodes_of(trials)
    holds = holders(episodes, trials.sizes["cycle"]) == np.arange(episodes.size)[:, None]
    counts = xr.Variable(("episode", "cycle"), holds) | trials["repeated"].variable
    return trials.assign({name: trials[name].where(counts) for name in ("correct", "items")})


def to_table(trials: xr.Dataset) -> pd.DataFrame:
    """One row for each trial, with whatever is known about each episode but the truth."""
    unit = unit_of(trials)
    predictors = predictors_of(trials)
    about = [
        str(name)
        for name, values in trials.variables.items()
        if set(values.dims) - {"replication"} == {unit}
        and name not in (unit, "participant")
        and not str(name).startswith("true_")
    ]
    batch = ["replication"] if "replication" in trials.dims else []
    whole = counted_once(trials)[["correct", "items", "participant", *about]]
    frame = whole.to_dataframe([*batch, unit, *DIMS[1:]]).dropna(subset="correct").reset_index()
    frame = frame.astype({"repeated": int, "correct": int, "items": int})
    frame = frame[[*batch, "participant", "cycle", "repeated", "correct", "items", *about]]
    for variable in (one.variable for one in predictors if one.role == LIST):
        frame[variable] = frame[variable].where(frame.repeated == 1, "")
    return frame.assign(chance=trials.attrs["chance"]) if trials.attrs.get("chance") else frame
