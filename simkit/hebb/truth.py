"""The population that simulated people are drawn from."""

import json
import math
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import pydantic
import xarray as xr
from pydantic import Field
from scipy.optimize import brentq

from simkit.data import stored
from simkit.data.reading import MAX_CYCLES
from simkit.errors import InputError, unknown
from simkit.hebb import models
from simkit.hebb.analysis import Bounds
from simkit.hebb.design import Design
from simkit.hebb.model import Effect, Model, Person
from simkit.hebb.population import Population, is_shared
from simkit.hebb.scale import Scale, scale_of
from simkit.inference.priors import distribution
from simkit.seeds import stream


class Truth(Bounds):
    """Any population parameter may be set by name, as may a mean in its natural unit."""

    model_config = pydantic.ConfigDict(extra="allow")

    model: Any = None
    """The generating model: the pilot's, or else the mixture."""
    cycles: Annotated[int, Field(ge=3, le=MAX_CYCLES)] | None = None
    """The length of experiment that the values are stated for: the pilot's, or the design's."""
    groups: dict[str, dict[str, float]] = Field(default_factory=dict)
    """The values in which each group differs."""
    pilot: Any = None
    """A fit, or the path of its fit.nc: each replication takes one draw from its posterior."""


@dataclass(frozen=True)
class World:
    """A truth made definite for one design."""

    model: Model
    scale: Scale
    values: dict[str, dict[str, float]]  # by group; the only group of a plain design is ""
    draws: Population | None = None  # a pilot's posterior, as (draw, group)
    priors: dict[str, Any] | None = None  # to draw from instead
    pilot_layout: dict[str, float] | None = None
    pilot_is_sham: bool = False

    def population(self, seed: int, replication: int) -> Population:
        """Each parameter's true value in each group."""
        rng, groups = stream(seed, replication, "population"), len(self.values)
        table = {name: np.full(groups, float(value)) for name, value in self.model.truth.items()}
        if self.draws:
            draw = rng.integers(len(next(iter(self.draws.values()))))
            table |= {name: x[draw] * np.ones(groups) for name, x in self.draws.items()}
        for name, numbers in (self.priors or {}).items():
            size = 1 if is_shared(name) else groups
            own = stream(seed, replication, "prior", name)
            table[name] = distribution(name, numbers).rvs(size, random_state=own) * np.ones(groups)
        for group, values in enumerate(self.values.values()):
            for name in values.keys() & table.keys():
                table[name][group] = values[name]
            for effect in self.model.all_effects:
                if effect.unit and effect.unit.name in values:
                    means = {e.name: table[f"{e.name}_mean"][group] for e in self.model.all_effects}
                    mean = _from_unit(effect, values[effect.unit.name], means, self.scale)
                    table[f"{effect.name}_mean"][group] = mean
        return table


def resolve(truth: Truth, design: Design) -> tuple[Design, World]:
    """Fill in what a pilot implies, and check every value."""
    draws, layout, groups = None, None, list(truth.groups) or [""]
    is_sham = False
    if truth.pilot is not None:
        pilot = load_pilot(truth.pilot)
        is_sham = json.loads(pilot.attrs["settings"])["sham"]
        truth, layout = _implied_by(pilot, truth)
        design = Design(**layout | design.given())
        groups = list(truth.groups) or [
            str(g) for g in pilot["posterior"].coords.get("group", xr.DataArray([""])).values
        ]
        draws = _pilot_draws(pilot["posterior"].to_dataset(), groups)
    model = models.find(truth.model or "mixture")
    truth.check_chance(design.chance)
    scale = scale_of(np.arange(1, (truth.cycles or design.cycles) + 1), truth, design.chance)
    common = truth.model_extra or {}
    values = {group: _checked(model, common, truth.groups.get(group, {})) for group in groups}
    if draws:
        draws = {name: x for name, x in draws.items() if name in model.truth}
        _refuse_gaps(model, draws, values)
    world = World(model, scale, values, draws, pilot_layout=layout, pilot_is_sham=is_sham)
    world.population(0, 1)  # a value that no person can have is refused here
    return design, world


