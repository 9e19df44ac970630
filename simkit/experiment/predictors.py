"""Read the factors, covariates and order that an analysis asks for, from a table or a Dataset."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd
import xarray as xr

from simkit.base.errors import InputError
from simkit.base.limits import MAX_GROUPS
from simkit.experiment.episodes import declared, predictors_of
from simkit.experiment.layout import (
    BETWEEN,
    COVARIATE,
    IN_FORMULAS,
    LIST,
    ORDER,
    SOME_FACTOR,
    UNKNOWN,
    WITHIN,
)
from simkit.tables.person_variables import person_labels, person_numbers
from simkit.tables.table import Table, levels

Roles = Mapping[str, str]  # by the name of a column


class Sessions(NamedTuple):
    """A session is one person in one combination of the within-person conditions."""

    of_row: np.ndarray
    person: np.ndarray  # of each session
    values: dict[str, np.ndarray]  # of each predictor, but for a factor of lists


def resolved(table: Table, asked: Roles, person: np.ndarray) -> dict[str, str]:
    """Text is a factor, and a number is a covariate."""
    roles = dict(asked)
    for name, role in asked.items():
        if table.find(name) is None:
            columns = ", ".join(table.frame.columns[:40])
            raise InputError(f"There is no column {name!r}. The header row has: {columns}.")
        if role == UNKNOWN and table.matches(name, r"[-+]?[.,]?\d.*(?<![a-z])").mean() > 0.5:
            roles[name] = IN_FORMULAS
        elif role in (UNKNOWN, SOME_FACTOR):
            labels = pd.Series(table.labels(name))
            varies = labels.mask(labels == "").groupby(person).nunique().max() > 1
            roles[name] = WITHIN if varies else BETWEEN
    return roles


def read_sessions(table: Table, roles: Roles, person: np.ndarray) -> Sessions:
    labels = {k: read_levels(table, k) for k, role in roles.items() if role == WITHIN}
    session = person
    for each in labels.values():
        session = np.unique(session * MAX_GROUPS + levels(each)[0], return_inverse=True)[1]
    first = np.unique(session, return_index=True)[1]
    values = {name: each[first] for name, each in labels.items()}
    for name, role in roles.items():
        if role == BETWEEN:
            remedy = (
                "A person belongs to one group. For a within-person condition use --within "
                f"'{name}'."
            )
            each = table.per_person(name, table.labels(name), person, remedy)
            _check_count(name, table.complete(name, each[person]), "groups")
            values[name] = each[person[first]]
        elif role in (COVARIATE, IN_FORMULAS):
            remedy = (
                "A covariate must not vary within a person. Give each person one score; or, if it "
                f"is a condition, use --within '{name}'."
            )
            each = table.per_person(name, table.numbers(name), person, remedy)
            values[name] = each[person[first]]
        elif role == ORDER:
            remedy = "The order is a session's place in a person's sequence, so it needs --within."
            places = table.whole_numbers(name, 0, MAX_GROUPS)
            values[name] = table.per_person(name, places, session, remedy)
            table.complete(name, values[name][session])
    return Sessions(session, person[first], values)


def read_levels(table: Table, name: str) -> np.ndarray:
    labels = table.complete(name, table.labels(name))
    _check_count(name, labels, "levels")
    return labels


def _check_count(name: str, labels: np.ndarray, what: str) -> None:
    if (found := len(pd.unique(labels))) > MAX_GROUPS:
        raise InputError(f"Column {name!r} has {found} {what}; it needs 2 to {MAX_GROUPS}.")


def in_dataset(trials: xr.Dataset, asked: Roles) -> xr.Dataset | None:
    """The Dataset with these predictors; or None if its episodes are not the ones asked for."""
    own = {one.name: one.role for one in predictors_of(trials)}
    roles = {k: own.get(k, x) if x in (UNKNOWN, SOME_FACTOR) else x for k, x in asked.items()}
    roles |= {k: IN_FORMULAS for k, x in asked.items() if (x, roles[k]) == (UNKNOWN, COVARIATE)}

    def within(every: Roles) -> set[tuple[str, str]]:
        return {(name, role) for name, role in every.items() if role in (WITHIN, LIST)}

    if within(roles) != within(own) or {UNKNOWN, SOME_FACTOR} & set(roles.values()):
        return None
    if "episode" in trials.dims and not within(own):
        return None
    values = {}
    for name, role in roles.items():
        is_factor = role in (BETWEEN, WITHIN, LIST)
        values[name] = person_labels(trials, name) if is_factor else person_numbers(trials, name)
        if "episode" in trials.dims and role in (BETWEEN, COVARIATE, IN_FORMULAS):
            each = pd.DataFrame(values[name].transpose("episode", ...).values)
            if (each.groupby(trials.participant.values).nunique() > 1).any(axis=None):
                raise InputError(f"The variable {name!r} must not vary within a person.")
    return declared(trials, roles, values)
