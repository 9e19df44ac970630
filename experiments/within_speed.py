"""The time of one fit of page2006 with `within`, beside that of fitting its conditions apart.

Processor seconds on one core, once both are compiled. They take turns, with each seed.
"""

import time

import pandas as pd

import simkit

WAYS = {"apart": {"by": "condition"}, "within": {"within": "condition"}}
SEEDS = range(4)

trials, rows = simkit.datasets("page2006"), []
for options in WAYS.values():
    simkit.fit(trials, max_draws=250, workers=1, progress=False, **options)
for seed in SEEDS:
    for name, options in WAYS.items():
        start = time.process_time()
        fit = simkit.fit(trials, seed=seed, workers=1, progress=False, **options)
        seconds = time.process_time() - start
        rows.append({"way": name, "seconds": seconds, "converged": fit.attrs["converged"]})
        print(seed, rows[-1], simkit.table(fit, "convergence").draws.tolist(), flush=True)
means = pd.DataFrame(rows).groupby("way").seconds.agg(["mean", "sem"])
print(means.round(1), f"\nratio: {means['mean']['within'] / means['mean']['apart']:.2f}")
