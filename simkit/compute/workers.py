"""Run tasks here, on local processes or on a Dask cluster, with a progress bar."""

import contextlib
import itertools
import os
import threading
import time
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, CancelledError, Executor, wait
from typing import Any

import loky
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress, SpinnerColumn

from simkit.base.errors import InputError, WorkerLost
from simkit.compute import clock, shipping
from simkit.compute.compiling import on_cpu
from simkit.compute.threads import cores

WORKER_ENVIRONMENT = {
    # Each worker keeps to one core. XLA sizes its thread pool from NPROC.
    "NPROC": "1",
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    # loky would take compiled code for a leak, and restart the worker without it.
    "LOKY_MAX_MEMORY_LEAK_SIZE": "4e9",
    # Or each would reserve three quarters of a GPU's memory.
    "XLA_PYTHON_CLIENT_PREALLOCATE": "false",
}
SECONDS_BETWEEN_LINES = 30.0


def count_workers(workers: int | None) -> int:
    """By default one for each core, or just this process if it has an accelerator."""
    return workers or (cores() if on_cpu() else 1)


def run_tasks[Task, Result](
    function: Callable[[Task], Result],
    tasks: Sequence[Task],
    *,
    label: str,
    size: Callable[[Task], int] = lambda task: 1,
    workers: int | None = None,
    client: Any = None,
    progress: bool = True,
) -> Generator[tuple[Task, Result]]:
    """Yield each task with its result, in the order in which they finish."""
    if client is not None:
        finished = _on_cluster(function, tasks, client)
    elif len(tasks) <= 1 or count_workers(workers) == 1:
        finished = ((task, function(task)) for task in tasks)
    else:
        finished = _on_processes(function, tasks, count_workers(workers))
    console = Console(stderr=True)
    columns = (SpinnerColumn(), *Progress.get_default_columns(), MofNCompleteColumn())
    total = sum(map(size, tasks))
    done = 0
    last_line = time.monotonic()
    # A lone task has no time left to show, but a spinner says that it is alive.
    hidden = not (progress and len(tasks) > (0 if console.is_terminal else 1))
    with Progress(*columns, console=console, disable=hidden, speed_estimate_period=600) as bar:
        row = bar.add_task(label, total=total)
        for task, result in finished:
            yield task, result
            done += size(task)
            bar.update(row, completed=done)
            # A log file cannot show a bar, so it gets a line now and then.
            if (
                not hidden
                and not console.is_terminal
                and time.monotonic() - last_line > SECONDS_BETWEEN_LINES
            ):
                left = bar.tasks[0].time_remaining
                last_line = time.monotonic()
                console.print(f"{label}: {done}/{total}" + (f", {left:.0f} s left" if left else ""))


def map_in_batches[Task, Result](
    function: Callable[[Sequence[Task]], list[Result]],
    items: Sequence[Task],
    *,
    per_task: int,
    label: str,
    workers: int | None,
    progress: bool,
) -> list[Result]:
    """Hand items to `function` a few at a time, and give the results in their order."""
    tasks = [(start, items[start : start + per_task]) for start in range(0, len(items), per_task)]
    finished = run_tasks(
        lambda task: function(task[1]),
        tasks,
        label=label,
        size=lambda task: len(task[1]),
        workers=workers,
        progress=progress,
    )
    by_start = {start: results for (start, _), results in finished}
    return [result for start in sorted(by_start) for result in by_start[start]]


def _on_processes[Task, Result](
    function: Callable[[Task], Result], tasks: Sequence[Task], workers: int
) -> Iterator[tuple[Task, Result]]:
    # loky starts fresh interpreters: forking after JAX has started can deadlock.
    executor = loky.get_reusable_executor(
        workers, timeout=120, env=WORKER_ENVIRONMENT, initializer=_die_with, initargs=(os.getpid(),)
    )
    try:
        yield from _spread(executor, function, tasks, queued=2 * workers)
    except BaseException as error:
        executor.shutdown(kill_workers=True)
        if isinstance(error, BrokenExecutor):
            raise WorkerLost("Fewer --workers need less memory.") from None
        raise


def _on_cluster[Task, Result](
    function: Callable[[Task], Result], tasks: Sequence[Task], client: Any
) -> Iterator[tuple[Task, Result]]:
    from distributed import KilledWorker

    def say_why_idle() -> None:
        workers = client.scheduler_info(n_workers=-1)["workers"].values()
        if not workers:
            reason = "the cluster has no workers. Are its jobs still in the queue?"
        elif {worker["status"] for worker in workers} == {"paused"}:
            reason = "Dask has paused every worker for lack of memory. Give each 4 GB."
        else:
            return
        Console(stderr=True).print(f"Waiting: {reason}")

    # Far more tasks than slots are queued, because a cluster may grow while it runs.
    queued = 256 + 4 * sum(client.nthreads().values())
    try:
        yield from _spread(client.get_executor(pure=False), function, tasks, queued, say_why_idle)
    except KilledWorker, CancelledError:
        raise WorkerLost("Give each worker 4 GB, and see the cluster's logs.") from None


def _spread[Task, Result](
    executor: Executor,
    function: Callable[[Task], Result],
    tasks: Sequence[Task],
    queued: int,
    when_idle: Callable[[], None] = lambda: None,
) -> Iterator[tuple[Task, Result]]:
    parcel = shipping.pack(function)
    waiting = iter(tasks)
    running: dict[Any, Task] = {}
    try:
        while True:
            for task in itertools.islice(waiting, queued - len(running)):
                running[executor.submit(shipping.run, parcel, task)] = task
            if not running:
                return
            done = wait(running, SECONDS_BETWEEN_LINES, FIRST_COMPLETED).done
            if not done:
                when_idle()
            # What has finished is handed over before any failure beside it.
            for future in sorted(done, key=lambda one: one.exception() is not None):
                result, spent = future.result()
                clock.spent |= {key: max(clock.spent[key], x) for key, x in spent.items()}
                yield running.pop(future), result
    finally:
        for future in running:
            future.cancel()


def _die_with(parent: int) -> None:
    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(1)
        os._exit(1)

    # On Windows a virtual environment's launcher may stand between the two processes.
    if os.getppid() == parent:
        threading.Thread(target=watch, daemon=True).start()


@contextlib.contextmanager
def connected(scheduler: Any) -> Iterator[Any]:
    """A Dask client, from its scheduler's address; a client or None is itself."""
    if not isinstance(scheduler, str):
        yield scheduler
        return
    try:
        from distributed import Client

        client = Client(scheduler, timeout=20, set_as_default=False)
    except ImportError:
        raise InputError("--scheduler needs Dask: install simkit with its cluster extra.") from None
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot reach a Dask scheduler at {scheduler}: {error}") from None
    with client:
        yield client
