"""A truth as a user states it, and the world that follows from it."""

import math
from typing import Any

import numpy as np
import pydantic
from pydantic import Field

from simkit.base.errors import InputError, refuse_unknown, unknown
from simkit.base.settings import Proportion, Settings
from simkit.experiment.episodes import is_free_name
from simkit.experiment.layout import LIST, ORDER, WITHIN, Layout, in_order
from simkit.hierarchy.curves import AnyScale
from simkit.hierarchy.likelihoods import EMPIRICAL, find_likelihood
from simkit.hierarchy.likelihoods.beta_binomial import BETA_BINOMIAL
from simkit.hierarchy.pilot import Pilot
from simkit.hierarchy.stated import TABLES, Given, factors_in, parameter_of, statements, values_in
from simkit.hierarchy.structure import Structure
from simkit.hierarchy.task import Task
from simkit.hierarchy.world import World

RELIABILITY = "reliability"

Levels = dict[str, dict[str, Any]]


class BaseTruth(Settings):
    """Any population parameter may be set by name, as may a mean in its natural unit."""

    model_config = pydantic.ConfigDict(extra="allow")

    model: Any = None
    """The generating model: the pilot's, or else the paradigm's default."""
    likelihood: Any = None
    """How scores scatter: as in the pilot's fit, or else beta-binomial."""
    groups: Levels = Field(default_factory=dict)
    """The values in which each group differs."""
    conditions: Levels = Field(default_factory=dict)
    """The same for conditions that everyone is in, a session each."""
    lists: Levels = Field(default_factory=dict)
    """The same for repeated lists that are interleaved in a session."""
    between: dict[str, Levels] = Field(default_factory=dict)
    """Further factors like groups, each under its name."""
    within: dict[str, Levels] = Field(default_factory=dict)
    """Further factors like conditions."""
    consistency: Proportion | None = None
    """The person's share of each effect's variance."""
    covariates: dict[str, dict[str, float]] = Field(default_factory=dict)
    """For each, its correlation with some effects, and its reliability."""
    order: dict[str, float] | None = None
    """What each later session adds to some effects, in logits."""
    pilot: Any = None
    """A fit, or the path of its fit.nc: each replication takes one draw from its posterior."""

    @property
    def tables(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in TABLES}


def stated_layout(truth: BaseTruth, pilot: Pilot | None) -> Layout:
    factors = factors_in(truth.tables)
    covariates = list(truth.covariates)
    has_order = truth.order is not None
    if pilot:
        factors = pilot.joined_with(factors)
        covariates = list(dict.fromkeys([*pilot.covariates, *covariates]))
    names = [*(factor.name for factor in factors), *covariates]
    for name in names:
        if not is_free_name(name) or name == ORDER or names.count(name) > 1:
            raise InputError(
                f"A factor or covariate of the truth cannot be called {name!r}. It needs a name "
                "of its own, made of letters, digits and underscores."
            )
    has_sessions = Layout(in_order(factors)).count(WITHIN) > 1
    if has_order and not has_sessions:
        raise InputError("truth.order needs two or more [truth.conditions.NAME].")
    has_order = has_order or bool(pilot and pilot.layout.order and has_sessions)
    return Layout(in_order(factors), tuple(covariates), ORDER if has_order else None)


def world_of(truth: BaseTruth, task: Task, scale: AnyScale = None) -> World:
    """Fill in what a pilot implies, and check every value."""
    pilot = None if truth.pilot is None else Pilot(truth.pilot)
    layout = stated_layout(truth, pilot)
    model = task.find(truth.model or (pilot.model if pilot else task.default_model))
    likelihood = find_likelihood(truth.likelihood or BETA_BINOMIAL)
    likelihoods = (likelihood,) * len(layout.cells)
    draws = None
    if pilot:
        likelihoods, draws = pilot.carried_to(layout, truth.likelihood and likelihood)
        count = len(next(iter(draws.values())))
        draws = {name: np.full((count, 1), x) for name, x in model.absent_values.items()} | draws
    if likelihoods[0] == EMPIRICAL:
        raise InputError(
            "Simulating from the empirical likelihood needs its weights, from a truth.pilot that "
            "was fitted with it."
        )
    structure = Structure(model, layout)
    parameters = structure.parameters(likelihoods[0])
    refuse_unknown("effect in truth.order", truth.order or {}, structure.subjects)
    practice = {f"{subject}_per_{ORDER}": x for subject, x in (truth.order or {}).items()}
    said = list(statements((truth.model_extra or {}) | practice | truth.tables, layout))
    for name, value in (pair for one in said for pair in one.values.items()):
        if name in parameters:
            parameters[name].check_truth(value)
        elif name not in model.units:
            task.refuse_foreign("The truth", [name], [model])
            known = [*parameters, *model.units, *type(truth).model_fields]
            raise unknown(f"truth of the {model.name} model", name, known)
    world = World(
        model,
        likelihoods,
        scale,
        layout,
        values=tuple(values_in(cell, said, model) for cell in layout.cells),
        consistency=truth.consistency,
        correlations=_correlations(truth, structure.subjects),
        draws=draws and {name: x for name, x in draws.items() if name in parameters},
    )
    if pilot:
        _refuse_gaps(world)
    _check_sessions(world)
    return world


def _correlations(truth: BaseTruth, subjects: list[str]) -> dict[str, dict[str, float]]:
    """Of the scores as they are measured (Spearman 1904), by subject and covariate."""
    found: dict[str, Given] = {}
    for name, table in truth.covariates.items():
        refuse_unknown(f"effect in truth.covariates.{name}", table, [*subjects, RELIABILITY])
        reliability = table.get(RELIABILITY, 1.0)
        if not 0 <= reliability <= 1:
            raise InputError(f"The {RELIABILITY} of {name} must lie between 0 and 1.")
        for subject in (key for key in table if key != RELIABILITY):
            if not -1 < table[subject] < 1:
                raise InputError(
                    f"The correlation of {name} with {subject} must lie between -1 and 1."
                )
            found.setdefault(subject, {})[name] = table[subject] * math.sqrt(reliability)
    for subject, own in found.items():
        if sum(x**2 for x in own.values()) >= 1:
            raise InputError(
                f"The covariates, which are independent, would account for more than all of "
                f"{subject}. Lower their correlations."
            )
    return found


def _check_sessions(world: World) -> None:
    population = world.population(seed=0, replication=1)  # it refuses a value that nobody can have
    for name, own in world.parameters.items():
        by_list = population[name].reshape(-1, world.layout.count(LIST))
        if own.effect in world.structure.session_effects and np.ptp(by_list, 1).max() > 1e-9:
            raise InputError(
                f"The lists of a session share one {own.effect}, so they cannot differ in {name}."
            )


def _refuse_gaps(world: World) -> None:
    """Beside a pilot, a built-in default would pass for something that was measured."""
    model = world.model
    known = {*(world.draws or {}), *(term.parameter for term in world.structure.slopes)}
    known |= set.intersection(*({parameter_of(model, k) for k in given} for given in world.values))
    missing = [name for name in world.parameters if name not in known]
    if lacking := [name for name in missing if not name.endswith("_consistency")]:
        raise InputError(
            f"The {model.name} model needs {', '.join(lacking)}, which the pilot's fit does not "
            f"have. Set them in [truth], or fit the pilot with --model {model.name}."
        )
    if missing and world.consistency is None:
        raise InputError(
            "The pilot does not say how consistent people are from one episode to the next. Set "
            "truth.consistency."
        )
