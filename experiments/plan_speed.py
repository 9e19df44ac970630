"""The processor time of a plan, beside that of another version of simkit.

    python plan_speed.py STUDY.toml FOLDER_OF_THE_OTHER_VERSION

Each runs the whole command on one core, with an empty cache of compiled code. This version then
runs again, with what it has compiled.
"""

import json
import os
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

import pandas as pd

import simkit


def used():
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def timed(name, source, cache):
    with tempfile.TemporaryDirectory() as folder:
        start = used()
        subprocess.run(
            [sys.executable, "-m", "simkit", "run", study, "-o", "plan", "--workers", "1"],
            env=os.environ | {"PYTHONPATH": str(source), "SIMKIT_CACHE_DIR": cache, "NPROC": "1"},
            cwd=folder,
            capture_output=True,
            check=True,
        )
        row = pd.read_csv(Path(folder, "plan/summary.csv")).iloc[0]
        compiling = json.loads(Path(folder, "plan/run.json").read_text())["compile_seconds"]
    print(
        f"{name}: {used() - start:.0f} s, of which {compiling:.0f} compiling; "
        f"{row.participants} ({row.lower} to {row.upper})",
        flush=True,
    )


study, other = (Path(x).absolute() for x in sys.argv[1:])
with tempfile.TemporaryDirectory() as own, tempfile.TemporaryDirectory() as theirs:
    for name in ("this version", "again"):
        timed(name, Path(simkit.__file__).parents[1], own)
    timed("the other", other, theirs)
