"""Run a command in a process of its own, and keep what was measured."""

import contextlib
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

RESULTS = Path("results/benchmark").absolute()
SIMKIT = (sys.executable, "-m", "simkit")


def kept(name, measure, *arguments):
    """`measure(*arguments)`, unless an interrupted run has it already."""
    file = RESULTS / "kept" / f"{name}.json"
    if not file.exists():
        found = json.dumps(measure(*arguments))
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(found)
        print(f"{name}: {found}", file=sys.stderr, flush=True)
    return json.loads(file.read_text())


def run(*command, folder=None, one_core=False, status=0):
    """Wall time, peak memory with all workers, and any JSON that it printed last.

    In a `folder`, the command has a cache of compiled code that is that folder's alone.
    """
    environment = os.environ | ({"SIMKIT_CACHE_DIR": f"{folder}/cache"} if folder else {})
    pinned = ["taskset", "-c", str(min(os.sched_getaffinity(0)))] if one_core else []
    with tempfile.TemporaryFile("w+") as printed, tempfile.TemporaryFile("w+") as errors:
        start, peak = time.perf_counter(), 0
        process = psutil.Popen(
            [*pinned, *map(str, command)],
            cwd=folder,
            env=environment,
            stdout=printed,
            stderr=errors,
        )
        while process.poll() is None:
            with contextlib.suppress(psutil.NoSuchProcess):
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(member.memory_info().rss for member in family))
            time.sleep(min(0.01 + (time.perf_counter() - start) / 100, 0.5))
        found = {"wall": time.perf_counter() - start, "gb": peak / 1e9}
        printed.seek(0), errors.seek(0)
        if process.returncode != status:
            print(errors.read(), file=sys.stderr)
            raise subprocess.CalledProcessError(process.returncode, command)
        last = "".join(printed.readlines()[-1:])
    return found | (json.loads(last) if last.startswith("{") else {})
