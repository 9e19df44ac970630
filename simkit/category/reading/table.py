"""From a table of category trials to their Dataset."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr

from simkit.base.errors import InputError
from simkit.base.limits import MAX_GROUPS, MAX_TRIALS
from simkit.category.reading.answers import read_answers, right_of_several
from simkit.category.reading.dataset import (
    check_dataset,
    check_every_kind,
    check_size,
    scored,
    to_table,
    trials_dataset,
)
from simkit.category.reading.options import CategoryReading
from simkit.experiment.episodes import as_episodes, declared, unit_of
from simkit.experiment.predictors import Roles, in_dataset, read_sessions, resolved
from simkit.results import netcdf
from simkit.tables import numbering
from simkit.tables.clashes import refuse_clash
from simkit.tables.conditions import check_conditions, split_by
from simkit.tables.person_variables import person_labels
from simkit.tables.table import Source, Table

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
ABOUT_A_TRIAL = ("target", "category", "response", "correct")
LEFT_BLANK = 5  # so many unanswered trials at the end of a session were never shown
USUAL_GROUPS = ("configuration", "button", "group")
SPLIT = "select one with --where '{column}={value}'"
SPELLINGS = {
    "button": {"left": "left", "right": "right"},  # in any case
    "configuration": {f"{number}.0": number for number in "1234"},
}


def read(
    source: Source,
    reading: CategoryReading,
    groups: Sequence[str] | None = None,
    *,
    like: Sequence[str] = (),
) -> xr.Dataset:
    """Checked trials, with a variable for each of `groups`: by default, the usual three.

    Trials that are `like` others, whose categories that names, need not show every category.
    """
    source = _opened(source)
    if isinstance(source, xr.Dataset) and not reading.given() and unit_of(source) != "episode":
        labels = {name: person_labels(source, name) for name in groupings(source, groups)}
        trials = source.assign(labels).transpose(..., "participant", "trial")
    else:
        trials = _with_groups(_table_of(source, reading), reading, groups, like)
    if not like:
        check_every_kind(trials)
    return trials


def read_episodes(
    source: Source,
    reading: CategoryReading,
    roles: Roles,
    by: str | None = None,
    *,
    like: Sequence[str] = (),
) -> dict[str, xr.Dataset]:
    """For a fit: scored trials with these predictors, for each level of `by` or under "" alone."""
    source = _opened(source)
    is_whole = isinstance(source, xr.Dataset) and not (reading.given() or by)
    found = in_dataset(source, roles) if isinstance(source, xr.Dataset) and is_whole else None
    if found is not None:
        parts = {"": found.transpose(..., unit_of(found), "trial")}
    else:
        tables = split_by(_table_of(source, reading), by)
        parts = {k: _with_predictors(x, reading, roles, like) for k, x in tables.items()}
    if not like:
        for trials in parts.values():
            check_every_kind(trials)
    return {level: scored(trials) for level, trials in parts.items()}


def groupings(trials: xr.Dataset, asked: Sequence[str] | None) -> list[str]:
    """Those asked for; by default, whichever of the usual three these trials have."""
    return [name for name in USUAL_GROUPS if name in trials] if asked is None else list(asked)


def _opened(source: Source) -> Source:
    if isinstance(source, str | Path) and Path(source).suffix == ".nc":
        source = netcdf.read_trials(Path(source), "category")
    if isinstance(source, xr.Dataset):
        check_dataset(source)
    return source


def _table_of(source: Source, reading: CategoryReading) -> Table:
    if isinstance(source, xr.Dataset):
        if source.sizes.get("replication", 1) > 1:
            raise InputError("A batch of replications cannot be filtered. Select one.")
        source = to_table(source)
    table = Table(source, NAMES, reading)
    _require_columns(table)
    table = table.without(table.is_blank(*ABOUT_A_TRIAL), "hold no trial")
    if reading.drop_duplicates:
        table.column("trial")
        copies = table.frame.duplicated().to_numpy()
        table = table.subset(~copies)
        table.notes.append(f"{copies.sum():,} repeated rows were dropped.")
    return table


def _require_columns(table: Table) -> None:
    right_answer = "target"
    if not table.find("target") and (table.find("category") or table.likely("category")):
        right_answer = "category"
    table.require("participant", right_answer, "correct" if table.find("correct") else "response")


def _with_groups(
    table: Table, reading: CategoryReading, groups: Sequence[str] | None, like: Sequence[str]
) -> xr.Dataset:
    person, ids = table.participants()
    groups = [name for name in USUAL_GROUPS if table.find(name)] if groups is None else groups
    trials = _sessions(table, reading, person, ids, groups, like, option="--groups")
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
    return trials


def _with_predictors(
    table: Table, reading: CategoryReading, asked: Roles, like: Sequence[str]
) -> xr.Dataset:
    person, ids = table.participants()
    roles = resolved(table, asked, person)
    for name in SPELLINGS.keys() & roles.keys():
        table = table.recoded(name, SPELLINGS[name])
    sessions = read_sessions(table, roles, person)
    ids = [ids[i] for i in sessions.person]
    trials = _sessions(table, reading, sessions.of_row, ids, list(roles), like, option="--group")
    values = {name: ("participant", x) for name, x in sessions.values.items()}
    return as_episodes(declared(trials, roles, values))


def _sessions(
    table: Table,
    reading: CategoryReading,
    session: np.ndarray,
    ids: list[str],
    handled: Sequence[str],
    like: Sequence[str],
    *,
    option: str,
) -> xr.Dataset:
    """`session` is each row's, and `ids` has each session's person. `option` compares groups."""
    trial = _trial_numbers(table, session)
    identity = pd.DataFrame({"person": session, "trial": trial})
    split = SPLIT + (", or fit them all with --within '{column}'" if option == "--group" else "")
    anew = split + ", or if trials are numbered anew in each, add --trial-within '{column}'"
    remedy = "Each person's trials need numbers of their own."
    refuse_clash(table, identity, "has trial {trial} more than once", NAMES, anew, remedy)
    handled = [*handled, *([reading.trial_within] if reading.trial_within else [])]
    every = np.ones(len(table), bool)
    check_conditions(table, session, rows=every, handled=handled, split=split, option=option)
    check_size(len(ids), trial.max())

    target, response, names = read_answers(table, reading.target_category, like)
    arrays = np.full((2, len(ids), trial.max()), np.nan, np.float32)
    arrays[:, session, trial - 1] = target, response
    _end_at_last_answer(table, *arrays)
    trials = trials_dataset(arrays[0], arrays[1], ids, names)
    right = None if names else right_of_several(table, reading.target_category, target, response)
    if right is not None:
        accuracy = pd.Series(right).groupby(session).mean().to_numpy()
        trials["accuracy_on_all"] = ("participant", accuracy)
    return trials.assign_attrs(notes="\n".join(table.notes))


def _end_at_last_answer(table: Table, target: np.ndarray, response: np.ndarray) -> None:
    """A file may list every planned trial of a session that stopped early."""
    is_answered = np.isfinite(response)
    after_last = (is_answered[:, ::-1].cumsum(1)[:, ::-1] == 0) & is_answered.any(1)[:, None]
    has_ended = (after_last & np.isfinite(target)).sum(1) >= LEFT_BLANK
    target[after_last & has_ended[:, None]] = np.nan
    if has_ended.any():
        table.notes.append(
            f"In {has_ended.sum():,} of {len(target):,} sessions the last rows have no answers, so "
            "the session was taken to end before them."
        )


def _trial_numbers(table: Table, person: np.ndarray) -> np.ndarray:
    if not table.find("trial") and table.reading.renumber:
        table.notes.append("Each person's trials were numbered in the order of their rows.")
        return numbering.in_row_order(person) + 1
    if not table.find("trial") and not table.likely("trial"):
        raise InputError(
            "There is no column 'trial'. Name yours with --column trial=COLUMN; or, if the rows "
            "are in the order of the trials, add --renumber.",
            {"renumber": True},
        )
    trial = numbering.read_trials(table, person)
    if trial.min() > 1:
        table.notes.append(f"The first trial is number {trial.min()}, and was counted as 1.")
    table.refuse(trial > MAX_TRIALS, "trial", f"takes a session past {MAX_TRIALS:,} trials")
    return trial - trial.min() + 1
