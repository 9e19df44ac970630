"""The decision rule of the verdict on whether anyone learns."""

import pandas as pd
import xarray as xr

from simkit.base.errors import InputError
from simkit.hierarchy.verdict import YES_FROM
from simkit.study.job import AnyJob
from simkit.study.rules.base import Rule, decided
from simkit.study.scoring import FitJob


class Learning(Rule):
    name = "learning"
    analysis = "fit"
    can_deny = True

    def check(self, job: FitJob) -> None:
        if not job.analysis.gives_verdict(job.example()):
            raise InputError(
                'The rule "learning" needs the default model and likelihood. With others, use '
                'rule = "model".'
            )

    def decide(self, job: FitJob, records: xr.Dataset) -> pd.DataFrame:
        verdict, log = records.learning.values, records.log_bayes_factor_learning.values
        columns = {
            "decision": decided(verdict == "yes", log),
            "against": decided(verdict == "no", log),
        }
        return pd.DataFrame(columns | {"log_bayes_factor": log})

    def null(self, job: FitJob) -> AnyJob:
        return job.without_effect(None)

    def describe(self) -> str:
        return f"the Bayes factor for any learners, against none, is at least {YES_FROM}"
