"""Decision rules about the posterior of a hierarchical fit."""

import re
from typing import Annotated, Literal, Self

import numpy as np
import pandas as pd
import xarray as xr
from pydantic import Field

from simkit.base.errors import InputError, refuse_unknown
from simkit.study import scoring
from simkit.study.job import AnyJob
from simkit.study.rules.base import Contrast, Level, Rule, check_contrast, decided
from simkit.study.scoring import FitJob


class PosteriorRule(Rule):
    """A rule about one quantity, or about its difference between two groups."""

    analysis = "fit"
    quantity: str = ""  # by default, the share of the model's members
    contrast: Contrast | None = None
    level: Level = 0.95

    def completed(self, job: FitJob) -> Self:
        members = job.analysis.model.members
        return self.replace(quantity=self.quantity or (members.share if members else ""))

    def check(self, job: FitJob) -> None:
        check_contrast(self.contrast, job.simulator.groups)
        known = scoring.quantities(job, self._begun_by)
        if not self.quantity:
            raise InputError(f"The decision needs a quantity: one of {', '.join(known)}.")
        job.analysis.task.refuse_foreign(
            "The quantity", {self.quantity} - known.keys(), job.analysis.fitted
        )
        refuse_unknown(f"quantity of the {job.analysis.model.name} model", [self.quantity], known)
        self.check_data(job, job.example())
        if self.contrast and not known[self.quantity].by_group:
            raise InputError(f"{self.quantity} is shared by the groups, so it has no contrast.")
        if len(job.simulator.groups) > 1 and not self.contrast and known[self.quantity].by_group:
            raise InputError("With groups, the decision needs contrast = [GROUP, OTHER].")

    def check_data(self, job: FitJob, trials: xr.Dataset) -> None:
        steps = job.analysis.steps(trials)
        if not all(steps[0] < step <= steps[-1] for step in self._begun_by):
            raise InputError(
                f"In {self.quantity}, the number must be from {steps[1]} to {steps[-1]}."
            )

    def interval(self, job: FitJob, records: xr.Dataset) -> pd.DataFrame:
        draws = self._reduced(job, scoring.drawn(job, records, self._begun_by)[self.quantity])
        lower, upper = np.quantile(draws, [(1 - self.level) / 2, (1 + self.level) / 2], axis=1)
        return pd.DataFrame({"estimate": draws.mean(1), "lower": lower, "upper": upper})

    def true_effect(self, job: FitJob, numbers: np.ndarray, estimates: np.ndarray) -> np.ndarray:
        true = scoring.true(job, list(numbers), self._begun_by).get(self.quantity)
        return np.full(len(numbers), np.nan) if true is None else self._reduced(job, true)

    def null(self, job: FitJob) -> AnyJob | None:
        return job.without_effect(self.contrast[1]) if self.contrast else None

    @property
    def subject(self) -> str:
        return self.quantity + (" in {} minus {}".format(*self.contrast) if self.contrast else "")

    @property
    def its_interval(self) -> str:
        return f"the {100 * self.level:g}% interval of {self.subject}"

    @property
    def _begun_by(self) -> list[int]:
        return [int(step) for step in re.findall(r"^begun_by_(\d+)$", self.quantity)]

    def _reduced(self, job: FitJob, by_group: np.ndarray) -> np.ndarray:
        if not self.contrast:
            return by_group[..., 0]
        first, second = map(scoring.group_order(job).index, self.contrast)
        return by_group[..., first] - by_group[..., second]


class Interval(PosteriorRule):
    name = "interval"
    value: float = 0.0

    def check(self, job: FitJob) -> None:
        super().check(job)
        lowest = scoring.quantities(job, self._begun_by)[self.quantity].lowest
        if not self.contrast and self.value <= lowest:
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
        if not self.contrast or self.quantity not in scoring.parameters(job):
            raise InputError(
                "A Bayes factor needs a contrast, and as its quantity the share or a _mean."
            )

    def decide(self, job: FitJob, records: xr.Dataset) -> pd.DataFrame:
        first, second = map(scoring.group_order(job).index, self.contrast or ())
        log = records.log_bayes_factor.sel(parameter=self.quantity).values[:, first, second]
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
