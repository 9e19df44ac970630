"""How cells differ, what covariates go with, and how consistent people are: as tables."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from simkit.experiment.contrasts import contrasts_of
from simkit.hierarchy.curves import AnyScale
from simkit.hierarchy.estimation import Fit
from simkit.hierarchy.model import Model
from simkit.hierarchy.parameters import Population
from simkit.hierarchy.population import natural, readable
from simkit.hierarchy.structure import Term
from simkit.hierarchy.summaries import INTERVAL, summarised
from simkit.inference.evidence.savage_dickey import SavageDickey

MAX_LOG = 700  # whose exponential a float can hold
ROUNDING = 1e-9


class BayesFactors:
    """That a weighted sum of one parameter's cells is not 0: in logs, and with its error."""

    def __init__(self, fit: Fit) -> None:
        self._terms = {term.parameter: term for term in fit.structure.terms}
        self._problem = fit.problem
        self._ratio = SavageDickey(fit.sampled, fit.problem, fit.posterior.kept)

    def __call__(self, parameter: str, weights: np.ndarray) -> tuple[float, float]:
        term = self._terms.get(parameter)
        if term is None or is_tied(term, weights):
            return np.nan, np.nan
        on_coefficients = np.zeros(len(self._problem.design(term.subject)))
        on_coefficients[term.place] = weights @ term.basis
        return self._ratio(term.subject, on_coefficients)


def is_tied(term: Term, weights: np.ndarray) -> bool:
    """Whether the model holds this contrast at 0."""
    return bool(np.abs(weights @ term.basis).max() < ROUNDING)


def tables(fit: Fit, begun_by: Sequence[int]) -> dict[str, pd.DataFrame]:
    """Those that its design calls for."""
    factors = BayesFactors(fit)
    rows = {
        "contrasts": _contrasts(fit, begun_by, factors),
        "covariates": [row for term in fit.structure.slopes for row in _slopes(fit, term, factors)],
    }
    found = {name: pd.DataFrame(own).rename_axis("row") for name, own in rows.items() if own}
    if fit.structure.consistent:
        draws = {name: fit.population[f"{name}_consistency"] for name in fit.structure.consistent}
        found["consistency"] = summarised(draws, "effect")
    return found


def unit_of_slope(model: Model, subject: str) -> str:
    """The natural unit in which a slope is given; or "" for none."""
    if model.members and subject == model.members.share:
        return subject
    return next((k for k, x in reversed(model.units.items()) if x.name == subject), "")


def natural_slope(
    model: Model, population: Population, scale: AnyScale, term: Term, unit: str
) -> np.ndarray:
    """In each cell, for the median person: from half a step below the average to half above."""
    half = population[term.parameter] / 2
    if unit not in model.units:
        return expit(logit(population[unit]) + half) - expit(logit(population[unit]) - half)
    mean = f"{term.subject}_mean"
    above, below = (
        natural(model, population | {mean: population[mean] + step}, scale)[unit]
        for step in (half, -half)
    )
    return above - below


def _contrasts(fit: Fit, begun_by: Sequence[int], factors: BayesFactors) -> list[dict[str, object]]:
    layout = fit.structure.layout
    if not layout.factors:
        return []
    quantities = fit.population | readable(fit.model, fit.population, fit.scale, begun_by)
    by_cell = {name: x for name, x in quantities.items() if x.shape[-1] > 1}
    rows = []
    for contrast in contrasts_of(layout):
        weights = contrast.weights(layout)
        labels = contrast.labels
        factor = labels.pop("factor")
        for name, values in by_cell.items():
            if np.abs(gap := values @ weights).max() > ROUNDING:
                figures = _figures(gap, *factors(name, weights))
                rows.append({"quantity": name} | labels | figures | {"factor": factor})
    return rows


def _slopes(fit: Fit, term: Term, factors: BayesFactors) -> list[dict[str, object]]:
    """Its average over the cells; and, if they differ in it, each one's."""
    cells = len(fit.groups)
    each = {"": np.full(cells, 1 / cells)}
    each |= dict(zip(fit.groups, np.eye(cells), strict=True)) if term.by_group else {}
    slope = fit.population[term.parameter] * np.ones(cells)
    unit = unit_of_slope(fit.model, term.subject)
    in_unit = (
        natural_slope(fit.model, fit.population, fit.scale, term, unit) if unit else slope * np.nan
    )
    rows = []
    for group, weights in each.items():
        figures = _figures(slope @ weights, *factors(term.parameter, weights))
        change = in_unit @ weights
        lower, upper = np.quantile(change, INTERVAL)
        rows.append(
            {"covariate": term.label, "effect": term.subject}
            | {name: figures.pop(name) for name in ("mean", "lower", "upper")}
            | {"unit": unit, "natural_mean": change.mean()}
            | {"natural_lower": lower, "natural_upper": upper}
            | figures
            | {"group": group}
        )
    return rows


def _figures(draws: np.ndarray, log_bayes_factor: float, error: float) -> dict[str, object]:
    lower, upper = np.quantile(draws, INTERVAL)
    return {
        "mean": draws.mean(),
        "sd": draws.std(ddof=1),
        "lower": lower,
        "upper": upper,
        "p_positive": (draws > 0).mean(),
        "log_bayes_factor": log_bayes_factor,
        "log_bayes_factor_mcse": error,
        "bayes_factor": np.exp(np.minimum(log_bayes_factor, MAX_LOG)),
    }
