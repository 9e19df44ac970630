"""What a Dataset of trials says of its episodes: whose each is, and in which cell.

An episode is one person's run of trials in one cell. Where people have several, the Dataset has a
dimension `episode` in the place of `participant`, which is then a variable over it. Its attribute
`predictors` lists the variables that are factors, covariates or the order.
"""

import json
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import xarray as xr

from simkit.experiment.layout import (
    BETWEEN,
    COVARIATE,
    FACTOR_ROLES,
    IN_FORMULAS,
    LIST,
    ORDER,
    WITHIN,
    Factor,
    Layout,
    in_order,
)
from simkit.tables.table import levels

# Of variables and dimensions that trials or results have anyway.
TAKEN = (
    *("participant", "episode", "replication", "level", "parameter", "awareness"),
    *("cycle", "list", "trial", "repeated", "correct", "items"),
)


class Predictor(NamedTuple):
    name: str  # as the user calls it
    role: str
    variable: str  # that holds it


class Episodes(NamedTuple):
    """Each array runs over the episodes."""

    cell: np.ndarray
    person: np.ndarray
    session: np.ndarray
    scores: dict[str, np.ndarray]  # the covariates and the order, by name

    @property
    def size(self) -> int:
        return len(self.cell)

    @property
    def firsts(self) -> np.ndarray:
        """The index of each person's first."""
        return np.unique(self.person, return_index=True)[1]


def unit_of(trials: xr.Dataset) -> str:
    """The dimension that runs over the episodes."""
    return "episode" if "episode" in trials.dims else "participant"


def predictors_of(trials: xr.Dataset) -> list[Predictor]:
    if "predictors" not in trials.attrs and "group" in trials:  # as format 1 may have it
        return [Predictor("group", BETWEEN, "group")]
    return [Predictor(*one) for one in json.loads(trials.attrs.get("predictors", "[]"))]


def is_free_name(name: str) -> bool:
    """Whether a variable can be called so."""
    return name.isidentifier() and name not in TAKEN and not name.startswith("true_")


def declared(
    trials: xr.Dataset, roles: Mapping[str, str], values: Mapping[str, Any], *, aliased: bool = True
) -> xr.Dataset:
    """With these predictors and no others. If `aliased`, a sole between factor is `group` too."""
    predictors = [
        Predictor(name, role, name if is_free_name(name) else f"predictor_{number}")
        for number, (name, role) in enumerate(roles.items(), 1)
    ]
    variables = {one.variable: values[one.name] for one in predictors}
    between = [name for name, role in roles.items() if role == BETWEEN]
    if aliased and len(between) == 1:
        variables.setdefault("group", values[between[0]])
    trials = trials.drop_vars([*variables, "group"], errors="ignore").assign(variables)
    return trials.assign_attrs(predictors=json.dumps(predictors))


def as_episodes(trials: xr.Dataset) -> xr.Dataset:
    """From trials whose `participant` has each person once for each of their episodes."""
    within = [x.variable for x in predictors_of(trials) if x.role in (WITHIN, LIST)]
    if not within:
        return trials
    people = trials.participant.values
    names = zip(people, *(trials[name].values for name in within), strict=True)
    trials = trials.drop_vars("participant").rename_dims(participant="episode")
    trials = trials.assign_coords(episode=np.array([", ".join(x) for x in names], object))
    return trials.assign(participant=("episode", people))


def layout_of(trials: xr.Dataset) -> Layout:
    predictors = predictors_of(trials)

    def names(role: str) -> tuple[str, ...]:
        return tuple(one.name for one in predictors if one.role == role)

    factors = [
        Factor(name, role, tuple(levels(trials[variable].values)[1]))
        for name, role, variable in predictors
        if role in FACTOR_ROLES
    ]
    order = next(iter(names(ORDER)), None)
    return Layout(in_order(factors), names(COVARIATE), order, names(IN_FORMULAS))


def episodes_of(trials: xr.Dataset) -> Episodes:
    layout = layout_of(trials)
    values = {one.name: trials[one.variable].values for one in predictors_of(trials)}
    cell = np.zeros(trials.sizes[unit_of(trials)], int)
    for factor in layout.factors:
        cell = cell * len(factor.levels) + levels(values.pop(factor.name))[0]
    person = np.arange(len(cell))
    if unit_of(trials) == "episode":
        person = pd.factorize(trials.participant.values)[0]
    session = pd.factorize(person * len(layout.cells) + cell // layout.count(LIST))[0]
    return Episodes(cell, person, session, {k: x.astype(float) for k, x in values.items()})


def people_of(trials: xr.Dataset) -> np.ndarray:
    """Their IDs, each once."""
    ids = trials.participant.values
    return pd.unique(ids) if unit_of(trials) == "episode" else ids


def sorted_cells(layout: Layout) -> list[int]:
    """The indices of its cells, in the order that `layout_of` gives their trials."""
    factors = (
        x._replace(levels=tuple(levels(np.array(x.levels, object))[1])) for x in layout.factors
    )
    return list(map(layout.cells.index, Layout(tuple(factors)).cells))
