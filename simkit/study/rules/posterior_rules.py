"""Decision rules about the posterior of a hierarchical fit."""

from abc import abstractmethod
from typing import Annotated, Literal

import numpy as np
import pandas as pd
import xarray as xr
from pydantic import Field
from scipy.special import ndtr

from simkit.base.errors import InputError
from simkit.experiment.contrasts import contrasts_of
from simkit.study import scoring
from simkit.study.rules.base import decided
from simkit.study.rules.posterior import PosteriorRule
from simkit.study.scoring import FitJob


class GradedRule(PosteriorRule):
    """One that is met by more or by less, which a rough fit can already tell."""

    @abstractmethod
    def margin(self, table: pd.DataFrame) -> pd.Series:
        """From what `decide` gave: by how many posterior SDs the estimate clears the bar."""

    @abstractmethod
    def lead(self, estimates: np.ndarray) -> np.ndarray:
        """How far each lies on the side of a yes, from any fixed point."""

    def clearance(self, table: pd.DataFrame) -> pd.Series:
        """How many posterior SDs the estimate would have to move to change any outcome."""
        return self.margin(table).abs()


class Interval(GradedRule):
    name = "interval"
    bar_setting = "level"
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

    def margin(self, table: pd.DataFrame) -> pd.Series:
        return (table.lower - self.value).clip(lower=self.value - table.upper) / self.sd(table)

    def lead(self, estimates: np.ndarray) -> np.ndarray:
        return np.abs(estimates - self.value)

    def evidence(self, table: pd.DataFrame) -> pd.Series:
        return self.margin(table) + self.half_width

    def setting_for(self, bar: float) -> float:
        return float(2 * ndtr(bar) - 1)

    def zero(self) -> float:
        return self.value

    def describe(self) -> str:
        return f"{self.its_interval} excludes {self.value:g}"


class Equivalence(GradedRule):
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

    def margin(self, table: pd.DataFrame) -> pd.Series:
        low, high = self.region
        return (table.lower - low).clip(upper=high - table.upper) / self.sd(table)

    def lead(self, estimates: np.ndarray) -> np.ndarray:
        return -np.abs(estimates - np.mean(self.region))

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


class BayesFactor(GradedRule):
    name = "bayes-factor"
    can_deny = True
    bar_setting = "threshold"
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
        layout = scoring.structure(job).layout
        weights = self.fitted_weights(job)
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
        support = self._sign * log
        limit = np.log(self.threshold)
        return self.interval(job, records).assign(
            log_bayes_factor=log,
            decision=decided(support > limit, log),
            against=decided(support < -limit, log),
        )

    @property
    def _sign(self) -> int:
        return 1 if self.favouring == "difference" else -1

    def margin(self, table: pd.DataFrame) -> pd.Series:
        return self._sign * self._beyond(table, self._sign * np.log(self.threshold))

    def clearance(self, table: pd.DataFrame) -> pd.Series:
        above, below = (self._beyond(table, x * np.log(self.threshold)).abs() for x in (1, -1))
        return above.clip(upper=below)

    def _beyond(self, table: pd.DataFrame, bar: float) -> pd.Series:
        """The log Bayes factor rises by half the square of the estimate's z score."""
        z = table.estimate.abs() / self.sd(table)
        at_bar = z**2 - 2 * (table.log_bayes_factor - bar)
        return z - np.sign(at_bar) * at_bar.abs() ** 0.5

    def lead(self, estimates: np.ndarray) -> np.ndarray:
        return self._sign * np.abs(estimates)

    def evidence(self, table: pd.DataFrame) -> pd.Series:
        return self._sign * table.log_bayes_factor

    def setting_for(self, bar: float) -> float:
        return float(np.exp(bar))

    def zero(self) -> float:
        return 0.0 if self.favouring == "difference" else np.nan

    def describe(self) -> str:
        return (
            f"the Bayes factor for {self.favouring.replace('-', ' ')} in {self.subject} exceeds "
            f"{self.threshold:g}"
        )
