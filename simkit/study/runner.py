"""Simulate and analyse whichever replications are not stored yet."""

import math
import time
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

import xarray as xr

from simkit.compute.workers import run_tasks
from simkit.study.chunks import Chunks
from simkit.study.job import AnyJob

type Wanted = list[tuple[AnyJob, list[int]]]
# It yields the replications that it needs next, and is sent their records.
type Rounds[T] = Generator[Wanted, list[xr.Dataset], T]

TASKS_WANTED = 64  # at least, so that all workers finish at about the same time


class OutOfTime(Exception):
    """The time budget is spent. What was finished has been kept."""


@dataclass
class Runner:
    chunks: Chunks
    workers: int | None = None
    client: Any = None
    progress: bool = True
    verify: bool = False
    deadline: float = math.inf  # on the monotonic clock
    computed: int = 0

    @contextmanager
    def whatever_the_time(self) -> Iterator[None]:
        """For the least work that gives any answer."""
        deadline, self.deadline = self.deadline, math.inf
        try:
            yield
        finally:
            self.deadline = deadline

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

    def follow[T](self, rounds: Rounds[T], **options: Any) -> T:
        """Compute what it asks for, round by round, and give its result."""
        try:
            wanted = next(rounds)
            while True:
                wanted = rounds.send(self.collect(wanted, **options))
        except StopIteration as stop:
            result: T = stop.value
            return result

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
        if tasks and time.monotonic() > self.deadline:
            raise OutOfTime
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
            for done, ((key, numbers), chunk) in enumerate(finished, 1):
                self.chunks.add(key, chunk)
                self.computed += len(numbers)
                if key in unseen:
                    on_first(unseen.pop(key), chunk)
                if done < len(tasks) and time.monotonic() > self.deadline:
                    raise OutOfTime
        return [self.chunks.get(job.key, numbers) for job, numbers in wanted]


def together[T](each: Sequence[Rounds[T]]) -> Rounds[list[T]]:
    """Their rounds side by side, so that all workers have something to do."""
    results: dict[int, T] = {}
    answers: dict[int, Any] = dict.fromkeys(range(len(each)))
    while True:
        wanted: dict[int, Wanted] = {}
        for index, answer in answers.items():
            try:
                wanted[index] = each[index].send(answer)
            except StopIteration as stop:
                results[index] = stop.value
        if not wanted:
            return [results[index] for index in range(len(each))]
        found = iter((yield [one for own in wanted.values() for one in own]))
        answers = {index: [next(found) for _ in own] for index, own in wanted.items()}


def _compute(jobs: dict[str, AnyJob], task: tuple[str, list[int]]) -> xr.Dataset:
    key, numbers = task
    return jobs[key].analyse(jobs[key].simulate(numbers))
