"""A fit as tables: the population, and each episode."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from simkit.experiment.episodes import TAKEN, predictors_of, unit_of
from simkit.hierarchy.curves import Person
from simkit.hierarchy.estimation import Fit
from simkit.hierarchy.parameters import labelled
from simkit.hierarchy.population import readable

INTERVAL = (0.025, 0.975)
MIN_MEMBER_DRAWS = 10


def summarised(draws: Mapping[str, np.ndarray], index: str = "parameter") -> pd.DataFrame:
    rows = {name: [x.mean(), x.std(ddof=1), *np.quantile(x, INTERVAL)] for name, x in draws.items()}
    table = pd.DataFrame.from_dict(rows, "index", float, ["mean", "sd", "lower", "upper"])
    return table.rename_axis(index)


def population_table(fit: Fit) -> pd.DataFrame:
    table = summarised(labelled(fit.population, fit.groups))
    return table.assign(**fit.posterior.diagnostics._asdict())


def natural_table(fit: Fit, begun_by: Sequence[int]) -> pd.DataFrame:
    quantities = readable(fit.model, fit.population, fit.scale, begun_by)
    for own in fit.likelihood.parameters:
        if own.unit:
            value = Person(**{own.name: fit.population[own.name]})
            quantities[own.unit.name] = np.asarray(own.unit.convert(value, fit.scale))
    return summarised(labelled(quantities, fit.groups), "quantity")


def participants_table(fit: Fit) -> pd.DataFrame:
    """Medians and intervals. What only learners have is given on condition of being one."""
    model = fit.model
    unit = unit_of(fit.trials)
    p_member = fit.posterior.p_member[: fit.episodes.size]
    columns = {"p_learner": p_member * model.learns}
    for name, draws in (model.in_units(fit.effects, fit.scale) | fit.effects).items():
        counts = fit.member | (name not in model.of_members())
        lower, median, upper = _quantiles(draws, counts, (INTERVAL[0], 0.5, INTERVAL[1]))
        columns |= {name: median, f"{name}_lower": lower, f"{name}_upper": upper}
    if model.members and not model.learns:
        columns["p_member"] = p_member
    if "group" in fit.trials:
        columns["group"] = fit.trials["group"].values
    columns["trials"] = np.isfinite(fit.trials.correct.values).reshape(len(p_member), -1).sum(1)
    whose = {"participant": fit.trials.participant.values} if unit == "episode" else {}
    predictors = {}
    for name, _, variable in predictors_of(fit.trials):
        is_taken = name in (*columns, *TAKEN) and variable != "group"
        predictors[f"{name}_" if is_taken else name] = fit.trials[variable].values
    every = whose | predictors | columns if whose else columns | predictors
    return pd.DataFrame(every, pd.Index(fit.trials[unit].values, name=unit))


def _quantiles(draws: np.ndarray, counts: np.ndarray, levels: Sequence[float]) -> np.ndarray:
    """Each person's quantiles over the draws that count."""
    ordered = np.sort(np.where(counts, draws, np.inf), 0)
    n = counts.sum(0)
    index = np.round(np.outer(levels, np.maximum(n - 1, 0))).astype(int)
    return np.where(n >= MIN_MEMBER_DRAWS, np.take_along_axis(ordered, index, 0), np.nan)
