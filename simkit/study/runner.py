"""Simulate and analyse whichever replications are not stored yet."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

import xarray as xr

from simkit.compute.workers import run_tasks
from simkit.study.chunks import Chunks
from simkit.study.job import AnyJob

TASKS_WANTED = 64  # at least, so that all workers finish at about the same time


@dataclass
class Runner:
    chunks: Chunks
    workers: int | None = None
    client: Any = None
    progress: bool = True
    computed: int = 0

    @contextmanager
    def quietly(self) -> Iterator[None]:
        """For a caller that shows progress of its own."""
        shown = self.progress
        self.progress = False
        try:
            yield
        finally:
            self.progress = shown

    def missing(self, wanted: Sequence[tuple[AnyJob, list[int]]]) -> dict[str, list[int]]:
        numbers: dict[str, set[int]] = {}
        for job, some in wanted:
            numbers.setdefault(job.key, set()).update(some)
        return {key: sorted(some - self.chunks.done(key)) for key, some in numbers.items()}

    def collect(
        self,
        wanted: Sequence[tuple[AnyJob, list[int]]],
        on_first: Callable[[AnyJob, xr.Dataset], None] = lambda job, records: None,
    ) -> list[xr.Dataset]:
        """The records of these replications of these jobs.

        `on_first` sees each job's first new records, and may stop the run by raising.
        """
        jobs = {job.key: job for job, _ in wanted}
        missing = self.missing(wanted)
        even = math.ceil(sum(map(len, missing.values())) / TASKS_WANTED)
        tasks = []
        for key, numbers in missing.items():
            fewest, most = jobs[key].analysis.batch_sizes
            size = max(fewest, min(most, even))
            tasks += [
                (key, numbers[start : start + size]) for start in range(0, len(numbers), size)
            ]
        finished = run_tasks(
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
                self.chunks.add(key, chunk)
                self.computed += len(numbers)
                if key in unseen:
                    on_first(unseen.pop(key), chunk)
        return [self.chunks.get(job.key, numbers) for job, numbers in wanted]


def _compute(jobs: dict[str, AnyJob], task: tuple[str, list[int]]) -> xr.Dataset:
    key, numbers = task
    return jobs[key].analyse(jobs[key].simulate(numbers))
