"""A fit as the source of a truth: each replication takes one draw from its posterior."""

from pathlib import Path
from typing import Any

import xarray as xr

from simkit.base.errors import InputError, refuse_unknown
from simkit.hierarchy.likelihoods import find_likelihood
from simkit.hierarchy.likelihoods.base import Likelihood
from simkit.hierarchy.likelihoods.empirical import EMPIRICAL, Empirical
from simkit.hierarchy.likelihoods.score_shapes import Shape
from simkit.hierarchy.parameters import Population
from simkit.results import netcdf
from simkit.results.display import settings_of, table


def load_pilot(pilot: Any) -> xr.DataTree:
    if not isinstance(pilot, xr.DataTree | str | Path):
        raise InputError(f"truth.pilot must name the folder of a fit, not {pilot!r}.")
    if not isinstance(pilot, xr.DataTree):
        path = Path(pilot)
        pilot = netcdf.load(path / "fit.nc" if path.is_dir() else path)
    if "posterior" not in pilot.children:
        raise InputError("The pilot must be a fit: the fit.nc that `simkit fit` writes.")
    if {"replication", "level"} & set(pilot["posterior"].dims):
        raise InputError("The pilot holds several fits. Fit one condition alone, with --where.")
    if not pilot["convergence"]["converged"]:
        raise InputError(
            "The pilot's fit did not converge. Fit it again with a higher --max-draws."
        )
    return pilot


def groups_of(pilot: xr.DataTree) -> list[str]:
    posterior = pilot["posterior"]
    return list(map(str, posterior.coords["group"].values)) if "group" in posterior.dims else [""]


def pilot_draws(pilot: xr.DataTree, groups: list[str]) -> Population:
    """Each as (draw, group or 1)."""
    posterior = pilot["posterior"].to_dataset()
    if "group" in posterior.dims:
        refuse_unknown("group of the pilot", groups, groups_of(pilot))
        posterior = posterior.sel(group=groups)
    count = posterior.sizes["chain"] * posterior.sizes["draw"]
    return {str(name): x.values.reshape(count, -1) for name, x in posterior.items()}


def likelihood_of(
    pilot: xr.DataTree, asked: Likelihood | None
) -> tuple[Likelihood, dict[str, float]]:
    """The one to simulate from, and the values that the pilot held fixed."""
    if "score_weights" in pilot.children:
        weighted, fixed = Empirical(
            Shape.from_table(table(pilot, "score_weights"))
        ).for_simulating()
        return weighted if asked is None or asked == EMPIRICAL else asked, fixed
    if asked:
        return asked, {}
    return find_likelihood(settings_of(pilot)["likelihood"]).for_simulating()
