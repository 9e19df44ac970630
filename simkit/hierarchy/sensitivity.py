"""How far a fit's headline answers move under other priors, settings and models."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from arviz_stats.base import array_stats
from scipy.special import logsumexp, softmax

from simkit.base.errors import TooLittleData
from simkit.hierarchy.estimation import Fit, estimate, for_another_fit
from simkit.hierarchy.parameters import Population, labelled
from simkit.hierarchy.population import natural
from simkit.hierarchy.settings import BaseFitSettings
from simkit.hierarchy.summaries import INTERVAL
from simkit.hierarchy.task import Task
from simkit.hierarchy.verdict import Verdict, capped, is_referee, ratios_of_nobody, verdicts_of
from simkit.inference.priors import Prior, log_density

AS_FITTED = "as fitted"
PRIOR_WIDTHS = {"wider priors": 2.0, "narrower priors": 0.5}
MAX_PARETO_K = 0.5
MIN_REWEIGHTED_ESS = 100  # at which a mean's Monte Carlo error is a tenth of its SD

Rows = list[dict[str, Any]]


def sensitivity_table(
    task: Task, settings: BaseFitSettings, fit: Fit, variants: Mapping[str, dict[str, Any]]
) -> pd.DataFrame:
    """One row for each variant and quantity. `variants` are changes to the settings."""

    def refitted(changes: dict[str, Any]) -> Rows:
        other = settings.replace(**changes)
        selected = for_another_fit(fit.trials, fit.rng)
        (found,) = estimate(task, other.model, other, [selected])
        if isinstance(found, TooLittleData):
            return [{"method": "refitted", "converged": False}]
        return of_fit(found, other, "refitted")

    def of_fit(one: Fit, own: BaseFitSettings, method: str) -> Rows:
        judges = is_referee(task, one.model, own, one.trials)
        return _rows(one, method, verdicts_of(one)[""] if judges else None, None)

    found = {AS_FITTED: of_fit(fit, settings, "fitted")}
    judges = is_referee(task, fit.model, settings, fit.trials)
    for name, factor in PRIOR_WIDTHS.items():
        priors = {k: own.prior.widened(factor) for k, own in fit.parameters.items()}
        numbers = {k: prior.numbers for k, prior in priors.items()}
        found[name] = reweighted(fit, priors, judges=judges) or refitted({"priors": numbers})
    found |= {name: refitted(changes) for name, changes in variants.items()}
    rows = [{"variant": name} | row for name, own in found.items() for row in own]
    return pd.DataFrame(rows).rename_axis("row")


def reweighted(fit: Fit, priors: Mapping[str, Prior], *, judges: bool) -> Rows | None:
    """The fit under other priors, or None where the weights are too uneven to be trusted."""

    def log_weight(population: Population) -> np.ndarray:
        own = {name: parameter.prior for name, parameter in fit.parameters.items()}
        free = fit.structure.free(population)
        return log_density(free, priors) - log_density(free, own)

    log = log_weight(fit.population)
    if not fit.posterior.converged or not np.isfinite(log).all():
        return None
    weight = softmax(log)
    ess = fit.posterior.diagnostics.min_ess / (weight**2).sum() / weight.size
    pareto_k = array_stats.pareto_khat(weight, tail="right", r_eff=1.0)
    if ess < MIN_REWEIGHTED_ESS or not pareto_k < MAX_PARETO_K:
        return None
    verdict = None
    if judges:
        # Where nobody learns there is no share, so its prior weighs on one side only.
        others = {k: x for k, x in fit.kept_population.items() if k != fit.sampled.share}
        ratios = ratios_of_nobody(fit).sum(1)
        nobody = logsumexp(ratios + log_weight(others), b=1 / len(ratios))
        verdict = capped(logsumexp(log, b=1 / log.size) - nobody, np.nan, converged=True)
    return _rows(fit, "reweighted", verdict, weight.ravel())


def _rows(fit: Fit, method: str, verdict: Verdict | None, weight: np.ndarray | None) -> Rows:
    values = fit.population | natural(fit.model, fit.population, fit.scale)
    headlines = {name: values[name] for name in fit.model.headlines} or fit.population
    about = {
        "learning": verdict.learning if verdict else "",
        "log_bayes_factor": verdict.log_bayes_factor if verdict else np.nan,
        "method": method,
        "converged": fit.posterior.converged,
    }
    rows = []
    for name, x in labelled(headlines, fit.groups).items():
        lower, upper = np.quantile(x.ravel(), INTERVAL, weights=weight, method="inverted_cdf")
        mean = np.average(x.ravel(), weights=weight)
        rows.append({"quantity": name, "mean": mean, "lower": lower, "upper": upper} | about)
    return rows
