"""A fit as the source of a truth: each replication takes one draw from its posterior."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from simkit.base.errors import InputError, refuse_unknown
from simkit.experiment.episodes import layout_of
from simkit.experiment.layout import BETWEEN, FACTOR_ROLES, ORDER, WITHIN, Factor, Layout
from simkit.hierarchy.likelihoods import find_likelihood
from simkit.hierarchy.likelihoods.base import Likelihood
from simkit.hierarchy.likelihoods.empirical import EMPIRICAL, Empirical
from simkit.hierarchy.likelihoods.score_shapes import Shape
from simkit.hierarchy.parameters import Population
from simkit.hierarchy.stated import SHORTHANDS
from simkit.results import netcdf
from simkit.results.display import settings_of, table

SOLE = {name for name, _ in SHORTHANDS.values()}  # which stand for a factor of any name


def is_fit(pilot: Any) -> bool:
    if isinstance(pilot, str | Path) and Path(pilot).suffix == ".nc":
        pilot = netcdf.load(pilot)
    if isinstance(pilot, xr.DataTree):
        return "posterior" in pilot.children
    return isinstance(pilot, str | Path) and (Path(pilot) / "fit.nc").exists()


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


class Pilot:
    def __init__(self, source: Any) -> None:
        self.fit = load_pilot(source)
        self.model: str = settings_of(self.fit)["model"]
        self.layout = layout_of(self.fit["observed_data"].to_dataset())
        self.covariates = (*self.layout.covariates, *self.layout.in_formulas)

    def joined_with(self, stated: list[Factor]) -> list[Factor]:
        """The factors that a truth states, and those of the pilot that it does not."""
        found = list(stated)
        for own in self.layout.factors:
            if match := self._among(own, stated):
                what = "group" if own.role == BETWEEN else "level"
                refuse_unknown(f"{what} of the pilot", match.levels, own.levels)
            else:
                is_sole = own.role == BETWEEN and self.layout.names(BETWEEN) == [own.name]
                found.append(own._replace(name="group") if is_sole else own)
        return found

    def carried_to(
        self, layout: Layout, asked: Likelihood | None
    ) -> tuple[tuple[Likelihood, ...], Population]:
        """Each cell's likelihood to simulate from; and the draws, as (draw, cell or 1)."""
        posterior = self.fit["posterior"].to_dataset()
        count = posterior.sizes["chain"] * posterior.sizes["draw"]
        cells = self.cells_for(layout)
        draws = {str(name): x.values.reshape(count, -1) for name, x in posterior.items()}
        draws = {name: x[:, cells] if x.shape[1] > 1 else x for name, x in draws.items()}
        check_simulable(draws, self.layout, "The pilot")
        conditions = self.layout.labels_by(WITHIN)
        each = {name: self._likelihood(name, asked) for name in set(conditions)}
        likelihoods, fixed = zip(*(each[conditions[cell]] for cell in cells), strict=True)
        for name in fixed[0]:
            draws.setdefault(name, np.tile([own[name] for own in fixed], (count, 1)))
        return likelihoods, draws

    def cells_for(self, layout: Layout) -> list[int]:
        """The pilot's own cell for each of a layout that has its factors."""
        names = {}
        for own in self.layout.factors:
            match = self._among(own, list(layout.factors))
            assert match
            names[own.name] = match.name
        return [
            self.layout.cells.index({k: cell[x] for k, x in names.items()}) for cell in layout.cells
        ]

    def _among(self, own: Factor, factors: list[Factor]) -> Factor | None:
        """The factor of its name; or else one with its levels; or the only one in its role."""
        free = [x for x in factors if x.name not in self.layout.names(*FACTOR_ROLES)]
        alike = [x for x in free if x.role == own.role]
        is_sole = len(alike) == len(self.layout.names(own.role)) == 1 and alike[0].name in SOLE
        found = [x for x in factors if x.name == own.name]
        found += [x for x in free if set(x.levels) & set(own.levels)]
        found += alike if is_sole else []
        return found[0] if found else None

    def _likelihood(
        self, condition: str, asked: Likelihood | None
    ) -> tuple[Likelihood, dict[str, float]]:
        """The one to simulate from, and the values that the pilot held fixed."""
        if "score_weights" in self.fit.children:
            rows = table(self.fit, "score_weights")
            rows = rows[rows.condition == condition] if "condition" in rows else rows
            weighted, fixed = Empirical(Shape.from_table(rows)).for_simulating()
            return weighted if asked is None or asked == EMPIRICAL else asked, fixed
        if asked:
            return asked, {}
        return find_likelihood(settings_of(self.fit)["likelihood"]).for_simulating()


def check_simulable(parameters: Iterable[str], layout: Layout, whose: str) -> None:
    known = (*layout.covariates, *layout.in_formulas, ORDER)
    for name in parameters:
        if "_per_" in name and not name.endswith(tuple(f"_per_{one}" for one in known)):
            raise InputError(
                f"{whose} has the slope {name}, but only slopes on single, untransformed "
                "covariates can be simulated. Fit with a column that holds the transformed score."
            )
