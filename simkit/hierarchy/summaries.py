"""A fit as tables: the population, each person, and contrasts between groups."""

import itertools
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from simkit.hierarchy.curves import Person
from simkit.hierarchy.estimation import Fit
from simkit.hierarchy.parameters import labelled
from simkit.hierarchy.population import readable
from simkit.inference.evidence.savage_dickey import savage_dickey

INTERVAL = (0.025, 0.975)
MIN_MEMBER_DRAWS = 10
MAX_LOG = 700  # whose exponential a float can hold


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
    index = pd.Index(fit.trials.participant.values, name="participant")
    p_member = fit.posterior.p_member[: fit.people]
    columns = {"p_learner": p_member * model.learns}
    for name, draws in (model.in_units(fit.effects, fit.scale) | fit.effects).items():
        counts = fit.member | (name not in model.of_members())
        lower, median, upper = _quantiles(draws, counts, (INTERVAL[0], 0.5, INTERVAL[1]))
        columns |= {name: median, f"{name}_lower": lower, f"{name}_upper": upper}
    if model.members and not model.learns:
        columns["p_member"] = p_member
    if len(fit.groups) > 1:
        columns["group"] = fit.trials["group"].values
    columns["trials"] = np.isfinite(fit.trials.correct.values).reshape(fit.people, -1).sum(1)
    return pd.DataFrame(columns, index)


def contrasts_table(fit: Fit, begun_by: Sequence[int]) -> pd.DataFrame:
    """Each group minus each earlier one. Bayes factors are for a difference."""
    population = fit.population
    quantities = population | readable(fit.model, population, fit.scale, begun_by)
    tables = []
    for (group, reference), factors in bayes_factors(fit).items():
        gaps = {
            k: x[..., group] - x[..., reference] for k, x in quantities.items() if x.shape[-1] > 1
        }
        table = summarised(gaps, "quantity").assign(
            p_positive=[(x > 0).mean() for x in gaps.values()]
        )
        table = table.join(pd.DataFrame(factors, ["log_bayes_factor", "log_bayes_factor_mcse"]).T)
        table["bayes_factor"] = np.exp(table.log_bayes_factor.clip(upper=MAX_LOG))
        labels = {"group": fit.groups[group], "minus": fit.groups[reference]}
        tables.append(pd.DataFrame(labels, table.index).join(table).reset_index())
    return pd.concat(tables, ignore_index=True).rename_axis("row")


def bayes_factors(fit: Fit) -> dict[tuple[int, int], dict[str, tuple[float, float]]]:
    return {
        (group, reference): savage_dickey(
            fit.sampled, fit.problem, fit.posterior.kept, group, reference
        )
        for reference, group in itertools.combinations(range(len(fit.groups)), 2)
    }


def _quantiles(draws: np.ndarray, counts: np.ndarray, levels: Sequence[float]) -> np.ndarray:
    """Each person's quantiles over the draws that count."""
    ordered, n = np.sort(np.where(counts, draws, np.inf), 0), counts.sum(0)
    index = np.round(np.outer(levels, np.maximum(n - 1, 0))).astype(int)
    return np.where(n >= MIN_MEMBER_DRAWS, np.take_along_axis(ordered, index, 0), np.nan)
