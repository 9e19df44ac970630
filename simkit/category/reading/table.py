"""Category-learning trials: from a table to a Dataset and back.

The Dataset has `target` and `response` over (participant, trial). Where there was no trial both
are NaN; where there was no answer, only the response is.
"""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr

from simkit.base.errors import InputError, unknown
from simkit.base.limits import MAX_GROUPS, MAX_PADDED_TRIALS, MAX_TRIALS
from simkit.base.names import key
from simkit.category.reading.options import CategoryReading
from simkit.results import netcdf
from simkit.tables import numbering
from simkit.tables.cells import MISSING, RIGHT, WRONG
from simkit.tables.clashes import refuse_clash
from simkit.tables.conditions import check_conditions
from simkit.tables.person_variables import person_labels
from simkit.tables.table import Source, Table, among, levels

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
        source = netcdf.read_trials(Path(source), "category")
    if isinstance(source, xr.Dataset):
        _check_dataset(source)
        if not reading.given():
            names = groupings(source, groups)
            labels = {name: person_labels(source, name) for name in names}
            return source.assign(labels).transpose(..., *DIMS)
        if source.sizes.get("replication", 1) > 1:
            raise InputError("A batch of replications cannot be filtered. Select one.")
        source = to_table(source)
    return _from_table(Table(source, NAMES, reading), reading, groups)


def groupings(trials: xr.Dataset, asked: Sequence[str] | None) -> list[str]:
    """Those asked for; by default, whichever of the usual three these trials have."""
    return [name for name in USUAL_GROUPS if name in trials] if asked is None else list(asked)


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
    if people * trials > MAX_PADDED_TRIALS:
        raise InputError(
            f"{people:,} people x {trials:,} trials is over the limit of {MAX_PADDED_TRIALS:,}."
        )


def _from_table(table: Table, reading: CategoryReading, groups: Sequence[str] | None) -> xr.Dataset:
    if reading.drop_duplicates:
        table.column("trial")
        copies = table.frame.duplicated().to_numpy()
        table = table.subset(~copies)
        table.notes.append(f"{copies.sum():,} repeated rows were dropped.")
    person, ids = table.participants()
    trial = _trial_numbers(table, reading.trial_within, person)
    identity = pd.DataFrame({"person": person, "trial": trial})
    split = SPLIT + ", or if trials are numbered anew in each, add --trial-within '{column}'"
    remedy = "Each person's trials need numbers of their own."
    refuse_clash(table, identity, "has trial {trial} more than once", NAMES, split, remedy)
    groups = [name for name in USUAL_GROUPS if table.find(name)] if groups is None else groups
    handled = [*groups, *([reading.trial_within] if reading.trial_within else [])]
    check_conditions(
        table,
        person,
        rows=np.ones(len(table), bool),
        handled=handled,
        split=SPLIT,
        option="--groups",
    )
    check_size(len(ids), trial.max())

    target, response = _targets_and_responses(table, reading.target_category)
    _check_both_kinds(target)
    arrays = np.full((2, len(ids), trial.max()), np.nan, np.float32)
    arrays[:, person, trial - 1] = target, response
    trials = trials_dataset(arrays[0], arrays[1], ids)
    if (right := _right_of_several(table, reading.target_category, target, response)) is not None:
        accuracy = pd.Series(right).groupby(person).mean().to_numpy()
        trials["accuracy_on_all"] = ("participant", accuracy)
    for name in groups:
        remedy = f"A person belongs to one group. Select with --where '{name}=...'."
        labels = table.per_person(
            name, table.recoded(name, SPELLINGS.get(name, {})).labels(name), person, remedy
        )
        table.complete(name, labels[person])
        if len(set(labels)) > MAX_GROUPS:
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


def _trial_numbers(table: Table, within: str | None, person: np.ndarray) -> np.ndarray:
    trial = numbering.read_numbers(table, "trial")
    if within:
        trial = _over_blocks(table, within, trial, person)
    trial = numbering.counted_from_one(table, "trial", trial, person)
    numbering.refuse_gaps(table, "trial", trial, person)
    if trial.min() > 1:
        table.notes.append(f"The first trial is number {trial.min()}, and was counted as 1.")
    table.refuse(trial > MAX_TRIALS, "trial", f"takes a session past {MAX_TRIALS:,} trials")
    return trial - trial.min() + 1


