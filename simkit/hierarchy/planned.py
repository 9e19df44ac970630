"""Match the columns that a study's analysis names, for real data, to what its truth simulates."""

from typing import Any

import xarray as xr

from simkit.base.errors import InputError, refuse_unknown
from simkit.experiment.episodes import declared, layout_of
from simkit.experiment.layout import (
    BETWEEN,
    FACTOR_ROLES,
    IN_FORMULAS,
    LIST,
    ORDER,
    SOME_FACTOR,
    UNKNOWN,
    WITHIN,
    Layout,
)
from simkit.hierarchy.settings import BaseSelection, SamplingSettings, each_of

KEYS = {  # in [analysis], and in [truth]
    BETWEEN: ("group", "groups"),
    WITHIN: ("within", "conditions"),
    LIST: ("repeated_list", "lists"),
}


def planned[Selection: BaseSelection](
    settings: Selection, layout: Layout, *, counterbalanced: bool
) -> Selection:
    """With every factor and covariate of the truth, under its own name unless another is given."""
    found: dict[str, Any] = {}
    for role, (setting, table) in KEYS.items():
        given = settings.columns[role]
        simulated = _varying(layout, role)
        if given and not simulated:
            raise InputError(f"analysis.{setting} needs two or more [truth.{table}.NAME].")
        if given and len(given) != len(simulated):
            raise InputError(f"analysis.{setting} needs a column for each of {simulated}.")
        names = given if given and set(given) != set(simulated) else simulated
        found[setting] = (names[0] if len(names) == 1 else names) or None
    if isinstance(settings, SamplingSettings):
        defaults = {"covariate": list(layout.covariates), "order": counterbalanced and layout.order}
        found |= {name: x for name, x in defaults.items() if getattr(settings, name) is None and x}
        refuse_unknown("covariate of the truth", each_of(settings.covariate), layout.covariates)
        if settings.order and not (counterbalanced and layout.count(WITHIN) > 1):
            raise InputError("analysis.order needs [truth.conditions.NAME], counterbalanced.")
    settings = settings.replace(**found)
    strangers = [k for k, role in settings.roles.items() if role in (UNKNOWN, SOME_FACTOR)]
    known = [*settings.roles.keys() - strangers, *layout.covariates]
    refuse_unknown("name in a formula", strangers, sorted(known))
    return settings


def as_recorded(simulated: xr.Dataset, settings: BaseSelection) -> xr.Dataset:
    """With the predictors that `planned` settings name."""
    layout = layout_of(simulated)
    roles = {
        k: IN_FORMULAS if x in (UNKNOWN, SOME_FACTOR) else x for k, x in settings.roles.items()
    }
    sources = {name: ORDER if role == ORDER else name for name, role in roles.items()}
    for role in FACTOR_ROLES:
        sources |= zip(settings.columns[role], _varying(layout, role), strict=True)
    return declared(simulated, roles, {k: simulated[x].variable for k, x in sources.items()})


def _varying(layout: Layout, role: str) -> list[str]:
    return [x.name for x in layout.factors if x.role == role and len(x.levels) > 1]
