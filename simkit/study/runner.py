"""Simulate and analyse whichever replications are not stored yet."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any, Protocol

import xarray as xr

from simkit import parallel
from simkit.study.store import Store

TASKS_WANTED = 64  # at least, so that all workers finish at about the same time


class Job(Protocol):
    """A simulator and an analysis. The runner knows nothing else of a paradigm."""

    @property
    def key(self) -> str:
        """A hash of all that determines the results."""

    @property
    def chunk_sizes(self) -> tuple[int, int]:
        """The fewest and the most replications worth computing together."""

    def simulate(self, numbers: list[int]) -> xr.Dataset: ...

    def analyse(self, trials: xr.Dataset) -> xr.Dataset:
        """One record for each replication, with `converged` among its variables."""


@dataclass
class Runner:
    store: Store
    workers: int | None = None
    client: Any = None
    progress: bool = True
    computed: int = 0

    @contextmanager
    def quietly(self) -> Iterator[None]:
        """For a caller that shows progress of its own."""
        shown, self.progress = self.progress, False
        try:
            yield
        finally:
            self.progress = shown

    def missing(self, wanted: Sequence[tuple[Job, list[int]]]) -> dict[str, list[int]]:
        numbers: dict[str, set[int]] = {}
        for job, some in wanted:
            numbers.setdefault(job.key, set()).update(some)
        return {key: sorted(some - self.store.done(key)) for key, some in numbers.items()}

    def collect(
        self,
        wanted: Sequence[tuple[Job, list[int]]],
        on_first: Callable[[Job, xr.Dataset], None] = lambda job, records: None,
    ) -> list[xr.Dataset]:
        """The records of these replications of these jobs.

        `on_first` sees each job's first new records, and may stop the run by raising.
        """
        jobs, missing = {job.key: job for job, _ in wanted}, self.missing(wanted)
        even = math.ceil(sum(map(len, missing.values())) / TASKS_WANTED)
        tasks = []
        for key, numbers in missing.items():
            fewest, most = jobs[key].chunk_sizes
            size = max(fewest, min(most, even))
            tasks += [
                (key, numbers[start : start + size]) for start in range(0, len(numbers), size)
            ]
        finished = parallel.run_tasks(
            partial(_compute, jobs),
            tasks,
            label="Replications",
            size=lambda task: len(task[1]),
            workers=self.workers,
            client=self.client,
            progress=self.progress,
        )
        unseen = dict(jobs)
        with closing(finished):
            for (key, numbers), chunk in finished:
                self.store.add(key, chunk)
                self.computed += len(numbers)
                if key in unseen:
                    on_first(unseen.pop(key), chunk)
        return [self.store.get(job.key, numbers) for job, numbers in wanted]


def _compute(jobs: dict[str, Job], task: tuple[str, list[int]]) -> xr.Dataset:
    key, numbers = task
    return jobs[key].analyse(jobs[key].simulate(numbers))
