"""Score `fit` on worlds that were written independently of simkit. Resumes if run again.

    python other_worlds.py worlds.py [--likelihood NAME] [--only WORLD ...]

That file has WORLDS, and experiment(seed, **world), which gives trials and each person's truth.
A world without learners gets seeds 1 to 40, and any other 1 to 20.
"""

import argparse
import runpy
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr

import simkit
from simkit.hebb.reading.options import HebbReading
from simkit.hebb.reading.table import read

QUANTITIES = ("learner_share", "onset_cycle", "cycles_to_mastery")


def scored(experiment, world, **settings):
    seeds = range(1, 21 if world.get("share") else 41)
    trials, truths = zip(*(experiment(seed, **world) for seed in seeds), strict=True)
    batch = xr.concat(
        [read(x, HebbReading())[""] for x in trials],
        pd.Index(seeds, name="replication"),
        data_vars=["correct", "items"],
    )
    fits = simkit.fit(batch, workers=1, progress=False, **settings)
    rows = simkit.table(fits, "convergence").set_index("replication")
    if "learning" in fits.children:
        verdicts = simkit.table(fits, "learning").set_index("replication")
        rows = rows.join(verdicts[["learning", "log_bayes_factor"]])
    estimates = (
        pd.concat(
            simkit.table(fits, name).rename(columns={"parameter": "quantity"})
            for name in ("population", "natural")
        )
        .set_index(["quantity", "replication"])
        .sort_index()
    )
    for name in QUANTITIES if world.get("share") else ():
        true = [
            one["learner"].mean()
            if name == "learner_share"
            else np.median(one[name][one["learner"]])
            for one in truths
        ]
        own = estimates.loc[name]
        rows[f"{name}_covered"] = (own.lower <= true) & (true <= own.upper)
        rows[f"{name}_width"] = own.upper - own.lower
        rows[f"{name}_bias"] = own["mean"] - true
    return rows.rename_axis("seed").reset_index()


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("worlds")
parser.add_argument("--likelihood", default="empirical")
parser.add_argument("--only", nargs="+")
options = parser.parse_args()
source = runpy.run_path(options.worlds)
folder = Path("results/other-worlds") / options.likelihood
folder.mkdir(parents=True, exist_ok=True)
summary = {}
for name in options.only or source["WORLDS"]:
    if options.likelihood != "empirical" and not source["WORLDS"][name].get("share"):
        continue  # only the default gives a batch a verdict, and there is nothing else to score
    if not (file := folder / f"{name}.csv").exists():
        found = scored(source["experiment"], source["WORLDS"][name], likelihood=options.likelihood)
        found.to_csv(file, index=False)
    found = pd.read_csv(file)
    summary[name] = {"datasets": len(found), "converged": found.converged.sum()}
    summary[name] |= found.get("learning", pd.Series()).value_counts().to_dict()
    summary[name] |= found.filter(regex="_(covered|width|bias)$").mean().to_dict()
print(pd.DataFrame(summary).T.round(2).to_string())
