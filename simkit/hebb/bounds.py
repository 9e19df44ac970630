"""Which bounds a model uses, and the chance level that must lie under them."""

from collections.abc import Sequence

import numpy as np
import xarray as xr

from simkit.base.errors import InputError
from simkit.hebb.models import MODELS
from simkit.hebb.settings import Bounds, ModelSettings
from simkit.hierarchy.model import Model

BOUNDS = {  # by the effect whose range they are
    "rate": ("min_rate", "max_rate"),
    "asymptote": ("min_asymptote", "max_asymptote"),
    "plateau": ("min_removed",),
}


def bounds_of(model: Model) -> set[str]:
    """Those that it uses. A user's own model may use any."""
    if model not in MODELS.values():
        return set(Bounds.model_fields)
    return {name for effect in model.all_effects for name in BOUNDS.get(effect.name, ())}


def check_chance(chance: float, bounds: Bounds, models: Sequence[Model]) -> None:
    if chance >= bounds.min_asymptote and any("min_asymptote" in bounds_of(x) for x in models):
        raise InputError(f"chance must be below min_asymptote ({bounds.min_asymptote}).")


def chance_of(trials: xr.Dataset, settings: ModelSettings) -> float:
    chance = float(trials.attrs.get("chance", 0)) if settings.chance is None else settings.chance
    if np.isnan(chance):
        raise InputError(
            "Column 'chance' differs between rows, and a fit has one chance level. Give it with "
            "--chance, or fit each apart with --by chance."
        )
    return chance
