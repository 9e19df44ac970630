"""How long a study will take, and how much memory it will need."""

import sys
import time
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from simkit import clock, parallel
from simkit.report.text import count
from simkit.study.findings import Findings
from simkit.study.kinds import Prepared
from simkit.study.runner import Runner

PROBES = 3


def forecast(prepared: Prepared, runner: Runner) -> Findings:
    """Time a few replications of a middling cell, and scale by the number of trials."""
    wanted = prepared.wanted()
    jobs: dict[str, Any] = {job.key: job for job, _ in wanted}
    missing = runner.missing(wanted)
    trials = {key: sum(job.sizes.values()) * job.design.trials for key, job in jobs.items()}
    probe = jobs[sorted(trials, key=trials.__getitem__)[len(trials) // 2]]
    stopwatch = clock.Stopwatch()
    first = probe.analyse(probe.simulate([1])) if any(missing.values()) else xr.Dataset()
    start = time.perf_counter()
    if first:
        probe.analyse(probe.simulate(list(range(2, PROBES + 2))))
    per_trial = (time.perf_counter() - start) / PROBES / trials[probe.key]
    workers = parallel.count_workers(runner.workers)
    table = pd.DataFrame(
        {
            "participants": [sum(job.sizes.values()) for job in jobs.values()],
            "trials_each": [job.design.trials for job in jobs.values()],
            "to_compute": [len(missing[key]) for key in jobs],
            "core_seconds": [len(missing[key]) * trials[key] * per_trial for key in jobs],
        }
    )
    compiling = stopwatch.read()["compile_seconds"] * len(set(trials.values())) ** 0.5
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
    return Findings(answer, {"forecast": table}, lambda page: None, [])


def _peak_memory() -> float:
    if sys.platform == "win32":
        return float("nan")
    import resource

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (
        1 if sys.platform == "darwin" else 1024
    )
