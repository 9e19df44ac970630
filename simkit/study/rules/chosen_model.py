"""The decision rule of a comparison between models."""

from typing import Any, Self

import numpy as np
import pandas as pd
import xarray as xr

from simkit.base.errors import InputError
from simkit.base.settings import plain
from simkit.hierarchy.comparing import Comparing
from simkit.hierarchy.simulator import PopulationSimulator
from simkit.study.findings import status, usable
from simkit.study.job import AnyJob, Job
from simkit.study.rules.base import Rule

type CompareJob = Job[PopulationSimulator, Comparing[Any]]


class ModelChosen(Rule):
    name = "model"
    analysis = "compare"
    model: Any = None  # by default, any model of learning

    def completed(self, job: CompareJob) -> Self:
        return self.replace(model=self.model and job.analysis.task.find(self.model))

    def check(self, job: CompareJob) -> None:
        compared = job.analysis.settings.models
        if self.model and self.model not in compared:
            raise InputError("decision.model must be among analysis.models.")
        if not self.model and len({model.learns for model in compared}) < 2:
            raise InputError(
                "A claim of learning needs a model with learning and one without in "
                "analysis.models."
            )

    def decide(self, job: CompareJob, records: xr.Dataset) -> pd.DataFrame:
        found = choices(records)
        decision = found.chosen == self.model.name if self.model else found.claimed
        return pd.DataFrame({"decision": decision.astype(bool), "chosen": found.chosen})

    def null(self, job: CompareJob) -> AnyJob:
        return job.without_effect(None)

    def describe(self) -> str:
        return f"the chosen model is {plain(self.model) or 'one of learning'}"


def choices(records: xr.Dataset) -> pd.DataFrame:
    """Each replication's chosen model, and whether that is a claim of learning."""
    ran = usable(records)
    chosen = ran.chosen.values.argmax(1)
    claimed = ran.learns.values[np.arange(len(chosen)), chosen] > 0
    columns = {"chosen": ran.model.values[chosen], "claimed": claimed}
    elpd = {f"elpd_{name}": ran.elpd.sel(model=name).values for name in ran.model.values}
    return status(records).join(
        pd.DataFrame(columns | elpd, ran.replication.values), on="replication"
    )
