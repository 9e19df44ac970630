"""What a decision rule is: the yes, no or undecided that a power analysis counts."""

from abc import abstractmethod
from typing import Annotated, Any, ClassVar, Self

import numpy as np
import pandas as pd
import xarray as xr
from pydantic import Field

from simkit.base.errors import InputError
from simkit.base.settings import Settings
from simkit.experiment.contrasts import Pair
from simkit.experiment.layout import Layout
from simkit.study.job import AnyJob, Scorer

Contrast = Annotated[list[str], Field(min_length=2, max_length=2)]
Level = Annotated[float, Field(gt=0, lt=1)]


class Rule(Settings):
    """A rule works on stored records, so changing it never repeats an analysis."""

    name: ClassVar[str]
    analysis: ClassVar[str]
    why_undecided: ClassVar[str] = "The quantity that the rule needs is undefined."
    can_deny: ClassVar[bool] = False  # whether `decide` says where the evidence is `against`
    bar_setting: ClassVar[str | None] = None  # that says how much `evidence` a yes needs

    @property
    def needs(self) -> str:
        """The analysis whose records it needs."""
        return self.analysis

    @property
    def scorer(self) -> Scorer | None:
        """What `judge` needs to be kept of each replication."""
        return None

    def check(self, job: AnyJob) -> None:
        """Refuse, before any work is done, a rule that this job cannot serve."""

    def completed(self, job: AnyJob) -> Self:
        """With the defaults that it takes from the job's analysis filled in."""
        return self

    def check_data(self, job: AnyJob, trials: xr.Dataset) -> None:
        """Refuse real trials that this rule cannot be applied to."""

    @abstractmethod
    def decide(self, job: AnyJob, records: xr.Dataset) -> pd.DataFrame:
        """For each replication `decision` (1, 0 or NaN), and maybe `estimate`, `against` and more.

        The records hold only what a real experiment would observe.
        """

    def judge(self, job: AnyJob, records: xr.Dataset) -> pd.DataFrame | None:
        """For a rule that has no twin: from the truth, whether a yes `would_be_false`."""
        return None

    def true_effect(self, job: AnyJob, numbers: np.ndarray, estimates: np.ndarray) -> np.ndarray:
        """For each replication. By default the mean estimate, which suits an unbiased one."""
        known = np.isfinite(estimates)
        return np.full(len(numbers), estimates[known].mean() if known.any() else np.nan)

    def zero(self) -> float:
        """The value of no effect, from which errors of sign and size are measured."""
        return 0.0

    def null(self, job: AnyJob) -> AnyJob | None:
        """The job in which there is nothing to find, if there is one."""
        return None

    def evidence(self, table: pd.DataFrame) -> pd.Series:
        """From what `decide` gave: a number that is over some bar where the rule is met.

        By default that of a test, with its `p`.
        """
        return -np.log(table.p.clip(lower=1e-300))

    def setting_for(self, bar: float) -> float:
        """The value of `bar_setting` that asks for so much evidence."""
        return float(np.exp(-bar))

    @abstractmethod
    def describe(self) -> str:
        """When it is met, as a clause."""


def decided(met: Any, *evidence: Any) -> np.ndarray:
    """1 or 0; but NaN where any of the evidence is, as a comparison with NaN says nothing."""
    return np.where(np.isnan(np.array(evidence, float)).any(0), np.nan, np.asarray(met, float))


def pair_in(layout: Layout, setting: str, names: list[str]) -> Pair:
    first, second = map(layout.find, names)
    if not first or not second or first[0] != second[0] or first == second:
        known = "; ".join(", ".join(factor.levels) for factor in layout.factors)
        raise InputError(
            f"decision.{setting} must name two different groups, or two levels of one other "
            f"factor. There are: {known or 'none; add [truth.groups.NAME]'}."
        )
    return Pair(*first, second[1])
