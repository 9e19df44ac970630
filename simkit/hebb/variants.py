"""The other choices that a sensitivity analysis of a Hebb fit tries."""

from typing import Any

import xarray as xr

from simkit.hebb.bounds import chance_of
from simkit.hebb.models import GRADUAL, MIXTURE, ONSET, PLATEAU, STEP
from simkit.hebb.settings import FitSettings
from simkit.hierarchy.floors import other_floors
from simkit.hierarchy.likelihoods import BETA_BINOMIAL, EMPIRICAL
from simkit.hierarchy.problem import lists_of

Variants = dict[str, dict[str, Any]]  # changes to the settings, by the words for them


def variants_of(settings: FitSettings, trials: xr.Dataset) -> Variants:
    chance = chance_of(trials, settings)
    rivals = [PLATEAU, STEP, GRADUAL, *([MIXTURE] if chance < settings.min_asymptote else [])]
    found = _floors(settings, chance)
    found |= {f"the {x.name} model": {"model": x} for x in rivals if x != settings.model}
    if lists_of(trials).longest > 1:
        other = BETA_BINOMIAL if settings.likelihood == EMPIRICAL else EMPIRICAL
        found[f"the {other.name} likelihood"] = {"likelihood": other}
    return found


def _floors(settings: FitSettings, chance: float) -> Variants:
    if settings.model in (PLATEAU, STEP):
        name, floor = "min_removed", settings.min_removed
        floors = other_floors(floor)
    elif settings.model in (MIXTURE, ONSET):
        name, floor = "min_asymptote", settings.min_asymptote
        floors = [max(floor - 0.25, (floor + chance) / 2)]
    else:
        return {}
    return {f"a floor of {x:.3g}": {name: x} for x in floors if x != floor}
