"""Decision rules about the posterior of a hierarchical fit."""

import dataclasses
import re
from typing import Annotated, Literal, Self

import numpy as np
import pandas as pd
import xarray as xr
from pydantic import Field

from simkit.base.errors import InputError, refuse_unknown
from simkit.experiment.contrasts import contrasts_of
from simkit.hierarchy.curves import AnyScale
from simkit.hierarchy.differences import is_tied, natural_slope
from simkit.hierarchy.model import Model
from simkit.hierarchy.parameters import Population
from simkit.hierarchy.structure import Term
from simkit.study import scoring
from simkit.study.job import AnyJob
from simkit.study.rules.base import Level, decided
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

    def interval(self, job: FitJob, records: xr.Dataset) -> pd.DataFrame:
        drawn = scoring.drawn(job, records, self._begun_by)
        draws = self._reduced(job, drawn, job.analysis.model, scoring.fitted_scale(job))
        lower, upper = np.quantile(draws, [(1 - self.level) / 2, (1 + self.level) / 2], axis=1)
        return pd.DataFrame({"estimate": draws.mean(1), "lower": lower, "upper": upper})

    def true_effect(self, job: FitJob, numbers: np.ndarray, estimates: np.ndarray) -> np.ndarray:
        true, world = scoring.true(job, list(numbers), self._begun_by), job.simulator.world
        term = self._term(job)
        needed = {term.parameter} if term else set()
        if not term or self.quantity in job.analysis.model.units:
            needed.add(self.quantity)
        if not needed <= true.keys():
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


class Interval(PosteriorRule):
    name = "interval"
    value: float = 0.0

    def check(self, job: FitJob) -> None:
        super().check(job)
        if self.contrast or self.covariate:
            return
        if self.value <= scoring.quantities(job, self._begun_by)[self.quantity].lowest:
            raise InputError(
                f"The interval of {self.quantity} excludes {self.value:g} in every fit. Set "
                "decision.value "
                'or a contrast; or, to ask whether anyone learns, use rule = "learning".'
            )

    def decide(self, job: FitJob, records: xr.Dataset) -> pd.DataFrame:
        found = self.interval(job, records)
        met = (found.lower > self.value) | (found.upper < self.value)
        return found.assign(decision=decided(met, found.lower, found.upper))

    def zero(self) -> float:
        return self.value

    def describe(self) -> str:
        return f"{self.its_interval} excludes {self.value:g}"


class Equivalence(PosteriorRule):
    name = "equivalence"
    region: tuple[float, float]

    def check(self, job: FitJob) -> None:
        super().check(job)
        if self.region[0] >= self.region[1]:
            raise InputError("decision.region must run from low to high.")

    def decide(self, job: FitJob, records: xr.Dataset) -> pd.DataFrame:
        found = self.interval(job, records)
        met = (found.lower > self.region[0]) & (found.upper < self.region[1])
        return found.assign(decision=decided(met, found.lower, found.upper))

    def zero(self) -> float:
        return np.nan

    def describe(self) -> str:
        return f"{self.its_interval} lies between {self.region[0]:g} and {self.region[1]:g}"


class Precision(PosteriorRule):
    name = "precision"
    width: Annotated[float, Field(gt=0)]

    def decide(self, job: FitJob, records: xr.Dataset) -> pd.DataFrame:
        found = self.interval(job, records)
        width = found.upper - found.lower
        return found.assign(decision=decided(width <= self.width, width))

    def zero(self) -> float:
        return np.nan

    def describe(self) -> str:
        return f"{self.its_interval} is at most {self.width:g} wide"


class BayesFactor(PosteriorRule):
    name = "bayes-factor"
    threshold: Annotated[float, Field(gt=1)] = 3.0
    favouring: Literal["difference", "no-difference"] = "difference"

    def check(self, job: FitJob) -> None:
        super().check(job)
        is_natural = self.covariate and self.quantity in job.analysis.model.units
        if not self._term(job) or is_natural or not (self.contrast or self.covariate):
            raise InputError(
                "A Bayes factor needs a contrast, and as its quantity the share or a _mean; or a "
                "covariate, and an effect."
            )
        if self.at and not (self.contrast and self._contrast_index(job) is not None):
            raise InputError(
                "For a Bayes factor, at must name a level of every other factor, beside a contrast."
            )

    def _contrast_index(self, job: FitJob) -> int | None:
        """Among those of a record, where it may have the other sign."""
        layout, weights = scoring.structure(job).layout, self.fitted_weights(job)
        every = (contrast.weights(layout) for contrast in contrasts_of(layout))
        same = (np.allclose(x, weights) or np.allclose(x, -weights) for x in every)
        return next((index for index, is_same in enumerate(same) if is_same), None)

    def decide(self, job: FitJob, records: xr.Dataset) -> pd.DataFrame:
        term = self._term(job)
        assert term
        own = records.sel(parameter=term.parameter)
        if self.contrast:
            log = own.log_bayes_factor.values[:, self._contrast_index(job)]
        else:
            log = own.log_bayes_factor_slope.values
        support = log if self.favouring == "difference" else -log
        limit = np.log(self.threshold)
        return self.interval(job, records).assign(
            log_bayes_factor=log,
            decision=decided(support > limit, log),
            against=decided(support < -limit, log),
        )

    def zero(self) -> float:
        return 0.0 if self.favouring == "difference" else np.nan

    def describe(self) -> str:
        return (
            f"the Bayes factor for {self.favouring.replace('-', ' ')} in {self.subject} exceeds "
            f"{self.threshold:g}"
        )