def load_pilot(pilot: Any) -> xr.DataTree:
    if not isinstance(pilot, xr.DataTree | str | Path):
        raise InputError(f"truth.pilot must name the folder of a fit, not {pilot!r}.")
    if not isinstance(pilot, xr.DataTree):
        path = Path(pilot)
        pilot = stored.load(path / "fit.nc" if path.is_dir() else path)
    if "posterior" not in pilot.children:
        raise InputError("The pilot must be a fit: the fit.nc that `simkit fit` writes.")
    if {"replication", "level"} & set(pilot["posterior"].dims):
        raise InputError("The pilot holds several fits. Fit one condition alone, with --where.")
    if not pilot["convergence"]["converged"]:
        raise InputError(
            "The pilot's fit did not converge. Fit it again with a higher --max-draws."
        )
    return pilot


def _implied_by(pilot: xr.DataTree, truth: Truth) -> tuple[Truth, dict[str, Any]]:
    """The truth with the pilot's model and scale, and the pilot's own design."""
    settings, trials = json.loads(pilot.attrs["settings"]), pilot["observed_data"].to_dataset()
    implied = {name: settings[name] for name in Bounds.model_fields}
    implied["cycles"] = int(np.ptp(trials["cycle"].values)) + 1
    for name, value in implied.items():
        if truth.given().get(name, value) not in (value, None):
            raise InputError(
                f"truth.{name} must be the pilot's, {value}: its draws were made for that."
            )
    lists = trials["correct"].notnull().sum("list")
    layout = {
        "cycles": implied["cycles"],
        "fillers": max(int(lists.where(lists > 0).median()) - 1, 1),
        "items": int(trials["items"].where(trials["correct"].notnull()).median()),
        "chance": settings["chance"],
    }
    truth = truth.replace(**implied, model=truth.model or settings["model"])
    return truth, layout


def _pilot_draws(posterior: xr.Dataset, groups: list[str]) -> Population:
    if "group" in posterior.dims:
        known = [str(group) for group in posterior.group.values]
        for group in set(groups) - set(known):
            raise unknown("group of the pilot", group, known)
        posterior = posterior.sel(group=groups)
    count = posterior.sizes["chain"] * posterior.sizes["draw"]
    draws = {str(name): x.values.reshape(count, -1) for name, x in posterior.items()}
    return {"item_correlation": np.zeros((count, 1))} | draws


def _refuse_gaps(model: Model, draws: Population, values: dict[str, dict[str, float]]) -> None:
    """Beside a pilot, a built-in default would pass for something that was measured."""
    units = {f"{effect.name}_mean": effect.unit.name for effect in model.all_effects if effect.unit}
    missing = [
        name
        for name in model.truth
        if name not in draws
        and not all(name in own or units.get(name) in own for own in values.values())
    ]
    if missing:
        raise InputError(
            f"The {model.name} model needs {', '.join(missing)}, which the pilot's fit does not "
            f"have. Set them in [truth], or fit the pilot with --model {model.name}."
        )


def _checked(model: Model, common: dict[str, Any], own: dict[str, float]) -> dict[str, float]:
    twins = {e.unit.name: f"{e.name}_mean" for e in model.all_effects if e.unit}
    for given in (common, own):
        for unit, mean in twins.items():
            if unit in given and mean in given:
                raise InputError(
                    f"The truth sets both {unit} and {mean}, which are the same thing."
                )
    # A group's own mean replaces the common one, in whichever unit that was given.
    values = {name: x for name, x in common.items() if twins.get(name) not in own} | own
    for name, value in values.items():
        if name not in model.truth and name not in twins:
            known = [*model.truth, *twins, *Truth.model_fields]
            raise unknown(f"truth of the {model.name} model", name, known)
        if (
            isinstance(value, bool)
            or not isinstance(value, int | float | np.number)
            or not math.isfinite(value)
        ):
            raise InputError(f"The truth {name} must be a number, not {value!r}.")
        if name.endswith("_sd") and value < 0:
            raise InputError(f"The truth {name} must not be negative.")
        if name == "item_correlation" and not 0 <= value < 1:
            raise InputError(f"The truth {name} must be at least 0 and below 1.")
        if model.members and name == model.members.share and not 0 <= value <= 1:
            raise InputError(f"The truth {name} must lie between 0 and 1.")
    return {name: float(value) for name, value in values.items()}


def _from_unit(effect: Effect, target: float, means: dict[str, Any], scale: Scale) -> float:
    unit = effect.unit
    assert unit

    def reading(mean: float) -> float:
        return float(unit.convert(Person(**means | {effect.name: np.float64(mean)}), scale))

    low, high = sorted((reading(-30), reading(30)))
    if not low < target < high:
        raise InputError(
            f"The truth {unit.name} must lie between {low:.4g} and {high:.4g}, not at {target}."
        )
    return float(brentq(lambda mean: reading(mean) - target, -30, 30))
