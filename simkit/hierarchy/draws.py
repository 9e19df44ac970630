"""A fit's draws as Datasets: to be stored, and for a study to keep."""

from typing import Any

import numpy as np
import xarray as xr

from simkit.experiment.contrasts import contrasts_of
from simkit.experiment.episodes import unit_of
from simkit.hierarchy.differences import BayesFactors
from simkit.hierarchy.estimation import Fit
from simkit.inference.chains import by_chain


def posterior_draws(fit: Fit, *, every_draw: bool) -> xr.Dataset:
    """Fits that are to be joined keep the same number of evenly spaced draws."""
    draws = (
        fit.population if every_draw else {k: by_chain(x) for k, x in fit.kept_population.items()}
    )
    posterior = xr.Dataset(
        {
            name: (("chain", "draw", "group"), x)
            if x.shape[-1] > 1
            else (("chain", "draw"), x[..., 0])
            for name, x in draws.items()
        }
    )
    coords: dict[str, Any] = {dim: np.arange(posterior.sizes[dim]) for dim in ("chain", "draw")}
    if len(fit.groups) > 1:
        coords["group"] = np.array(fit.groups, object)
    posterior.attrs["learns"] = int(fit.model.learns)
    if share := fit.model.share_of_learners:
        posterior.attrs["share_of_learners"] = share
    return posterior.assign_coords(coords)


def participant_draws(fit: Fit) -> xr.Dataset:
    restricted = fit.model.of_members()
    draws = {
        k: np.where(fit.member, x, np.nan) if k in restricted else x for k, x in fit.effects.items()
    }
    unit = unit_of(fit.trials)
    dims = ("chain", "draw", unit)
    variables = {name: (dims, by_chain(x)) for name, x in (draws | {"member": fit.member}).items()}
    return xr.Dataset(variables, {unit: fit.trials[unit].values})


def record_of(fit: Fit) -> xr.Dataset:
    population = fit.kept_population
    groups = np.array(fit.groups, object)
    draws = np.array(
        [np.broadcast_to(x, (len(x), len(groups))).T for x in population.values()], np.float32
    )
    record = xr.Dataset(
        {k: x for k, x in fit.convergence.items() if k != "draws"}
        | {"chain_length": fit.convergence["draws"]},
        {"parameter": np.array(list(population), object), "group": groups},
    )
    record["draws"] = (("parameter", "group", "draw"), draws)
    layout = fit.structure.layout
    factors = BayesFactors(fit)
    if weights := [contrast.weights(layout) for contrast in contrasts_of(layout)]:
        logs = [[factors(name, one)[0] for one in weights] for name in population]
        record["log_bayes_factor"] = (("parameter", "contrast"), logs)
    if slopes := [term.parameter for term in fit.structure.slopes]:
        average = np.full(len(groups), 1 / len(groups))
        each = [factors(name, average)[0] if name in slopes else np.nan for name in population]
        record["log_bayes_factor_slope"] = ("parameter", each)
    return record