def _over_blocks(table: Table, name: str, trial: np.ndarray, person: np.ndarray) -> np.ndarray:
    """Put blocks end to end, wherever the numbers of each begin."""
    block, labels = levels(table.complete(name, table.labels(name)))
    if len({re.sub(r"\d+", "", label) for label in labels}) > 1:
        earlier = pd.Series(block).groupby(person).shift().to_numpy()
        remedy = f"Number the blocks in their order, as in --value '{name}:{labels[-1]}=1'."
        table.refuse(block < earlier, name, "has no number, so its place is unclear", remedy)
    check_size(person.max() + 1, len(labels))
    for code in range(len(labels)):
        rows = block == code
        # The checks of a whole session apply to each block.
        numbering.refuse_strays(table.subset(rows), "trial", trial[rows], person[rows])
    place = trial - pd.Series(trial).groupby(block).transform("min").to_numpy() + 1
    lengths = pd.Series(place).groupby([person, block]).max().unstack()
    # Where most people have a block's full length, the rest lost trials; otherwise it varies.
    longest = lengths.max()
    is_fixed = (lengths == longest).sum() >= lengths.count() / 2
    lengths = lengths.mask(np.broadcast_to(is_fixed, lengths.shape)).fillna(longest).astype(int)
    return place + (lengths.cumsum(axis=1) - lengths).to_numpy()[person, block]


def _right_of_several(
    table: Table, target_category: str | None, target: np.ndarray, response: np.ndarray
) -> np.ndarray | None:
    """Where people chose among more than two categories, whether each answer was right."""
    if target_category is None and not table.find("category"):
        return None
    name = _category_column(table)
    category = table.text(name)
    known = set(category) - {""}
    if len(known) <= 2:
        return None
    if target_category is not None:
        answer = table.text("response") if table.find("response") else category[:0]
        return category == answer if len(set(answer) & known) > 2 else None
    # Someone has reduced the task to two answers, and kept the real ones in another column.
    for column in table.frame.columns:
        if key(column) != key(table.column(name)) and table.frame[column].nunique() <= 2 * len(
            known
        ):
            answer = table.text(column)
            says_target = among(answer, set(category[target == 1]))
            if len(set(answer) & known) > 2 and (says_target == (response == 1)).all():
                return category == answer
    return None


def _category_column(table: Table) -> str:
    return "category" if table.find("category") or not table.find("target") else "target"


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
    return table.recoded("correct", UNANSWERED).flags("correct", RIGHT, WRONG)


def _one_against_the_rest(table: Table, wanted: str) -> tuple[np.ndarray, np.ndarray]:
    name = _category_column(table)
    category = table.complete(name, table.labels(name))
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
    is_category = among(response, known)
    blank = ~is_category & among(response, (x for x in set(response) if x.casefold() in MISSING))
    table.refuse(
        ~is_category & ~blank,
        "response",
        "is not one of the categories",
        "Mark no answer as in --value response:0=NA.",
    )
    return 1.0 * (category == wanted), np.where(blank, np.nan, response == wanted)


def _check_dataset(trials: xr.Dataset) -> None:
    for name in ("target", "response"):
        if name not in trials or not set(DIMS) <= set(trials[name].dims) <= {"replication", *DIMS}:
            raise InputError(f"The Dataset needs a variable {name!r} over participant and trial.")
        if not (trials[name].isin([0, 1]) | trials[name].isnull()).all():
            raise InputError(f"The variable {name!r} must be 0, 1 or NaN.")
    if not np.array_equal(trials.trial, np.arange(1, trials.sizes["trial"] + 1)):
        raise InputError("The coordinate 'trial' must count from 1, without gaps.")
    if "learner" in trials and not (trials.learner.isin([0, 1]) | trials.learner.isnull()).all():
        raise InputError("The variable 'learner' must be 0, 1 or NaN.")
    check_size(trials.sizes["participant"], trials.sizes["trial"])
    _check_both_kinds(trials.target.values)


def _check_both_kinds(target: np.ndarray) -> None:
    for code, kind in ((1, "targets"), (0, "non-targets")):
        if not (target == code).any():
            raise InputError(
                f"There are no {kind}: 'target' is {code} in no row. Check its coding, and any "
                "--where or --value."
            )
