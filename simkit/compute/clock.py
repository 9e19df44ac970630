"""How long a command took, and how much of that went on compiling and on sampling."""

import os
import threading
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager

spent: dict[tuple[str, int], float] = defaultdict(float)  # seconds so far, by activity and process
_open: Counter[str] = Counter()
_since: dict[str, float] = {}
_lock = threading.RLock()  # a Dask worker may have several threads


@contextmanager
def timing(activity: str) -> Iterator[None]:
    """Stretches that overlap, as those of a batch of fits do, count once."""
    with _lock:
        _since.setdefault(activity, time.perf_counter())
        _open[activity] += 1
    try:
        yield
    finally:
        with _lock:
            _open[activity] -= 1
            if not _open[activity]:
                spent[activity, os.getpid()] += time.perf_counter() - _since.pop(activity)


class Stopwatch:
    def __init__(self) -> None:
        self._start = time.perf_counter()
        self._before = dict(spent)

    def read(self) -> dict[str, float]:
        """Workers run side by side: the slowest to compile counts, and the average to sample."""
        compiling, sampling = self._by_process("compiling"), self._by_process("sampling")
        return {
            "seconds": time.perf_counter() - self._start,
            "compile_seconds": max(compiling, default=0.0),
            "sampling_seconds": sum(sampling) / max(len(sampling), 1),
        }

    def _by_process(self, activity: str) -> list[float]:
        new = (x - self._before.get(key, 0) for key, x in spent.items() if key[0] == activity)
        return [seconds for seconds in new if seconds]
