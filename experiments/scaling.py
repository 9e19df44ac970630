"""How a study's time and memory grow with workers and replications, through the command line."""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd
import psutil
from distributed import LocalCluster

FITS = (
    "kind = 'recovery'\nreplications = {}\ntruth.item_correlation = 0\nanalysis.likelihood = "
    "'binomial'"
)


def measured(name, replications, *options):
    """Wall time, and the peak memory of the command and its workers together."""
    with tempfile.TemporaryDirectory() as folder:
        (study := Path(folder) / "study.toml").write_text(FITS.format(replications))
        command = [sys.executable, "-m", "simkit", "run", study, "-o", folder, "--quiet", *options]
        process, peak, start = psutil.Popen(command, stdout=subprocess.DEVNULL), 0, time.monotonic()
        while process.poll() is None:
            try:
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(member.memory_info().rss for member in family))
            except psutil.NoSuchProcess:
                pass
            time.sleep(0.2)
        seconds = time.monotonic() - start
        compiling = json.loads(Path(folder, "run.json").read_text())["compile_seconds"]
        table = (
            pd.read_csv(Path(folder, "replications.csv")),
            pd.read_csv(Path(folder, "estimates.csv")),
        )
    print(
        f"{name}, {replications} replications: {seconds:.1f} s ({compiling:.1f} compiling), "
        f"{peak / 1e9:.2f} GB",
        flush=True,
    )
    return table


if __name__ == "__main__":
    measured("to fill the compile cache", 2, "--workers", "1")
    for count in (20, 200):
        measured("two workers", count, "--workers", "2")
    runs = [measured(f"{n} workers", 50, "--workers", str(n)) for n in (1, 2)]
    environment = {"NPROC": "1", "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    for n in (1, 2):
        options = {"host": "127.0.0.1", "dashboard_address": None, "env": environment}
        with LocalCluster(n_workers=n, threads_per_worker=1, **options) as cluster:
            measured(f"to warm {n} Dask workers", 2 * n, "--scheduler", cluster.scheduler_address)
            runs.append(measured(f"{n} Dask workers", 50, "--scheduler", cluster.scheduler_address))
    same = all(
        replications.data_checksum.equals(runs[0][0].data_checksum) for replications, _ in runs
    )
    gap = max(((found["mean"] - runs[0][1]["mean"]) / found.sd).abs().max() for _, found in runs)
    print(f"Identical data: {same}. Largest difference of an estimate: {gap:.3f} posterior SD.")
