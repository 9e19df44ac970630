"""A user's own rule for leaving people out."""

import numpy as np
import xarray as xr

from simkit.base.errors import InputError
from simkit.base.settings import Settings
from simkit.base.user_code import load_function, reporting
from simkit.experiment.episodes import unit_of


def with_loaded_rule[Rules: Settings](settings: Rules) -> Rules:
    """Load the rule in this process: a worker may not have its file, or have an older one."""
    rule = dict(settings)["exclude"]
    return settings if rule is None else settings.replace(exclude=load_function(rule, "exclude"))


def excluded_by(rule: object, trials: xr.Dataset) -> np.ndarray:
    """Whom the rule leaves out. It never sees the truth of a simulation."""
    people = trials.sizes[unit_of(trials)]
    if rule is None:
        return np.zeros(people, bool)
    with reporting("The exclude function"):
        out = np.asarray(load_function(rule, "exclude")(observable(trials)))
    if out.shape != (people,) or out.dtype != bool:
        raise InputError(
            f"The exclude function must return one true or false for each {unit_of(trials)}."
        )
    return out


def observable(data: xr.Dataset) -> xr.Dataset:
    """What a real experiment would have too."""
    return data.drop_vars([name for name in data.data_vars if str(name).startswith("true_")])


def exclusions_in_words(reasons: list[str], rule: str | None) -> list[str]:
    """A sentence for the methods, unless nobody was to be excluded. `rule` is the user's own."""
    every = [*reasons, f"the rule {rule}"] if rule else reasons
    return [f"Anyone was to be excluded for {' or '.join(every)}."] if every else []
