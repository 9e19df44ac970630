"""Category trials as a Dataset.

It has `target`, the right answer, and `response` over (participant or episode, trial). Both count
the categories from 0; with two, 1 is the target. Where there was no trial both are NaN; where there
was no answer, only the response is. The attribute `choices` has any names of the categories.
"""

import json
from collections.abc import Sequence

import numpy as np
import pandas as pd
import xarray as xr

from simkit.base.errors import InputError
from simkit.base.limits import MAX_PADDED_TRIALS
from simkit.category.reading.options import MAX_CATEGORIES
from simkit.experiment.episodes import unit_of

DIMS = ("participant", "trial")
UNNAMED = ["other", "target"]


def trials_dataset(
    target: np.ndarray, response: np.ndarray, participants: Sequence[str], names: Sequence[str] = ()
) -> xr.Dataset:
    dims = ("replication", *DIMS)[-target.ndim :]
    return xr.Dataset(
        {
            "target": (dims, np.asarray(target, np.float32)),
            "response": (dims, np.asarray(response, np.float32)),
        },
        coords={
            "participant": np.array(participants, object),
            "trial": np.arange(1, target.shape[-1] + 1),
        },
        attrs={"paradigm": "category"} | ({"choices": json.dumps(list(names))} if names else {}),
    )


def categories_of(trials: xr.Dataset) -> list[str]:
    return list(json.loads(trials.attrs["choices"])) if "choices" in trials.attrs else UNNAMED


def counts_of(trials: xr.Dataset) -> np.ndarray:
    """How often each category was the right answer."""
    target = trials["target"].values
    return np.bincount(target[target >= 0].astype(int), minlength=len(categories_of(trials)))


def scored(trials: xr.Dataset) -> xr.Dataset:
    """With `correct` out of `items`, which any hierarchical analysis looks for."""
    answered = trials.target.notnull() & trials.response.notnull()
    correct = (trials.target == trials.response).astype(np.float32).where(answered)
    return trials.assign(correct=correct, items=0 * correct + 1)


def to_table(trials: xr.Dataset) -> pd.DataFrame:
    """One row for each trial, with everything but the truth."""
    more = [
        str(name)
        for name in trials.data_vars
        if name not in ("participant", "target", "response", "correct", "items")
        and not str(name).startswith("true_")
    ]
    batch = ["replication"] if "replication" in trials.dims else []
    whole = trials[["participant", "target", "response", *more]]
    frame = whole.to_dataframe([*batch, unit_of(trials), "trial"]).dropna(subset="target")
    frame = frame.reset_index()[[*batch, *DIMS, "target", "response", *more]]
    frame = frame.astype({x: "Int64" for x in ("target", "response", "learner") if x in frame})
    if "choices" not in trials.attrs:
        return frame
    names = dict(enumerate(categories_of(trials)))
    frame = frame.assign(target=frame.target.map(names), response=frame.response.map(names))
    return frame.rename(columns={"target": "category"})


def check_size(people: int, trials: int) -> None:
    if people * trials > MAX_PADDED_TRIALS:
        raise InputError(
            f"{people:,} people x {trials:,} trials is over the limit of {MAX_PADDED_TRIALS:,}."
        )


def check_count(categories: int) -> None:
    if not 2 <= categories <= MAX_CATEGORIES:
        raise InputError(
            f"The number of categories is {categories:,}; it must be from 2 to {MAX_CATEGORIES}. "
            "To set one of many against the rest, add --target-category NAME."
        )


def check_dataset(trials: xr.Dataset) -> None:
    dims = {unit_of(trials), "trial"}
    count = len(categories_of(trials))
    check_count(count)
    for name in ("target", "response"):
        if name not in trials or not dims <= set(trials[name].dims) <= {"replication", *dims}:
            raise InputError(f"The Dataset needs a variable {name!r} over participant and trial.")
        values = trials[name].values.astype(float)
        if not (np.isin(values, range(count)) | np.isnan(values)).all():
            codes = ", ".join(map(str, range(count)))
            raise InputError(f"The variable {name!r} must be {codes} or NaN.")
    if not np.array_equal(trials.trial, np.arange(1, trials.sizes["trial"] + 1)):
        raise InputError("The coordinate 'trial' must count from 1, without gaps.")
    if "learner" in trials and not (trials.learner.isin([0, 1]) | trials.learner.isnull()).all():
        raise InputError("The variable 'learner' must be 0, 1 or NaN.")
    check_size(trials.sizes[unit_of(trials)], trials.sizes["trial"])


def check_every_kind(trials: xr.Dataset) -> None:
    if len(absent := np.flatnonzero(counts_of(trials) == 0)):
        code = absent[0]
        kind = ("non-targets", "targets")[code] if "choices" not in trials.attrs else "trials"
        raise InputError(
            f"There are no {kind}: 'target' is {code} in no row. Check its coding, and any "
            "--where or --value."
        )
