"""The decision rule that only Hebb experiments have."""

import dataclasses

import numpy as np
import pandas as pd
import xarray as xr
from scipy import stats

from simkit.base.seeds import stream
from simkit.experiment.layout import BETWEEN
from simkit.hebb.simulator import HebbSimulator
from simkit.hebb.slopes import SlopesAnalysis, person_slopes
from simkit.hierarchy.people import Unit
from simkit.study.job import AnyJob, Job
from simkit.study.rules.base import Level, decided
from simkit.study.rules.cells import CellRule

TRUE_SLOPE_PEOPLE = 4000
NO_SPREAD = 1e-9  # slopes that differ by less differ by rounding alone

type SlopesJob = Job[HebbSimulator, SlopesAnalysis]


class Slopes(CellRule):
    """A t test of each person's repeated-minus-filler slope: Welch's, and paired within people."""

    name = analysis = "slopes"
    why_undecided = "Everyone has the same slope, so there is no t test."
    bar_setting = "alpha"
    alpha: Level = 0.05

    def check(self, job: SlopesJob) -> None:
        self.check_cells(job, differs=True)

    def decide(self, job: SlopesJob, records: xr.Dataset) -> pd.DataFrame:
        weights = self.fitted_weights(job)
        estimate = records.slope_mean.values @ weights
        groups = job.simulator.layout.count(BETWEEN)
        people = records.people.values[:, :: len(weights) // groups]
        products = records.slope_covariance.values @ weights * weights
        variance = products.reshape(len(estimate), groups, -1).sum(-1)  # in each group
        error = np.maximum((variance / people).sum(1), NO_SPREAD**2)
        freedom = error**2 / np.maximum(((variance / people) ** 2 / (people - 1)).sum(1), 1e-300)
        p = 2 * stats.t.sf(np.abs(estimate) / np.sqrt(error), freedom)
        p = np.where(variance.sum(1) > NO_SPREAD**2, p, np.nan)
        return pd.DataFrame({"estimate": estimate, "p": p, "decision": decided(p < self.alpha, p)})

    def true_effect(self, job: SlopesJob, numbers: np.ndarray, estimates: np.ndarray) -> np.ndarray:
        simulator = dataclasses.replace(job.simulator, design=job.simulator.design.whole())
        simulator = simulator.sized(min(TRUE_SLOPE_PEOPLE, simulator.most_per_group))
        world = simulator.world
        episodes = simulator.episodes
        groups = len(simulator.groups)

        def noise(purpose: str, kind: str, of: Unit = "person") -> np.ndarray:
            """The same in all cells, so that equal cells differ by exactly nothing."""
            each = getattr(stream(0, 1, purpose, of), kind)(size=simulator.people // groups)
            return np.tile(each, groups)[episodes.person]

        def effect(number: int) -> float:
            people = simulator.people_of(world.population(job.seed, number), noise)
            slopes = person_slopes(simulator.accuracy(people), simulator.cycles)
            return float(pd.Series(slopes).groupby(episodes.cell).mean() @ self.weights(job))

        if world.draws:
            return np.array([effect(int(number)) for number in numbers])
        return np.full(len(numbers), effect(1))

    def null(self, job: SlopesJob) -> AnyJob:
        return job.without_effect(self.made_alike)

    def describe(self) -> str:
        between = " between {} and {}".format(*self.contrast) if self.contrast else " from 0"
        return (
            f"the repeated-minus-filler slope differs{between}{self.qualifiers} in a two-sided t "
            f"test at {self.alpha:g}"
        )
