"""Does anyone learn? One model answers that, whichever is fitted, so one error rate holds."""

import math
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import xarray as xr

from simkit.base.errors import TooLittleData
from simkit.experiment.analysis import Outcome
from simkit.hierarchy.estimation import Fit, Selected, estimate
from simkit.hierarchy.model import Model
from simkit.hierarchy.problem import lists_of
from simkit.hierarchy.settings import SamplingSettings
from simkit.hierarchy.task import Task
from simkit.inference.evidence.anyone import log_ratios_of_nobody
from simkit.inference.evidence.savage_dickey import log_bayes_factor
from simkit.results.stacking import as_dataset

YES_FROM = 10  # the Bayes factor for learning
NO_FROM = 3  # that against it
LARGEST = 1000  # beyond which the draws give only a Bayes factor's direction


class Verdict(NamedTuple):
    log_bayes_factor: float = np.nan  # for learning
    log_bayes_factor_mcse: float = np.nan
    converged: bool = False

    @property
    def learning(self) -> str:
        if self.converged and self.log_bayes_factor >= math.log(YES_FROM):
            return "yes"
        if self.converged and self.log_bayes_factor <= -math.log(NO_FROM):
            return "no"
        return "undecided"


Verdicts = dict[str, Verdict]  # by group; "" is for everyone together


def is_referee(task: Task, model: Model, settings: SamplingSettings, trials: xr.Dataset) -> bool:
    """Whether a fit of this model gives the verdict too, so that it takes no second fit."""
    if task.referee is None or model != task.referee[0] or settings.formulas:
        return False
    longest = lists_of(trials).longest
    return settings.likelihood.for_lists(longest) == task.referee[1].for_lists(longest)


def refereed(task: Task, settings: SamplingSettings, selected: list[Selected]) -> list[Verdicts]:
    """By fits of their own. Formulas, and priors that were given for other models, do not apply."""
    assert task.referee
    model, likelihood = task.referee
    own = settings.priors if model in settings.fitted_models else {}
    settings = settings.replace(likelihood=likelihood, priors=own, sampler="blocked", formula=None)
    return list(map(verdicts_of, estimate(task, model, settings, selected)))


def verdicts_of(fit: Outcome[Fit]) -> Verdicts:
    if isinstance(fit, TooLittleData):
        return {"": Verdict()}
    ratios = ratios_of_nobody(fit)
    by_group = {"": ratios.sum(1)} | dict(zip(fit.groups, ratios.T, strict=True))
    converged = fit.posterior.converged
    return {
        group: capped(*log_bayes_factor(x), converged=converged) for group, x in by_group.items()
    }


def capped(log: float, error: float, *, converged: bool) -> Verdict:
    if log >= math.log(LARGEST):
        return Verdict(math.log(LARGEST), np.nan, converged)
    return Verdict(log, error, converged and not math.isnan(log))


def ratios_of_nobody(fit: Fit) -> np.ndarray:
    """In logs, as (draw, group). Asking twice gives the same answer."""
    rng = np.random.default_rng(0)
    return log_ratios_of_nobody(fit.sampled, fit.problem, fit.posterior.kept, rng)


def as_nodes(verdicts: Verdicts | None) -> dict[str, xr.Dataset]:
    """For a result. The first row is everyone's."""
    if verdicts is None:
        return {}
    rows = [{"group": k, "learning": x.learning} | x._asdict() for k, x in verdicts.items()]
    return {"learning": as_dataset(pd.DataFrame(rows))}


def as_record(verdicts: Verdicts | None) -> dict[str, Any]:
    """For a study."""
    if verdicts is None:
        return {}
    everyone = verdicts[""]
    factor = everyone.log_bayes_factor if everyone.converged else np.nan
    return {"learning": np.array(everyone.learning, object), "log_bayes_factor_learning": factor}
