"""How long a command took, and how much of that was compilation."""

import time
from collections import defaultdict

compiling: dict[int, float] = defaultdict(float)  # seconds so far, by process


class Stopwatch:
    def __init__(self) -> None:
        self._start, self._compiled = time.perf_counter(), dict(compiling)

    def read(self) -> dict[str, float]:
        """Workers compile side by side, so the slowest of them counts."""
        spent = [seconds - self._compiled.get(pid, 0) for pid, seconds in compiling.items()]
        return {
            "seconds": time.perf_counter() - self._start,
            "compile_seconds": max(spent, default=0.0),
        }
