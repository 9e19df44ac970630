"""Run a command in a process of its own, and keep what was measured."""

import contextlib
import itertools
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

from simkit.cli.main import UNRELIABLE

RESULTS = Path("results/benchmark").absolute()
SIMKIT = (sys.executable, "-m", "simkit")
CPU_INFO = Path("/proc/cpuinfo")
TICK = 0.01  # seconds
TICKS_BETWEEN_WEIGHINGS = 25  # of the memory, which take time from what is being timed


def kept(name, measure, *arguments):
    """`measure(*arguments)`, unless an interrupted run has it already."""
    file = RESULTS / "kept" / f"{name}.json"
    if not file.exists():
        found = json.dumps(measure(*arguments))
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(found)
        print(f"{name}: {found}", file=sys.stderr, flush=True)
    return json.loads(file.read_text())


def versions(release):
    """Each one's name, and what `run` needs to know of it."""
    found = {"now": {}}
    if release:
        found["release"] = {"PYTHONPATH": str(release)}
    return found


def simulated(file, paradigm="hebb", *, truth=(), **options):
    """The same file goes to both versions."""
    words = as_words(options | {"truth": dict(truth), "output": file})
    run(*SIMKIT, "simulate", paradigm, *words)
    return file


def as_words(options):
    """Python's keywords, as the command line has them."""
    words = []
    for name, value in options.items():
        option = f"--{name.replace('_', '-')}"
        if isinstance(value, dict):
            words += [f"{option}={key}={own}" for key, own in value.items()]
        else:
            words.append(option if value is True else f"{option}={value}")
    return words


def has_avx512():
    return "avx512f" in CPU_INFO.read_text()


def processor():
    name = re.search(r"model name\s*: (.*)", CPU_INFO.read_text())[1]
    return f"{name}, {'with' if has_avx512() else 'without'} AVX-512"


def run(*command, folder=None, cores=None, status=0, environment=()):
    """Wall time, in all and until it printed; peak memory with all workers; and any last JSON.

    In a `folder`, the command has a cache of compiled code that is that folder's alone.
    """
    environment = os.environ | {"PYTHONUNBUFFERED": "1"} | dict(environment)
    if folder:
        environment["SIMKIT_CACHE_DIR"] = f"{folder}/cache"
    if cores:
        chosen = sorted(os.sched_getaffinity(0))[:cores]
        command = ("taskset", "-c", ",".join(map(str, chosen)), *command)
    with tempfile.TemporaryFile("w+") as printed, tempfile.TemporaryFile("w+") as errors:
        start = time.perf_counter()
        process = psutil.Popen(
            list(map(str, command)),
            cwd=folder or RESULTS,  # not the checkout, whose package Python would find first
            env=environment,
            stdout=printed,
            stderr=errors,
        )
        peak = 0
        answer = None
        for tick in itertools.count():
            if process.poll() is not None:
                break
            if answer is None and os.fstat(printed.fileno()).st_size:
                answer = time.perf_counter() - start
            if tick % TICKS_BETWEEN_WEIGHINGS == 0:
                with contextlib.suppress(psutil.NoSuchProcess):
                    family = [process, *process.children(recursive=True)]
                    peak = max(peak, sum(member.memory_info().rss for member in family))
            time.sleep(TICK)
        wall = time.perf_counter() - start
        printed.seek(0)
        errors.seek(0)
        if process.returncode not in (status, UNRELIABLE):
            print(errors.read(), file=sys.stderr)
            raise subprocess.CalledProcessError(process.returncode, command)
        last = "".join(printed.readlines()[-1:])
    found = {"wall": wall, "answer": answer or wall, "gb": peak / 1e9, "status": process.returncode}
    return found | (json.loads(last) if last.startswith("{") else {})
