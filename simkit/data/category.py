"""Category-learning trials: from a table to a Dataset and back.

The Dataset has `target` and `response` over (participant, trial). Where there was no trial both
are NaN; where there was no answer, only the response is.
"""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr

from simkit.data import mixing, stored
from simkit.data.reading import MAX_CELLS, MAX_GROUPS, MAX_TRIALS, CategoryReading
from simkit.data.table import MISSING, Source, Table, levels
from simkit.errors import InputError, unknown

NAMES = (
    "participant",
    "trial",
    "target",
    "response",
    "correct",
    "category",
    "configuration",
    "button",
    "learner",
)
USUAL_GROUPS = ("configuration", "button", "group")
DIMS = ("participant", "trial")
SPLIT = "select one with --where '{column}={value}'"
TARGET, OTHER = ("target",), ("nontarget", "nottarget", "distractor", "other")
SPELLINGS = {
    "button": {"left": "left", "right": "right"},  # in any case
    "configuration": {f"{number}.0": number for number in "1234"},
}
UNANSWERED = dict.fromkeys(("timeout", "time-out", "too slow", "no response"), "")


def trials_dataset(
    target: np.ndarray, response: np.ndarray, participants: Sequence[str]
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
        attrs={"paradigm": "category"},
    )


def read(
    source: Source, reading: CategoryReading, groups: Sequence[str] | None = None
) -> xr.Dataset:
    """Checked trials, with a variable for each of `groups`: by default, the usual three."""
    if isinstance(source, str | Path) and Path(source).suffix == ".nc":
        source = stored.read_trials(Path(source), "category")
    if isinstance(source, xr.Dataset):
        _check_dataset(source, groups or ())
        if not reading.given():
            return source.transpose(..., *DIMS)
        if source.sizes.get("replication", 1) > 1:
            raise InputError("A batch of replications cannot be filtered. Select one.")
        source = to_table(source)
    return _from_table(Table(source, NAMES, reading), reading, groups)


def to_table(trials: xr.Dataset) -> pd.DataFrame:
    """One row for each trial, with everything but the truth."""
    more = [
        str(name)
        for name in trials.data_vars
        if name not in ("target", "response") and not str(name).startswith("true_")
    ]
    batch = ["replication"] if "replication" in trials.dims else []
    frame = (
        trials[["target", "response", *more]]
        .to_dataframe([*batch, *DIMS])
        .dropna(subset="target")
        .reset_index()
    )
    return frame.astype(
        {name: "Int64" for name in ("target", "response", "learner") if name in frame}
    )


def check_size(people: int, trials: int) -> None:
    if people * trials > MAX_CELLS:
        raise InputError(
            f"{people:,} people x {trials:,} trials is over the limit of {MAX_CELLS:,}."
        )


def _from_table(table: Table, reading: CategoryReading, groups: Sequence[str] | None) -> xr.Dataset:
    if reading.drop_duplicates:
        table.column("trial")
        copies = table.frame.duplicated().to_numpy()
        table = table.subset(~copies)
        table.notes.append(f"{copies.sum():,} repeated rows were dropped.")
    person, ids = table.participants()
    trial = _trial_numbers(table, reading.trial_within)
    identity = pd.DataFrame({"person": person, "trial": trial})
    split = SPLIT + ", or if trials are numbered anew in each, add --trial-within '{column}'"
    remedy = "Each person's trials need numbers of their own."
    mixing.refuse_clash(table, identity, "has trial {trial} more than once", NAMES, split, remedy)
    groups = [name for name in USUAL_GROUPS if table.find(name)] if groups is None else groups
    handled = [*groups, *([reading.trial_within] if reading.trial_within else [])]
    mixing.check_conditions(table, person, np.ones(len(table), bool), handled, SPLIT, "--groups")
    check_size(len(ids), trial.max())

    arrays = np.full((2, len(ids), trial.max()), np.nan)
    arrays[:, person, trial - 1] = _targets_and_responses(table, reading.target_category)
    trials = trials_dataset(arrays[0], arrays[1], ids)
    for name in groups:
        remedy = f"A person belongs to one group. Select with --where '{name}=...'."
        labels = table.per_person(
            name, table.recoded(name, SPELLINGS.get(name, {})).text(name), person, remedy
        )
        table.complete(name, labels[person])
        if name in (*DIMS, "target", "response", "learner") or len(set(labels)) > MAX_GROUPS:
            raise InputError(
                f"Column {name!r} cannot serve as a grouping, which has at most {MAX_GROUPS} "
                "levels."
            )
        trials[name] = ("participant", labels)
    if table.find("learner"):
        label = table.flags(
            "learner", ("l", "learner", "learned"), ("notl", "nl", "nonlearner", "notlearned")
        )
        trials["learner"] = (
            "participant",
            table.per_person("learner", label, person, "A person has one label."),
        )
    return trials.assign_attrs(notes="\n".join(table.notes))


