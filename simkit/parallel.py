"""Run tasks here, on local processes or on a Dask cluster, with a progress bar."""

import ctypes
import itertools
import os
import platform
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Executor, wait
from functools import cache, lru_cache
from typing import Any, TypeVar

import cloudpickle
import loky
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress, SpinnerColumn

from simkit import clock
from simkit.errors import InputError

Task = TypeVar("Task")
Result = TypeVar("Result")

# Each worker keeps to one core. XLA sizes its thread pool from NPROC.
ONE_CORE = dict.fromkeys(["NPROC", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"], "1")
# loky would take compiled code for a leak, and restart the worker without it.
WORKER_ENVIRONMENT = ONE_CORE | {"LOKY_MAX_MEMORY_LEAK_SIZE": "4e9"}


def count_workers(workers: int | None) -> int:
    """By default one for each core, or just this process if it has an accelerator."""
    if workers is None:
        from simkit.compiling import on_cpu

        return loky.cpu_count() if on_cpu() else 1
    if workers < 1:
        raise InputError(f"workers must be at least 1, not {workers}.")
    return workers


def run_tasks(
    function: Callable[[Task], Result],
    tasks: Sequence[Task],
    *,
    label: str,
    size: Callable[[Task], int] = lambda task: 1,
    workers: int | None = None,
    client: Any = None,
    progress: bool = True,
) -> Iterator[tuple[Task, Result]]:
    """Yield each task with its result, in the order in which they finish."""
    if client is not None:
        slots = sum(client.nthreads().values())
        # Far more tasks than slots are queued, because a cluster may grow while it runs.
        finished = _spread(client.get_executor(pure=False), function, tasks, 256 + 4 * slots)
    elif len(tasks) <= 1 or count_workers(workers) == 1:
        finished = ((task, function(task)) for task in tasks)
    else:
        finished = _on_processes(function, tasks, count_workers(workers))
    console = Console(stderr=True)
    columns = (SpinnerColumn(), *Progress.get_default_columns(), MofNCompleteColumn())
    total, done, last_line = sum(map(size, tasks)), 0, time.monotonic()
    # A lone task has no time left to show, but a spinner says that it is alive.
    hidden = not (progress and len(tasks) > (0 if console.is_terminal else 1))
    with Progress(*columns, console=console, disable=hidden, speed_estimate_period=600) as bar:
        row = bar.add_task(label, total=total)
        for task, result in finished:
            yield task, result
            done += size(task)
            bar.update(row, completed=done)
            # A log file cannot show a bar, so it gets a line now and then.
            if not hidden and not console.is_terminal and time.monotonic() - last_line > 30:
                left, last_line = bar.tasks[0].time_remaining, time.monotonic()
                console.print(f"{label}: {done}/{total}" + (f", {left:.0f} s left" if left else ""))


def map_parts(
    function: Callable[[list[tuple[Any, Task]]], dict[Any, Result]],
    parts: dict[Any, Task],
    per_task: int,
    label: str,
    workers: int | None,
    progress: bool,
) -> dict[Any, Result]:
    """Hand labelled parts to `function` a few at a time, and give the results in their order."""
    items, finished = list(parts.items()), dict[Any, Result]()
    tasks = [items[start : start + per_task] for start in range(0, len(items), per_task)]
    for _, results in run_tasks(
        function, tasks, label=label, size=len, workers=workers, progress=progress
    ):
        finished |= results
    return {name: finished[name] for name in parts}


def _on_processes(
    function: Callable[[Task], Result], tasks: Sequence[Task], workers: int
) -> Iterator[tuple[Task, Result]]:
    # loky starts fresh interpreters: forking after JAX has started can deadlock.
    executor = loky.get_reusable_executor(
        workers, timeout=120, env=WORKER_ENVIRONMENT, initializer=_die_with, initargs=(os.getpid(),)
    )
    try:
        yield from _spread(executor, function, tasks, 2 * workers)
    except BaseException:
        executor.shutdown(kill_workers=True)
        raise


def _spread(
    executor: Executor, function: Callable[[Task], Result], tasks: Sequence[Task], queued: int
) -> Iterator[tuple[Task, Result]]:
    pickled, waiting = cloudpickle.dumps(function), iter(tasks)
    running: dict[Any, Task] = {}
    try:
        while True:
            for task in itertools.islice(waiting, queued - len(running)):
                running[executor.submit(_run, pickled, task)] = task
            if not running:
                return
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                result, spent = future.result()
                clock.spent |= {key: max(clock.spent[key], x) for key, x in spent.items()}
                yield running.pop(future), result
    finally:
        for future in running:
            future.cancel()


def _run(pickled: bytes, task: Any) -> tuple[Any, dict[tuple[str, int], float]]:
    _keep_freed_memory()
    return _unpickled(pickled)(task), dict(clock.spent)


@cache
def _keep_freed_memory() -> None:
    """Dask tells glibc to give freed memory back at once, which makes XLA over twice as slow."""
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, mmap_threshold, mallopt = -1, -3, ctypes.CDLL(None).mallopt
        mallopt(trim_threshold, 128 * 2**20)
        mallopt(mmap_threshold, 32 * 2**20)


@lru_cache(maxsize=4)
def _unpickled(pickled: bytes) -> Any:
    """Unpickled twice, a user's model would count as a new one and be compiled again."""
    return cloudpickle.loads(pickled)


def _die_with(parent: int) -> None:
    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(1)
        os._exit(1)

    # On Windows a virtual environment's launcher may stand between the two processes.
    if os.getppid() == parent:
        threading.Thread(target=watch, daemon=True).start()
