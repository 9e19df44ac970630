"""Use idle cores within one process. XLA compiles and runs without holding Python's lock."""

import contextvars
import os
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor, as_completed

import jax
import loky

# One for each `side_by_side` that this code runs within.
_abandoned = contextvars.ContextVar[tuple[threading.Event, ...]]("abandoned", default=())


def side_by_side[Item, Result](
    function: Callable[[Item], Result], items: Sequence[Item]
) -> list[Result]:
    """`function` of each item, begun in their order. A failure or Ctrl-C stops them all."""
    # One more than the cores, since a thread may be waiting for Python's lock.
    threads = min(len(items), cores() + 1)
    if threads < 2 or cores() == 1:
        return list(map(function, items))
    abandoned = threading.Event()
    x64 = jax.config.values["jax_enable_x64"]

    def in_thread(item: Item) -> Result:
        _abandoned.set((*_abandoned.get(), abandoned))
        with jax.enable_x64(x64):  # JAX keeps it for each thread
            return function(item)

    with ThreadPoolExecutor(threads) as pool:
        try:
            futures = [pool.submit(contextvars.copy_context().run, in_thread, x) for x in items]
            for future in as_completed(futures):
                future.result()
        finally:
            abandoned.set()
            pool.shutdown(cancel_futures=True)
    return [future.result() for future in futures]


def stop_if_abandoned() -> None:
    """A thread cannot be stopped from outside, so long work calls this now and then."""
    if any(event.is_set() for event in _abandoned.get()):
        raise CancelledError


def cores() -> int:
    """That this process may use. A worker is given NPROC, from which XLA sizes its pool too."""
    return int(os.environ.get("NPROC") or _CORES)


_CORES = loky.cpu_count()
