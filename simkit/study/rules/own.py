"""A user's own rule."""

from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from simkit.base.errors import InputError
from simkit.base.user_code import reporting
from simkit.study.job import AnyJob
from simkit.study.rules.base import Contrast, Rule, pair_in


class OwnRule(Rule):
    """A user's function of one replication's record, which returns true or false."""

    name = "custom"
    function: Any
    uses: str
    contrast: Contrast | None = None

    @property
    def needs(self) -> str:
        return self.uses

    def check(self, job: AnyJob) -> None:
        if not callable(self.function):
            raise InputError("decision.function must be a function, or name one as module:object.")
        if self.contrast:
            pair_in(job.simulator.layout, "contrast", self.contrast)

    def decide(self, job: AnyJob, records: xr.Dataset) -> pd.DataFrame:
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

    def null(self, job: AnyJob) -> AnyJob | None:
        return job.without_effect(self.contrast[1]) if self.contrast else None

    def describe(self) -> str:
        return f"the function {self._name} returns true"
