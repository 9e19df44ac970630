"""The decision rule that only Hebb experiments have."""

from typing import TypeAlias

import numpy as np
import pandas as pd
import xarray as xr
from scipy import stats

from simkit.base.errors import InputError
from simkit.hebb.simulator import HebbSimulator
from simkit.hebb.slopes import SlopesAnalysis, person_slopes
from simkit.hierarchy.simulator import draw_people, noise_from
from simkit.study.job import AnyJob, Job
from simkit.study.rules.base import Contrast, Level, Rule, check_contrast, decided

TRUE_SLOPE_PEOPLE = 4000
NO_SPREAD = 1e-9  # slopes that differ by less differ by rounding alone

SlopesJob: TypeAlias = Job[HebbSimulator, SlopesAnalysis]


class Slopes(Rule):
    """A t test of each person's repeated-minus-filler slope; between groups, Welch's."""

    name = analysis = "slopes"
    why_undecided = "Everyone has the same slope, so there is no t test."
    contrast: Contrast | None = None
    alpha: Level = 0.05

    def check(self, job: SlopesJob) -> None:
        check_contrast(self.contrast, job.simulator.groups)
        if len(job.simulator.groups) > 1 and not self.contrast:
            raise InputError("With groups, the decision needs contrast = [GROUP, OTHER].")

    def decide(self, job: SlopesJob, records: xr.Dataset) -> pd.DataFrame:
        groups = [
            [records[name].sel(group=g).values for name in ("slope_mean", "slope_sd", "people")]
            for g in self.contrast or [""]
        ]
        estimate, sd, people = groups[0]
        if self.contrast:
            estimate = estimate - groups[1][0]
            p = stats.ttest_ind_from_stats(*groups[0], *groups[1], equal_var=False).pvalue
        else:
            p = 2 * stats.t.sf(
                np.abs(estimate) * np.sqrt(people) / np.maximum(sd, NO_SPREAD), people - 1
            )
        p = np.where(sum(group[1] for group in groups) > NO_SPREAD, p, np.nan)
        return pd.DataFrame({"estimate": estimate, "p": p, "decision": decided(p < self.alpha, p)})

    def true_effect(self, job: SlopesJob, numbers: np.ndarray, estimates: np.ndarray) -> np.ndarray:
        simulator, world = job.simulator, job.simulator.world

        def mean_slope(number: int, group: str) -> float:
            index = np.full(TRUE_SLOPE_PEOPLE, simulator.groups.index(group))
            noise = noise_from(np.random.default_rng(0), TRUE_SLOPE_PEOPLE)
            people = draw_people(world.model, world.population(job.seed, number), index, noise)
            return float(person_slopes(simulator.accuracy(people), simulator.cycles).mean())

        def effect(number: int) -> float:
            first, *other = (mean_slope(number, group) for group in self.contrast or [""])
            return first - sum(other)

        if world.draws:
            return np.array([effect(int(number)) for number in numbers])
        return np.full(len(numbers), effect(1))

    def null(self, job: SlopesJob) -> AnyJob:
        return job.without_effect(self.contrast[1] if self.contrast else None)

    def describe(self) -> str:
        between = " between {} and {}".format(*self.contrast) if self.contrast else " from 0"
        return (
            f"the repeated-minus-filler slope differs{between} in a two-sided t test at "
            f"{self.alpha:g}"
        )
