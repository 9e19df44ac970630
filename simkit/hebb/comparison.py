"""Compare models of one set of trials by how well they predict a new person."""

from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from simkit.errors import InputError, TooLittleData
from simkit.hebb import models
from simkit.hebb.analysis import CompareSettings
from simkit.hebb.estimation import Fit, check_priors, estimate
from simkit.hebb.model import Model
from simkit.hebb.problem import log_coefficients
from simkit.inference import evidence
from simkit.inference.batching import Steps
from simkit.inference.integrals import Integrator

MIN_MARGIN = 4.0
MIN_PEOPLE = 3


def candidates(settings: CompareSettings) -> list[Model]:
    """The models, simplest first."""
    found = [models.find(reference) for reference in settings.models]
    if len({model.name for model in found}) < len(found):
        raise InputError("Each model to compare needs a name of its own.")
    check_priors([*found, models.LAPSE], settings)
    return sorted(found, key=lambda model: (model.learns, len(model.priors)))


def compare_models(
    trials: xr.Dataset, settings: CompareSettings, rng: np.random.Generator
) -> Steps[xr.Dataset]:
    """A Dataset over `model`, simplest first, with `elpd_each` over participants too."""
    if trials.sizes["participant"] < MIN_PEOPLE:
        raise TooLittleData(f"Leaving one person out needs at least {MIN_PEOPLE} people.")
    listed, rows = candidates(settings), {}
    for model, own in zip(listed, rng.spawn(len(listed)), strict=True):
        rows[model.name] = _scored(
            (yield from estimate(model, trials, settings, own)), settings, own
        )
    null, lapses = models.NO_LEARNING.name, False
    # The asymptote alone can beat no-learning, so a claim must also beat a null that has one.
    if (
        null in rows
        and models.LAPSE.name not in rows
        and (settings.bayes_factors or _chosen(rows) != null)
    ):
        rival = _scored((yield from estimate(models.LAPSE, trials, settings, rng)), settings, rng)
        lapses = rival["elpd_each"].sum() > rows[null]["elpd_each"].sum()
        if settings.bayes_factors:
            stronger = max(rival, rows[null], key=lambda row: row["log_marginal"])
            rival |= (marginal := {k: x for k, x in stronger.items() if "marginal" in k})
            rows[null] |= marginal
        rows[null] = (rival if lapses else rows[null]) | {
            "converged": rival["converged"] and rows[null]["converged"],
            "min_ess": np.minimum(rival["min_ess"], rows[null]["min_ess"]),
            "max_rhat": np.maximum(rival["max_rhat"], rows[null]["max_rhat"]),
        }

    each = np.array([row["elpd_each"] for row in rows.values()])
    difference, error = _behind_best(each)
    converged = all(row["converged"] for row in rows.values())
    table = pd.DataFrame(
        {
            "elpd": each.sum(1),
            "chosen": (np.array(list(rows)) == _chosen(rows)) & converged,
            "elpd_se": _standard_error(each),
            "difference": difference,
            "difference_se": error,
            "learns": [model.learns for model in listed],
            "with_lapses": [lapses and name == null for name in rows],
        },
        pd.Index(list(rows), object, name="model"),
    )
    details = pd.DataFrame(rows.values(), table.index).drop(columns=["elpd_each", "pareto_k"])
    if settings.bayes_factors:
        against = details.iloc[0]
        details["log_bayes_factor"] = details.log_marginal - against.log_marginal
        details["log_bayes_factor_mcse"] = np.hypot(
            details.log_marginal_mcse, against.log_marginal_mcse
        )
        details.loc[details.index[0], "log_bayes_factor_mcse"] = 0.0
    result = xr.Dataset.from_dataframe(table.join(details))
    result["elpd_each"] = (("model", "participant"), each)
    result["pareto_k"] = (
        ("model", "participant"),
        np.array([row["pareto_k"] for row in rows.values()]),
    )
    return result.assign_coords(participant=trials.participant.values)


def choose(each: np.ndarray) -> int:
    """The simplest model within max(4, 2 SE of the difference) of the best."""
    difference, error = _behind_best(each)
    return int(np.argmax(-difference <= np.maximum(MIN_MARGIN, 2 * error)))


def _chosen(rows: dict[str, dict[str, Any]]) -> str:
    return list(rows)[choose(np.array([row["elpd_each"] for row in rows.values()]))]


def _behind_best(each: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    gaps = each - each[each.sum(1).argmax()]
    return gaps.sum(1), _standard_error(gaps)


def _standard_error(each: np.ndarray) -> np.ndarray:
    return np.sqrt(each.shape[1]) * each.std(1, ddof=1)


def _scored(fit: Fit, settings: CompareSettings, rng: np.random.Generator) -> dict[str, Any]:
    kept = fit.posterior.kept
    draws = evidence.every_other(kept)
    rounds = -(-settings.points // len(draws.member))
    integrator = Integrator(fit.sampled, fit.problem, kept, draws, rounds, rng)
    loo, constant = evidence.leave_one_out(integrator, draws), log_coefficients(fit.trials)
    if not np.isfinite(loo.elpd).all():
        raise TooLittleData(
            f"The {fit.model.name} model cannot predict these data: its curve or its priors rule "
            "some scores out."
        )
    row = {
        "elpd_each": loo.elpd + constant,
        "pareto_k": loo.pareto_k,
        "effective_parameters": loo.effective_parameters,
        "inner_error": loo.inner_error,
        "elpd_mcse": np.hypot(loo.inner_error, loo.outer_error),
        "max_pareto_k": loo.pareto_k.max(),
        "unreliable": int((~loo.reliable).sum()),
    } | {name: fit.convergence[name] for name in ("converged", "min_ess", "max_rhat")}
    if settings.bayes_factors:
        marginal = evidence.marginal_likelihood(fit.sampled, fit.problem, integrator, draws, rng)
        row |= {
            "log_marginal": marginal.log_likelihood + constant.sum(),
            "log_marginal_mcse": marginal.error,
            "marginal_pareto_k": marginal.pareto_k,
        }
    return row
