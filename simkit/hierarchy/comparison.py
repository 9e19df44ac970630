"""Compare models of one set of trials by how well they predict a new person."""

import math
from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import xarray as xr

from simkit.base.errors import TooLittleData
from simkit.experiment.analysis import Outcome, on_all, on_each
from simkit.hierarchy.estimation import Fit, Selected, estimate
from simkit.hierarchy.model import Model
from simkit.hierarchy.problem import log_constants
from simkit.hierarchy.settings import BaseCompareSettings
from simkit.hierarchy.task import Task
from simkit.inference.evidence.integrals import Integrator
from simkit.inference.evidence.leave_one_out import every_other, leave_one_out
from simkit.inference.evidence.marginal import marginal_likelihood

MIN_MARGIN = 4.0
MIN_PEOPLE = 3


Row = dict[str, Any]  # what is known of one model


class Contest(NamedTuple):
    """One set of trials, and the models that have been scored on it so far."""

    trials: xr.Dataset
    rng: np.random.Generator
    rows: dict[str, Row]


def compare_models(
    task: Task, settings: BaseCompareSettings, selected: Sequence[Selected]
) -> list[Outcome[xr.Dataset]]:
    """Each is a Dataset over `model`, simplest first, with `elpd_each` over participants too."""

    def scoring(
        model: Model, contests: list[Contest], *, own_stream: bool
    ) -> list[Outcome[Contest]]:
        inputs = [Selected(x.trials, x.rng.spawn(1)[0] if own_stream else x.rng) for x in contests]
        rows = on_each(partial(_scored, settings), estimate(task, model, settings, inputs))
        return [
            row
            if isinstance(row, TooLittleData)
            else one._replace(rows=one.rows | {model.name: row})
            for one, row in zip(contests, rows, strict=True)
        ]

    contests = on_each(_opened, selected)
    for model in settings.models:
        contests = on_all(partial(scoring, model, own_stream=True), contests)
    if task.null and task.rival_null and faces_rival(task, settings.models):
        # Only a claim of learning has to beat the rival too.
        claims = {
            index: one
            for index, one in enumerate(contests)
            if isinstance(one, Contest)
            and (settings.bayes_factors or _chosen(one.rows) != task.null.name)
        }
        rivalled = scoring(task.rival_null, list(claims.values()), own_stream=False)
        credited = on_each(partial(_credit_null, task.null.name, task.rival_null.name), rivalled)
        for index, one in zip(claims, credited, strict=True):
            contests[index] = one
    return on_each(partial(_table, settings), contests)


def faces_rival(task: Task, models: Sequence[Model]) -> bool:
    return bool(task.rival_null) and task.null in models and task.rival_null not in models


def _opened(selected: Selected) -> Contest:
    if selected.trials.sizes["participant"] < MIN_PEOPLE:
        raise TooLittleData(f"Leaving one person out needs at least {MIN_PEOPLE} people.")
    return Contest(selected.trials, selected.rng, {})


def _credit_null(null: str, rival: str, contest: Contest) -> Contest:
    """The null's row takes the better of its own figures and its rival's."""
    rows = dict(contest.rows)
    both = rows[null], rows.pop(rival)
    better = max(both, key=lambda row: row["elpd_each"].sum())
    stronger = max(both, key=lambda row: row.get("log_marginal", 0))
    rows[null] = better | {name: x for name, x in stronger.items() if "marginal" in name}
    rows[null] |= {
        "with_lapses": better is both[1],
        "converged": all(row["converged"] for row in both),
        "min_ess": np.min([row["min_ess"] for row in both]),
        "max_rhat": np.max([row["max_rhat"] for row in both]),
    }
    return contest._replace(rows=rows)


def _table(settings: BaseCompareSettings, contest: Contest) -> xr.Dataset:
    rows = contest.rows
    each = np.array([row["elpd_each"] for row in rows.values()])
    difference, error = _behind_best(each)
    details = pd.DataFrame(rows.values(), pd.Index(list(rows), object, name="model"))
    details = details.drop(columns=["elpd_each", "pareto_k"])
    columns = {
        "elpd": each.sum(1),
        "chosen": (details.index == _chosen(rows)) & details.converged.all(),
        "elpd_se": _standard_error(each),
        "difference": difference,
        "difference_se": error,
    }
    if settings.bayes_factors:
        simplest = details.iloc[0]
        details["log_bayes_factor"] = details.log_marginal - simplest.log_marginal
        errors = np.hypot(details.log_marginal_mcse, simplest.log_marginal_mcse)
        details["log_bayes_factor_mcse"] = errors.mask(details.index == simplest.name, 0.0)
    result = xr.Dataset.from_dataframe(pd.DataFrame(columns, details.index).join(details))
    by_person = ("model", "participant")
    result["elpd_each"] = (by_person, each)
    result["pareto_k"] = (by_person, np.array([row["pareto_k"] for row in rows.values()]))
    return result.assign_coords(participant=contest.trials.participant.values)


def choose(each: np.ndarray) -> int:
    """The simplest model within max(4, 2 SE of the difference) of the best."""
    difference, error = _behind_best(each)
    return int(np.argmax(-difference <= np.maximum(MIN_MARGIN, 2 * error)))


def _chosen(rows: dict[str, Row]) -> str:
    return list(rows)[choose(np.array([row["elpd_each"] for row in rows.values()]))]


def _behind_best(each: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    gaps = each - each[each.sum(1).argmax()]
    return gaps.sum(1), _standard_error(gaps)


def _standard_error(each: np.ndarray) -> np.ndarray:
    return np.sqrt(each.shape[1]) * each.std(1, ddof=1)


def _scored(settings: BaseCompareSettings, fit: Fit) -> Row:
    kept, rng = fit.posterior.kept, fit.rng
    draws = every_other(kept)
    rounds = math.ceil(settings.points / len(draws.member))
    integrator = Integrator(fit.sampled, fit.problem, kept, draws, rounds, rng)
    loo = leave_one_out(integrator, draws)
    constant = log_constants(fit.trials, fit.likelihood)
    if not np.isfinite(loo.elpd).all():
        raise TooLittleData(
            f"The {fit.model.name} model cannot predict these data: its curve or its priors rule "
            "some scores out."
        )
    row = {
        "learns": fit.model.learns,
        "with_lapses": False,
        "elpd_each": loo.elpd + constant,
        "pareto_k": loo.pareto_k,
        "effective_parameters": loo.effective_parameters,
        "inner_error": loo.inner_error,
        "elpd_mcse": np.hypot(loo.inner_error, loo.outer_error),
        "max_pareto_k": loo.pareto_k.max(),
        "unreliable": int((~loo.reliable).sum()),
    } | {name: fit.convergence[name] for name in ("converged", "min_ess", "max_rhat")}
    if settings.bayes_factors:
        marginal = marginal_likelihood(fit.sampled, fit.problem, integrator, draws, rng)
        row |= {
            "log_marginal": marginal.log_likelihood + constant.sum(),
            "log_marginal_mcse": marginal.error,
            "marginal_pareto_k": marginal.pareto_k,
        }
    return row
