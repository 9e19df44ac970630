"""Decision rules for category-learning experiments."""

from collections.abc import Iterator
from typing import Annotated, Literal

import numpy as np
import pandas as pd
import xarray as xr
from pydantic import Field
from scipy import stats

from simkit.base.errors import InputError, refuse_unknown
from simkit.base.settings import Proportion
from simkit.category.contrasts import MIN_PEOPLE, PERIODS, pairwise
from simkit.category.early import earliest
from simkit.category.fresh_people import CategoryJob, on_fresh_people
from simkit.category.performance import COEFFICIENTS, coefficients_of
from simkit.category.pipeline import Pipeline
from simkit.category.settings import Coefficient, Period
from simkit.experiment.analysis import Experiment
from simkit.study.job import AnyJob, Scorer
from simkit.study.rules.base import Contrast, Level, Rule, decided
from simkit.tables.table import levels


class GroupRule(Rule):
    analysis = "people"
    bar_setting = "alpha"
    contrast: Contrast
    factor: Literal["group", "button", "configuration"] | None = None  # by default, the contrast's
    alpha: Level = 0.05

    def check(self, job: CategoryJob) -> None:
        _check_contrast(self.contrast, self._levels(job)[self._factor(job)])
        if (
            job.analysis.settings.groups is not None
            and self._factor(job) not in job.analysis.settings.groups
        ):
            raise InputError(f"analysis.groups must include {self._factor(job)}.")

    def check_data(self, job: CategoryJob, trials: xr.Dataset) -> None:
        factor = self._factor(job)
        if factor not in trials:
            raise InputError(f"The data have no column {factor!r}, which the rule needs.")
        found = levels(trials[factor].values)[1]
        if not set(self.contrast) <= set(found):
            raise InputError(
                f"The rule compares {' and '.join(self.contrast)}, but column {factor!r} has "
                f"{', '.join(found)}. Rename them, as in --value '{factor}:{found[0]}=...'."
            )
        if "accuracy_on_all" in trials or coefficients_of(trials) != COEFFICIENTS:
            raise InputError(
                "People chose among more than two categories, and a test of one against the rest "
                "depends on which is picked. simkit analyze compares groups on all of them."
            )

    def labels(self, job: CategoryJob, records: xr.Dataset) -> np.ndarray:
        """(replication, person)."""
        return records[self._factor(job)].values

    def tested(self, rows: Iterator[tuple[float, float]]) -> pd.DataFrame:
        table = pd.DataFrame(rows, columns=["estimate", "p"])
        return table.assign(decision=decided(table.p < self.alpha, table.p))

    def null(self, job: CategoryJob) -> AnyJob:
        return job.without_effect(self.contrast[1])

    def _levels(self, job: CategoryJob) -> dict[str, list[str]]:
        return {
            "group": job.simulator.groups,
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
    why_undecided = f"A Mann-Whitney test needs {MIN_PEOPLE} people with states in each group."
    coefficient: Coefficient | None = None  # by default, the analysis's
    period: Period | None = None

    def completed(self, job: CategoryJob) -> MannWhitney:
        return self.replace(
            coefficient=self.coefficient or job.analysis.settings.coefficient,
            period=self.period or job.analysis.settings.period,
        )

    def decide(self, job: CategoryJob, records: xr.Dataset) -> pd.DataFrame:
        """The planned test of `analyze`, with its correction where a factor has more groups."""

        def test(shares: np.ndarray, labels: np.ndarray) -> tuple[float, float]:
            for pair in pairwise(shares, labels).itertuples():
                if {pair.first, pair.second} == set(self.contrast):
                    sign = 1 if pair.first == self.contrast[0] else -1
                    return sign * pair.effect_size, pair.p_holm
            return np.nan, np.nan

        shares = records.high_share.isel(
            period=PERIODS.index(self.period), coefficient=COEFFICIENTS.index(self.coefficient)
        )
        return self.tested(map(test, shares.values, self.labels(job, records), strict=True))

    def describe(self) -> str:
        first, second = self.contrast
        return (
            f"the share of high {self.coefficient} blocks (period: {self.period}) differs between "
            f"{first} and {second} in a two-sided Mann-Whitney test at {self.alpha:g}, with Holm's "
            "correction if their factor has more than two groups"
        )


class LearnerRate(GroupRule):
    name = "learner-rate"
    why_undecided = "One of the groups has nobody with a label."

    def decide(self, job: CategoryJob, records: xr.Dataset) -> pd.DataFrame:
        def test(learner: np.ndarray, labels: np.ndarray) -> tuple[float, float]:
            a, b = (learner[(labels == name) & np.isfinite(learner)] for name in self.contrast)
            if not (len(a) and len(b)):
                return np.nan, np.nan
            counts = [[x.sum(), len(x) - x.sum()] for x in (a, b)]
            return a.mean() - b.mean(), stats.fisher_exact(counts).pvalue

        return self.tested(
            map(test, records.learner.values, self.labels(job, records), strict=True)
        )

    def describe(self) -> str:
        return (
            "the share of learners differs between {} and {}".format(*self.contrast)
            + f" in Fisher's exact test at {self.alpha:g}"
        )


class EarlyDetection(Rule):
    name = "early-detection"
    analysis = "early"
    why_undecided = (
        "No cut up to that trial has enough people, and ends before the trials that give the label "
        "(analysis.label_trials)."
    )
    by_trial: Annotated[int, Field(ge=1)] | None = None  # by default, the last cut in the verdict
    criterion: Proportion | None = None  # by default, the analysis's
    classifier: str | None = None  # by default, its first

    @property
    def scorer(self) -> Scorer:
        return _true_accuracy

    def check(self, job: CategoryJob) -> None:
        if self.classifier:
            refuse_unknown("classifier", [self.classifier], job.analysis.settings.classifiers)
        if self.by_trial and self.by_trial < min(
            job.analysis.settings.feature_block, job.simulator.design.trials
        ):
            raise InputError(
                f"by_trial comes before the first cut, at {job.analysis.settings.feature_block} "
                "trials."
            )

    def completed(self, job: CategoryJob) -> EarlyDetection:
        return self.replace(
            criterion=job.analysis.settings.criterion if self.criterion is None else self.criterion,
            classifier=self.classifier or job.analysis.settings.classifiers[0],
        )

    def decide(self, job: CategoryJob, records: xr.Dataset) -> pd.DataFrame:
        return self._applied_to("balanced_accuracy", records)

    def judge(self, job: CategoryJob, records: xr.Dataset) -> pd.DataFrame | None:
        """A yes is false where the same classifiers fall short on fresh people."""
        if "true_accuracy" not in records:
            return None
        true = self._applied_to("true_accuracy", records)
        return pd.DataFrame({"would_be_false": 1 - true.decision, "true_effect": true.estimate})

    def zero(self) -> float:
        return 0.5

    def describe(self) -> str:
        when = (
            f"trial {self.by_trial}" if self.by_trial else "the last cut before the label's trials"
        )
        return (
            f"the cross-validated balanced accuracy of {self.classifier} reaches "
            f"{self.criterion:g} by {when}, and stays there"
        )

    def _applied_to(self, figure: str, records: xr.Dataset) -> pd.DataFrame:
        assert self.criterion is not None
        own = records.sel(classifier=self.classifier)
        cuts = records.trials.values
        accuracy = own[figure].where(own.in_verdict == 1).values
        first = earliest(cuts, accuracy, self.criterion)
        in_time = np.isfinite(accuracy) & (cuts <= (self.by_trial or cuts[-1]))
        last = (in_time * np.arange(len(cuts))).argmax(1)
        estimate = np.where(in_time.any(1), accuracy[np.arange(len(last)), last], np.nan)
        return pd.DataFrame(
            {
                "estimate": estimate,
                "estimate_at": np.where(in_time.any(1), cuts[last], np.nan),
                "earliest_trial": first,
                "decision": decided(first <= cuts[last], estimate),
            }
        )


def _true_accuracy(job: CategoryJob, run: Pipeline, experiment: Experiment) -> xr.Dataset:
    return xr.Dataset({"true_accuracy": on_fresh_people(job, run, experiment.replication)})


RULES = (MannWhitney, LearnerRate, EarlyDetection)


def _check_contrast(contrast: list[str] | None, levels: list[str]) -> None:
    if contrast and (contrast[0] == contrast[1] or not set(contrast) <= set(levels)):
        known = ", ".join(filter(None, levels)) or "none; add [truth.groups.NAME]"
        raise InputError(f"decision.contrast must name two different groups. There are: {known}.")
