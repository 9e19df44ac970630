"""The cost of `analyze` on ten times the people or trials, and the memory to read 70 MB."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

import simkit
from simkit.category import Design, Truth

MEGABYTES = 70
READ = """
import resource, sys, time
from simkit.{0}.reading import table as {0}
from simkit.{0}.reading.options import {1}
start = time.perf_counter()
{0}.read(sys.argv[1], {1}())
peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
print(f"{{time.perf_counter() - start:.0f}} s, {{peak / 1e9:.2f}} GB")
"""


def seconds(call, *arguments, **options):
    start = time.perf_counter()
    call(*arguments, **options)
    return time.perf_counter() - start


def analyze_costs(folder):
    for people, trials in ((76, 240), (760, 240), (7600, 240), (76, 2400), (76, 24_000)):
        file = folder / f"{people}-{trials}.csv"
        slow = Truth(trials=trials, learner_share=0.7)
        simkit.simulate(Design(participants=people, trials=trials), slow, seed=5, output=file)
        simkit.analyze(file)  # compiles
        line = [sys.executable, "-m", "simkit", "analyze", file, "-o", file.with_suffix("")]
        command = seconds(subprocess.run, line, check=True, capture_output=True)
        print(
            f"{people} x {trials}: Python {seconds(simkit.analyze, file):.1f} s, command "
            f"{command:.1f} s"
        )


def large_tables():
    rng = np.random.default_rng(0)
    row = np.arange(4_900_000)
    short = {"participant": row // 490 + 10_000, "trial": row % 490 + 1}
    short |= {name: rng.integers(2, size=len(row)) for name in ("target", "response")}
    yield "category", "CategoryReading", pd.DataFrame(short)
    times = {f"rt{i}": rng.uniform(size=len(row) // 3).round(6) for i in range(4)}
    yield "category", "CategoryReading", pd.DataFrame(short).head(len(row) // 3).assign(**times)
    lists = {"participant": row // 500, "cycle": row % 500 // 4 + 1, "repeated": 1 * (row % 4 == 3)}
    yield (
        "hebb",
        "HebbReading",
        pd.DataFrame(lists).assign(correct=rng.integers(10, size=len(row)), items=9),
    )


def reading_costs(folder):
    for paradigm, reading, table in large_tables():
        text = table.to_csv(index=False)[: MEGABYTES * 10**6].rpartition("\n")[0]
        (file := folder / "large.csv").write_text(text)
        print(
            f"{paradigm}, {len(text) / 1e6:.0f} MB, {text.count(chr(10)):,} rows:",
            end=" ",
            flush=True,
        )
        # A shell in between, as a forked process starts with its parent's peak.
        script = READ.format(paradigm, reading)
        subprocess.run(
            ["sh", "-c", '"$@"; true', "sh", sys.executable, "-c", script, file], check=True
        )


with tempfile.TemporaryDirectory() as scratch:
    for name in sys.argv[1:] or ("analyze", "reading"):
        {"analyze": analyze_costs, "reading": reading_costs}[name](Path(scratch))
