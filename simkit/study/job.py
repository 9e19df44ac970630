"""One cell of a study, as the runner sees it: a simulator and an analysis."""

import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import jax
import numpy as np
import xarray as xr

from simkit.base.errors import TooLittleData
from simkit.base.fingerprints import fingerprint
from simkit.base.settings import plain
from simkit.base.source_files import SIMKIT_SOURCE, library_versions
from simkit.experiment.analysis import Analysis, Experiment, on_each
from simkit.experiment.design import participant_ids
from simkit.experiment.episodes import unit_of
from simkit.experiment.simulator import Simulator
from simkit.results.stacking import replications_of, stack

# What a study keeps of a result beyond its record, with the help of the truth.
Scorer = Callable[["AnyJob", Any, Experiment], xr.Dataset]


@dataclass(frozen=True)
class Job[SimulatorT: Simulator, AnalysisT: Analysis[Any, Any]]:
    simulator: SimulatorT
    analysis: AnalysisT
    seed: int
    scorer: Scorer | None = None
    real: xr.Dataset | None = None  # the trials, once the job is applied to a real experiment
    look: int | None = None  # only the first so many of each group are analysed

    @cached_property
    def key(self) -> str:
        """A hash of all that determines the records."""
        analysis = self.analysis
        settings = {name: x for name, x in analysis.settings if name not in analysis.wording_only}
        code = (SIMKIT_SOURCE, library_versions(), jax.config.values["jax_enable_x64"])
        simulation = (self.simulator, self.simulator.groups, self.seed, self.look)
        return fingerprint(code, simulation, type(analysis), settings, analysis.brief, self.scorer)

    @cached_property
    def hurried(self) -> list[AnyJob]:
        """With its analysis stopped early, the quickest first."""
        return list(map(self.with_analysis, self.analysis.hurried()))

    @property
    def seen(self) -> Simulator:
        """Of the size that is analysed."""
        return self.simulator.sized(self.look) if self.look else self.simulator

    def example(self) -> xr.Dataset:
        """Trials laid out like those that it analyses."""
        if self.real is not None:
            return self.real
        return self.analysis.observed(self.simulator.example)

    def with_simulator(self, simulator: Simulator) -> AnyJob:
        return Job(simulator, self.analysis, self.seed, self.scorer)

    def with_analysis(self, analysis: Analysis[Any, Any]) -> AnyJob:
        return Job(self.simulator, analysis, self.seed, self.scorer, self.real, self.look)

    def without_effect(self, like: str | None) -> AnyJob:
        return self.with_simulator(self.simulator.without_effect(like))

    def sized(self, per_group: int) -> AnyJob:
        return self.with_simulator(self.simulator.sized(per_group))

    def simulate(self, numbers: Sequence[int]) -> xr.Dataset:
        trials = self.simulator.simulate(numbers, self.seed)
        if self.look:
            so_far = np.isin(trials.participant.values, participant_ids(self.seen.sizes))
            trials = trials.isel({unit_of(trials): so_far})
        return self.analysis.observed(trials)

    def analyse(self, trials: xr.Dataset) -> xr.Dataset:
        """A record for each replication. That of one which failed has only its `error`."""
        experiments = [Experiment(one, number) for number, one in replications_of(trials).items()]
        results = self.analysis.run(experiments, self.seed)
        records = [
            on_each(partial(self._record, experiment), [result])[0]
            for experiment, result in zip(experiments, results, strict=True)
        ]
        failed = xr.Dataset({"converged": False})
        whole = stack(
            [failed if isinstance(one, TooLittleData) else one for one in records],
            "replication",
            [experiment.replication for experiment in experiments],
        )
        errors = [str(one) if isinstance(one, TooLittleData) else "" for one in records]
        return whole.drop_attrs().assign(
            error=("replication", np.array(errors, object)),
            data_checksum=(
                "replication",
                list(map(_checksum, trials[self.simulator.responses].values)),
            ),
        )

    def settings(self) -> dict[str, Any]:
        """Design, truth and analysis with every default filled in."""
        return {
            "design": plain(self.simulator.design) | {"participants": self.simulator.people},
            "truth": self.simulator.truth_settings(),
            "analysis": self.analysis.applied(self.example()),
        }

    def cautions(self, *, of_differences: bool = True) -> list[str]:
        found = [*self.analysis.notices(), *self.simulator.cautions()]
        if of_differences and (differences := self.analysis.unlike(self.simulator)):
            found.append(f"The analysis differs from the truth: {'; '.join(differences)}.")
        return found

    def _record(self, experiment: Experiment, result: Any) -> xr.Dataset:
        record = self.analysis.record(result)
        if self.scorer is None or self.real is not None:
            return record
        return record.merge(self.scorer(self, result, experiment), join="outer", compat="override")


type AnyJob = Job[Any, Any]


def _checksum(responses: np.ndarray) -> int:
    """It shows that a replay is the same."""
    return zlib.crc32(np.nan_to_num(responses, nan=-1).astype("<i4").tobytes())
