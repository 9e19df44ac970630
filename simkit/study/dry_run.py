"""A dry run: whether a study works, how long it will take, and how much memory it will need."""

import sys
import time
from collections.abc import Iterable

import numpy as np
import pandas as pd
import xarray as xr

from simkit.base.errors import InputError
from simkit.compute import clock
from simkit.compute.workers import count_workers
from simkit.report.text import count
from simkit.study.findings import Findings, has_result, joined, status, where, why_failed
from simkit.study.job import AnyJob
from simkit.study.outcomes import outcomes
from simkit.study.prepared import Prepared
from simkit.study.runner import Runner

PROBES = 3
HURRIED = 0.15  # of the time of a plain fit, for one that is stopped early
SECONDS_FOR_OTHER_CELLS = 15


def forecast(prepared: Prepared, runner: Runner) -> Findings:
    """Time a few replications of a middling cell, and scale by the number of trials."""
    wanted = prepared.kind.wanted(prepared)
    jobs = {job.key: job for job, _ in wanted}
    missing = runner.missing(wanted)
    trials = {key: job.seen.people * job.seen.trials_each for key, job in jobs.items()}
    of_cells = [job for job, _ in wanted[: len(prepared.cells)]]
    by_size = sorted(range(len(of_cells)), key=lambda index: trials[of_cells[index].key])
    middle = by_size.pop(len(by_size) // 2)
    probe = of_cells[middle]
    stopwatch = clock.Stopwatch()
    first = probe.analyse(probe.simulate([1]))
    start = time.perf_counter()
    more = probe.analyse(probe.simulate(list(range(2, PROBES + 2))))
    per_trial = (time.perf_counter() - start) / PROBES / trials[probe.key]
    compiling = stopwatch.read()["compile_seconds"] * len(set(trials.values())) ** 0.5
    _refuse_if_all_fail(prepared, middle, probe, [first, more])
    tried = 1 + _try_cells(prepared, {index: of_cells[index] for index in by_size})

    workers = count_workers(runner.workers)
    table = pd.DataFrame(
        {
            "participants": [job.seen.people for job in jobs.values()],
            "trials_each": [job.simulator.trials_each for job in jobs.values()],
            "to_compute": [len(missing[key]) for key in jobs],
            "core_seconds": [
                len(missing[key]) * trials[key] * per_trial * (HURRIED if job.analysis.brief else 1)
                for key, job in jobs.items()
            ],
        }
    )
    seconds = table.core_seconds.sum() / workers + compiling
    # The results are held twice while they are joined.
    memory = _peak_memory() * (workers + 1) + 2 * first.nbytes * sum(
        len(numbers) for _, numbers in wanted
    )
    duration = (
        f"{seconds / 3600:.1f} hours"
        if seconds > 7200
        else count(int(np.ceil(seconds / 60)), "minute")
    )
    answer = (
        f"The study is valid: {count(len(prepared.cells), 'cell')}, with "
        f"{count(table.to_compute.sum(), 'replication')} left to compute. On "
        f"{count(workers, 'worker')} like this one, expect roughly {duration}"
        + (f" and {memory / 1e9:.1f} GB of memory." if np.isfinite(memory) else ".")
    )
    if tried < len(of_cells):
        answer += f" It was tried in {count(tried, 'cell')}, the smallest among them."
    return Findings(answer, {"forecast": table}, lambda page: None, [])


def _try_cells(prepared: Prepared, jobs: dict[int, AnyJob]) -> int:
    """Try cells in turn while time allows, and count them."""
    deadline = time.monotonic() + SECONDS_FOR_OTHER_CELLS
    tried = 0
    for index, job in jobs.items():
        if tried and time.monotonic() > deadline:
            break
        # Lazily, since one replication with a result is enough.
        each = (job.analyse(job.simulate([number])) for number in range(1, PROBES + 2))
        _refuse_if_all_fail(prepared, index, job, each)
        tried += 1
    return tried


def _refuse_if_all_fail(
    prepared: Prepared, index: int, job: AnyJob, batches: Iterable[xr.Dataset]
) -> None:
    tables = []
    for records in batches:
        rules = prepared.rules
        tables.append(outcomes(rules[index], job, records) if rules else status(records))
        if has_result(tables[-1]).any():
            return
    failed = joined(tables)
    raise InputError(
        f"None of {len(failed)} trial replications{where(prepared.cells[index])} gave a result. "
        + why_failed(failed)
    )


def _peak_memory() -> float:
    if sys.platform == "win32":
        return float("nan")
    import resource

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (
        1 if sys.platform == "darwin" else 1024
    )