def _trial_numbers(table: Table, within: str | None) -> np.ndarray:
    trial = table.complete("trial", table.whole_numbers("trial", 0, MAX_TRIALS)).astype(int)
    trial += trial.min() == 0
    if within:
        block, _ = levels(table.complete(within, table.text(within)))
        lengths = pd.Series(trial).groupby(block).max().to_numpy()
        trial += (lengths.cumsum() - lengths)[block]
    if trial.min() > 1:
        table.notes.append(f"The first trial is number {trial.min()}, and was counted as 1.")
    return trial - trial.min() + 1


def _targets_and_responses(
    table: Table, target_category: str | None
) -> tuple[np.ndarray, np.ndarray]:
    if target_category is not None:
        return _one_against_the_rest(table, target_category)
    if table.find("category") and not table.find("target"):
        raise InputError(
            "There is no column 'target'. To set one category against the rest, add "
            "--target-category NAME."
        )
    target = table.complete("target", table.flags("target", TARGET, OTHER))
    if table.find("response") or not table.find("correct"):
        response = table.recoded("response", UNANSWERED).flags("response", TARGET, OTHER)
        if table.find("correct"):
            correct = _correct(table)
            differs = np.isfinite(response + correct) & ((response == target) != (correct == 1))
            remedy = "1 in 'response' must mean 'said target', whichever button that was."
            table.refuse(differs, "correct", "disagrees with the target and the response", remedy)
        return target, response
    if table.find("category") and len(set(table.text("category"))) > 2:
        raise InputError(
            "With more than two categories, 'correct' cannot tell a false alarm from a correct "
            "rejection. Give the response itself, and --target-category NAME."
        )
    table.notes.append(
        "Responses were derived from 'correct', taking the task to have two answers."
    )
    return target, 1 - np.abs(target - _correct(table))


def _correct(table: Table) -> np.ndarray:
    return table.recoded("correct", UNANSWERED).flags(
        "correct", ["correct"], ["incorrect", "wrong", "error"]
    )


def _one_against_the_rest(table: Table, wanted: str) -> tuple[np.ndarray, np.ndarray]:
    name = "category" if table.find("category") or not table.find("target") else "target"
    category = table.complete(name, table.text(name))
    known = levels(category)[1]
    if wanted not in known:
        raise unknown("target category", wanted, known[:50])
    if not table.find("response") and table.find("correct"):
        if len(known) > 2:
            raise InputError(
                "With more than two categories, 'correct' cannot tell a false alarm from a correct "
                "rejection. Name the column of the response itself with --column response=COLUMN."
            )
        return 1.0 * (category == wanted), 1 - np.abs((category == wanted) - _correct(table))
    response = table.recoded("response", UNANSWERED).text("response")
    is_category = np.isin(response, known)
    blank = ~is_category & pd.Series(response).str.casefold().isin(MISSING).to_numpy()
    table.refuse(
        ~is_category & ~blank,
        "response",
        "is not one of the categories",
        "Mark no answer as in --value response:0=NA.",
    )
    return 1.0 * (category == wanted), np.where(blank, np.nan, response == wanted)


def _check_dataset(trials: xr.Dataset, groups: Sequence[str]) -> None:
    for name in ("target", "response"):
        if name not in trials or not set(DIMS) <= set(trials[name].dims) <= {"replication", *DIMS}:
            raise InputError(f"The Dataset needs a variable {name!r} over participant and trial.")
        if not (trials[name].isin([0, 1]) | trials[name].isnull()).all():
            raise InputError(f"The variable {name!r} must be 0, 1 or NaN.")
    if not np.array_equal(trials.trial, np.arange(1, trials.sizes["trial"] + 1)):
        raise InputError("The coordinate 'trial' must count from 1, without gaps.")
    for name in groups:
        if name not in trials or "participant" not in trials[name].dims:
            raise InputError(f"The Dataset has no variable {name!r} over participants.")
    check_size(trials.sizes["participant"], trials.sizes["trial"])
