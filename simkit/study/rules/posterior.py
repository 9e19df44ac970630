"""What the decision rules about the posterior of a hierarchical fit have in common."""

import dataclasses
import re
from typing import Self

import numpy as np
import pandas as pd
import xarray as xr
from scipy.special import ndtri

from simkit.base.errors import InputError, refuse_unknown
from simkit.hierarchy.curves import AnyScale
from simkit.hierarchy.differences import is_tied, natural_slope
from simkit.hierarchy.model import Model
from simkit.hierarchy.parameters import Population
from simkit.hierarchy.population import readable
from simkit.hierarchy.structure import Term
from simkit.study import scoring
from simkit.study.job import AnyJob
from simkit.study.rules.base import Level
from simkit.study.rules.cells import CellRule
from simkit.study.scoring import FitJob


class PosteriorRule(CellRule):
    """A rule about one quantity, a contrast of it between cells, or its slope on a covariate."""

    analysis = "fit"
    quantity: str = ""  # by default, the share of the model's members
    covariate: str | None = None
    level: Level = 0.95

    def completed(self, job: FitJob) -> Self:
        members = job.analysis.model.members
        return self.replace(quantity=self.quantity or (members.share if members else ""))

    def check(self, job: FitJob) -> None:
        self.weights(job)
        known = scoring.quantities(job, self._begun_by)
        if not self.quantity:
            raise InputError(f"The decision needs a quantity: one of {', '.join(known)}.")
        term = self._term(job)
        if self.covariate and term:
            differs = term.by_group
        else:
            job.analysis.task.refuse_foreign(
                "The quantity", {self.quantity} - known.keys(), job.analysis.fitted
            )
            refuse_unknown(
                f"quantity of the {job.analysis.model.name} model", [self.quantity], known
            )
            differs = known[self.quantity].by_group
        self.check_data(job, job.example())
        if self.contrast and not differs:
            raise InputError(f"{self._name} is shared by the groups, so it has no contrast.")
        if self.contrast and term and is_tied(term, self.fitted_weights(job)):
            raise InputError(f"The analysis holds {self.subject} at 0, so nothing can be found.")
        self.check_cells(job, differs=differs and not self.covariate)

    def check_data(self, job: FitJob, trials: xr.Dataset) -> None:
        steps = job.analysis.steps(trials)
        if not all(steps[0] < step <= steps[-1] for step in self._begun_by):
            raise InputError(
                f"In {self.quantity}, the number must be from {steps[1]} to {steps[-1]}."
            )

    def draws(self, job: FitJob, records: xr.Dataset) -> np.ndarray:
        """Of its subject, as (replication, draw)."""
        drawn = scoring.drawn(job, records, self._begun_by)
        return self._reduced(job, drawn, job.analysis.model, scoring.fitted_scale(job))

    def interval(self, job: FitJob, records: xr.Dataset) -> pd.DataFrame:
        draws = self.draws(job, records)
        lower, upper = np.quantile(draws, [(1 - self.level) / 2, (1 + self.level) / 2], axis=1)
        return pd.DataFrame({"estimate": draws.mean(1), "lower": lower, "upper": upper})

    @property
    def half_width(self) -> float:
        """Of its interval, in SDs of a Normal posterior."""
        return float(ndtri((1 + self.level) / 2))

    def sd(self, table: pd.DataFrame) -> pd.Series:
        return (table.upper - table.lower) / (2 * self.half_width)

    def of_population(self, job: FitJob, population: Population) -> np.ndarray | None:
        """Its subject in each of these populations of the truth's model, if that has it."""
        world = job.simulator.world
        every = population | readable(world.model, population, world.scale, self._begun_by)
        if not self._needed(job) <= every.keys():
            return None
        return self._reduced(job, every, world.model, world.scale)

    def true_effect(self, job: FitJob, numbers: np.ndarray, estimates: np.ndarray) -> np.ndarray:
        true = scoring.true(job, list(numbers), self._begun_by)
        world = job.simulator.world
        if not self._needed(job) <= true.keys():
            return np.full(len(numbers), np.nan)
        return self._reduced(job, true, world.model, world.scale)

    def null(self, job: FitJob) -> AnyJob | None:
        if self.made_alike:
            return job.without_effect(self.made_alike)
        if self.covariate and (term := self._term(job)):
            world = job.simulator.world.without_slope(term.subject, self.covariate)
            return job.with_simulator(dataclasses.replace(job.simulator, world=world))
        return None

    @property
    def subject(self) -> str:
        between = " in {} minus {}".format(*self.contrast) if self.contrast else ""
        return self._name + between + self.qualifiers

    @property
    def its_interval(self) -> str:
        return f"the {100 * self.level:g}% interval of {self.subject}"

    @property
    def _name(self) -> str:
        return (
            f"the slope of {self.quantity} on {self.covariate}" if self.covariate else self.quantity
        )

    @property
    def _begun_by(self) -> list[int]:
        return [int(step) for step in re.findall(r"^begun_by_(\d+)$", self.quantity)]

    def _needed(self, job: FitJob) -> set[str]:
        term = self._term(job)
        needed = {term.parameter} if term else set()
        if not term or self.quantity in job.analysis.model.units:
            needed.add(self.quantity)
        return needed

    def _term(self, job: FitJob) -> Term | None:
        """The mean or slope that the quantity is a reading of, if there is one."""
        structure = scoring.structure(job)
        if not self.covariate:
            return next((x for x in structure.terms if x.parameter == self.quantity), None)
        effect = structure.model.units.get(self.quantity)
        subject = effect.name if effect else self.quantity.removesuffix("_mean")
        slopes = {f"{term.subject} on {term.label}": term for term in structure.slopes}
        name = f"{subject} on {self.covariate}"
        refuse_unknown("slope", [name], slopes or ["none; add [truth.covariates.NAME]"])
        return slopes[name]

    def _reduced(self, job: FitJob, every: Population, model: Model, scale: AnyScale) -> np.ndarray:
        """From all quantities, with cells on their last axis."""
        term = self._term(job)
        if not (self.covariate and term):
            values = every[self.quantity]
        elif self.quantity in model.units:
            values = natural_slope(model, every, scale, term, self.quantity)
        else:
            values = every[term.parameter]
        weights = self.fitted_weights(job)  # a cell without weight may have no true value
        return (
            values[..., 0]
            if values.shape[-1] == 1
            else (values * weights)[..., weights != 0].sum(-1)
        )
