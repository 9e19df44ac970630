"""Decision rules for category-learning experiments."""

import dataclasses
from collections.abc import Iterator
from typing import Annotated, Literal

import numpy as np
import pandas as pd
import xarray as xr
from pydantic import Field
from scipy import stats

from simkit.category.contrasts import MIN_PEOPLE, PERIODS, mann_whitney
from simkit.category.early import earliest
from simkit.category.performance import COEFFICIENTS
from simkit.errors import InputError, unknown
from simkit.settings import Proportion
from simkit.study.category_job import CategoryJob
from simkit.study.rule import Contrast, Level, Rule, check_contrast


class GroupRule(Rule):
    analysis = "people"
    contrast: Contrast
    factor: Literal["group", "button", "configuration"] | None = None  # by default, the contrast's
    alpha: Level = 0.05

    def check(self, job: CategoryJob) -> None:
        check_contrast(self.contrast, self._levels(job)[self._factor(job)])
        if job.analysis.groups is not None and self._factor(job) not in job.analysis.groups:
            raise InputError(f"analysis.groups must include {self._factor(job)}.")

    def samples(
        self, job: CategoryJob, records: xr.Dataset, values: np.ndarray
    ) -> Iterator[list[np.ndarray]]:
        """For each replication, the values of the two groups."""
        if self._factor(job) not in records:
            raise InputError(f"The data have no column {self._factor(job)!r}.")
        for labels, own in zip(records[self._factor(job)].values, values, strict=True):
            yield [own[(labels == level) & np.isfinite(own)] for level in self.contrast]

    def tested(self, rows: list[tuple[float, float]]) -> pd.DataFrame:
        """A replication with too few people to test has no decision, and counts as failed."""
        table = pd.DataFrame(rows, columns=["estimate", "p"])
        return table.assign(decision=(table.p < self.alpha).where(table.p.notna()))

    def null(self, job: CategoryJob) -> CategoryJob:
        return job.without_effect(self.contrast[1])

    def _levels(self, job: CategoryJob) -> dict[str, list[str]]:
        return {
            "group": list(job.world.values),
            "button": ["left", "right"],
            "configuration": list("1234"),
        }

    def _factor(self, job: CategoryJob) -> str:
        fitting = (
            name for name, levels in self._levels(job).items() if set(self.contrast) <= set(levels)
        )
        return self.factor or next(fitting, "group")


class MannWhitney(GroupRule):
    name = "mann-whitney"
    coefficient: Literal["sensitivity", "specificity"] = "sensitivity"
    period: Literal["all", "first third", "second third", "last third"] = "all"

    def decide(self, job: CategoryJob, records: xr.Dataset) -> pd.DataFrame:
        shares = records.high_share.isel(
            period=PERIODS.index(self.period), coefficient=COEFFICIENTS.index(self.coefficient)
        )
        pairs = self.samples(job, records, shares.values)
        return self.tested(
            [
                mann_whitney(a, b)[1:] if min(len(a), len(b)) >= MIN_PEOPLE else (np.nan, np.nan)
                for a, b in pairs
            ]
        )

    def describe(self) -> str:
        first, second = self.contrast
        return (
            f"the share of high {self.coefficient} blocks (period: {self.period}) differs between "
            f"{first} and {second} in a two-sided Mann-Whitney test at {self.alpha:g}"
        )


class LearnerRate(GroupRule):
    name = "learner-rate"

    def decide(self, job: CategoryJob, records: xr.Dataset) -> pd.DataFrame:
        def test(a: np.ndarray, b: np.ndarray) -> tuple[float, float]:
            if not (len(a) and len(b)):
                return np.nan, np.nan
            counts = [[x.sum(), len(x) - x.sum()] for x in (a, b)]
            return a.mean() - b.mean(), stats.fisher_exact(counts).pvalue

        if "learner" not in records:
            raise InputError("There is no learner column, and too few trials to derive a label.")
        return self.tested(
            [test(a, b) for a, b in self.samples(job, records, records.learner.values)]
        )

    def describe(self) -> str:
        return (
            "the share of learners differs between {} and {}".format(*self.contrast)
            + f" in Fisher's exact test at {self.alpha:g}"
        )


class EarlyDetection(Rule):
    name, analysis = "early-detection", "early"
    by_trial: Annotated[int, Field(ge=1)] | None = None  # by default, the session's end
    criterion: Proportion | None = None  # by default, the analysis's
    classifier: str | None = None  # by default, its first

    def check(self, job: CategoryJob) -> None:
        if self.classifier and self.classifier not in job.analysis.classifiers:
            raise unknown("classifier", self.classifier, job.analysis.classifiers)
        if self.by_trial and self.by_trial < min(job.analysis.feature_block, job.design.trials):
            raise InputError(
                f"by_trial comes before the first cut, at {job.analysis.feature_block} trials."
            )

    def decide(self, job: CategoryJob, records: xr.Dataset) -> pd.DataFrame:
        accuracy = records.balanced_accuracy.sel(
            classifier=self.classifier or job.analysis.classifiers[0]
        )
        cuts = records.trials.values
        criterion, deadline = (
            job.analysis.criterion if self.criterion is None else self.criterion,
            self.by_trial or cuts[-1],
        )
        first = earliest(cuts, accuracy.values, criterion)
        estimate = accuracy.values[:, max(np.searchsorted(cuts, deadline, "right") - 1, 0)]
        return pd.DataFrame(
            {"estimate": estimate, "earliest_trial": first, "decision": first <= deadline}
        )

    def zero(self) -> float:
        return 0.5

    def null(self, job: CategoryJob) -> CategoryJob:
        return dataclasses.replace(job, method="shuffled")

    def describe(self) -> str:
        goal = "the criterion" if self.criterion is None else f"{self.criterion:g}"
        return (
            f"cross-validated balanced accuracy reaches {goal} by "
            f"{f'trial {self.by_trial}' if self.by_trial else 'the end of the session'}, and "
            "stays there"
        )


RULES = (MannWhitney, LearnerRate, EarlyDetection)
