"""What a decision rule is: the yes, no or undecided that a power analysis counts."""

from typing import Annotated, Any, ClassVar

import numpy as np
import pandas as pd
import xarray as xr
from pydantic import Field

from simkit.errors import InputError
from simkit.settings import Settings
from simkit.user_code import reporting

Contrast = Annotated[list[str], Field(min_length=2, max_length=2)]
Level = Annotated[float, Field(gt=0, lt=1)]


class Rule(Settings):
    """A rule works on stored records, so changing it never repeats an analysis."""

    name: ClassVar[str]
    analysis: ClassVar[str]
    why_undecided: ClassVar[str] = "The quantity that the rule needs is undefined."

    @property
    def method(self) -> str:
        """The analysis whose records it needs."""
        return self.analysis

    def check(self, job: Any) -> None:
        """Refuse, before any work is done, a rule that this job cannot serve."""

    def completed(self, job: Any) -> "Rule":
        """With the defaults that it takes from the job's analysis filled in."""
        return self

    def check_data(self, job: Any, trials: xr.Dataset) -> None:
        """Refuse real trials that this rule cannot be applied to."""

    def decide(self, job: Any, records: xr.Dataset) -> pd.DataFrame:
        """For each replication `decision` (1, 0 or NaN), and maybe `estimate`, `against` and more.

        The records hold only what a real experiment would observe.
        """
        raise NotImplementedError

    def judge(self, job: Any, records: xr.Dataset) -> pd.DataFrame | None:
        """For a rule that has no twin: from the truth, whether a yes `would_be_false`."""
        return None

    def true_effect(self, job: Any, numbers: np.ndarray, estimates: np.ndarray) -> np.ndarray:
        """For each replication. By default the mean estimate, which suits an unbiased one."""
        known = np.isfinite(estimates)
        return np.full(len(numbers), estimates[known].mean() if known.any() else np.nan)

    def zero(self) -> float:
        """The value of no effect, from which errors of sign and size are measured."""
        return 0.0

    def null(self, job: Any) -> Any:
        """The job in which there is nothing to find, if there is one."""
        return None

    def describe(self) -> str:
        raise NotImplementedError


class OwnRule(Rule):
    """A user's function of one replication's record, which returns true or false."""

    name = "custom"
    function: Any
    uses: str
    contrast: Contrast | None = None

    @property
    def method(self) -> str:
        return self.uses

    def check(self, job: Any) -> None:
        if not callable(self.function):
            raise InputError("decision.function must be a function, or name one as module:object.")
        check_contrast(self.contrast, list(job.world.values))

    def decide(self, job: Any, records: xr.Dataset) -> pd.DataFrame:
        each = (records.isel(replication=i) for i in range(records.sizes["replication"]))
        return pd.DataFrame({"decision": list(map(self._answer, each))})

    def _answer(self, record: xr.Dataset) -> bool:
        with reporting(f"The decision's function {self._name}"):
            returned = self.function(record)
            answer = np.asarray(returned)
        if answer.dtype != bool or answer.size != 1:
            shown = f"{answer.size} values" if answer.size != 1 else repr(answer.item())
            raise InputError(
                f"The decision's function {self._name} must return true or false, but returned "
                f"{shown}. End it with a comparison, as in `return p < 0.05`."
            )
        return bool(answer.item())

    @property
    def _name(self) -> str:
        return str(getattr(self.function, "__name__", "given"))

    def null(self, job: Any) -> Any:
        return job.without_effect(self.contrast[1]) if self.contrast else None

    def describe(self) -> str:
        return f"the function {self._name} returns true"


def decided(met: Any, *evidence: Any) -> np.ndarray:
    """1 or 0; but NaN where any of the evidence is, as a comparison with NaN says nothing."""
    return np.where(np.isnan(np.array(evidence, float)).any(0), np.nan, np.asarray(met, float))


def check_contrast(contrast: list[str] | None, levels: list[str]) -> None:
    if contrast and (contrast[0] == contrast[1] or not set(contrast) <= set(levels)):
        known = ", ".join(filter(None, levels)) or "none; add [truth.groups.NAME]"
        raise InputError(f"decision.contrast must name two different groups. There are: {known}.")
