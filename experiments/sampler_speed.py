"""The blocked sampler beside NumPyro, on one core, in one run.

    python experiments/sampler_speed.py PEER.py

PEER.py is a NumPyro script of the same posterior. It is called with a trial file, --likelihood and
--seed, and prints JSON with `min_ess` and `seconds` (of processor time, compilation apart) last.
The measure is the smallest bulk ESS over the population parameters per processor second, with
warm-up and diagnostics. Finished runs of the peer are kept, so an interrupted benchmark resumes.
"""

import json
import os
import statistics
import subprocess
import sys
import time
from pathlib import Path

import simkit

# Before JAX is imported, which sizes its thread pool by the cores it may use.
os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
Design, Truth = simkit.hebb.Design, simkit.hebb.Truth

DATASETS, PEER_SEEDS = 32, 3
REFERENCE = Path(__file__).parents[1] / "tests" / "reference"
KEPT = Path("results/sampler-speed")


def ours(likelihood):
    truth = Truth(item_correlation=0) if likelihood == "binomial" else Truth()
    batch = simkit.simulate(Design(), truth, replications=DATASETS + 1, seed=7)
    options = {"likelihood": likelihood, "workers": 1, "progress": False}
    simkit.fit(batch.isel(replication=[0]), **options)  # compiles
    start = time.process_time()
    fits = simkit.fit(batch.isel(replication=slice(1, None)), **options)["convergence"]
    seconds = (time.process_time() - start) / DATASETS
    ess = float(fits["min_ess_bulk"].median())
    print(
        f"  simkit: ESS {ess:.0f} in {seconds:.2f} s; {int(fits['converged'].sum())} converged",
        flush=True,
    )
    return ess / seconds


def peer(script, likelihood, seed):
    kept = KEPT / f"{likelihood}-{seed}.json"
    if not kept.exists():
        trials = REFERENCE / f"{likelihood}_trials.csv"
        command = [sys.executable, script, trials, "--likelihood", likelihood, "--seed", str(seed)]
        kept.write_text(subprocess.check_output(command, text=True).splitlines()[-1])
    run = json.loads(kept.read_text())
    print(f"  NumPyro: ESS {run['min_ess']:.0f} in {run['seconds']:.0f} s", flush=True)
    return run["min_ess"] / run["seconds"]


KEPT.mkdir(parents=True, exist_ok=True)
for likelihood in ("binomial", "beta-binomial"):
    print(likelihood)
    fast = ours(likelihood)
    slow = statistics.median(peer(sys.argv[1], likelihood, seed) for seed in range(PEER_SEEDS))
    print(f"  {fast:.0f} against {slow:.2f} a second: {fast / slow:.0f} times", flush=True)
for kept in KEPT.glob("*.json"):
    kept.unlink()  # the next benchmark measures both sides anew
