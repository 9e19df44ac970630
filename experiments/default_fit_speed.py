"""The time of a fit at the reference design, beside that of another version of simkit.

    python default_fit_speed.py FOLDER    # which holds the other version's package

Both fit the same files under their own defaults, each in a process of its own, and each dataset in
turn. Compilation is not counted. Half of the files come from `plateau`, and half from `mixture`.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import pandas as pd

import simkit
from simkit.hebb import Design, Truth

SEEDS = range(1, 16)
FITTER = """
import sys, time, simkit
for line in sys.stdin:
    start = time.process_time()
    simkit.fit(line.strip(), progress=False)
    print(time.process_time() - start, flush=True)
"""


def fitter(package, folder):
    environment = os.environ | {"PYTHONPATH": str(Path(package).absolute())}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    return subprocess.Popen([sys.executable, "-c", FITTER], env=environment, cwd=folder, **pipes)


def seconds(process, file):
    print(file, file=process.stdin, flush=True)
    return float(process.stdout.readline())


rows = []
with (
    tempfile.TemporaryDirectory() as folder,
    fitter(Path(simkit.__file__).parents[1], folder) as ours,
    fitter(sys.argv[1], folder) as other,
):
    for model in ("plateau", "mixture"):
        for seed in (0, *SEEDS):
            file = f"{folder}/{model}-{seed}.csv"
            simkit.simulate(Design(), Truth(model=model), seed=seed, output=file)
            times = {"ours": seconds(ours, file), "other": seconds(other, file)}
            if seed:  # the first one compiles
                rows.append({"data": model} | times)
each = pd.DataFrame(rows)
table = pd.concat([each, each.assign(data="both")]).groupby("data", sort=False).agg(["mean", "sem"])
table["ratio", ""] = table["ours", "mean"] / table["other", "mean"]
print(table.round(2))
