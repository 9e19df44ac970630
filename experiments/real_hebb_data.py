"""The public Hebb data: the default fit, its rivals' predictions, and the sham control."""

import numpy as np
import pandas as pd

import simkit

CONDITIONS = {"page2006": "condition", "piatkowski2026": "block"}
QUIETLY = {"workers": 1, "progress": False}
SHAM_SEEDS = range(10)

for name, by in CONDITIONS.items():
    trials, folder = simkit.datasets(name), f"results/{name}"
    print(f"\n{name}\n{simkit.fit(trials, f'{folder}/fit', by=by, **QUIETLY).attrs['answer']}")
    default = simkit.compare(trials, f"{folder}/compare", by=by, **QUIETLY)
    print(default.attrs["answer"])
    usual = simkit.compare(
        trials, by=by, models=["plateau", "mixture"], likelihood="beta-binomial", **QUIETLY
    )
    ours = default["comparison"]["elpd_each"].sel(model="plateau")
    rows = {}
    for label, other in {
        "mixture, beta-binomial": usual["comparison"]["elpd_each"].sel(model="mixture"),
        "plateau, beta-binomial": usual["comparison"]["elpd_each"].sel(model="plateau"),
        "mixture, empirical": default["comparison"]["elpd_each"].sel(model="mixture"),
    }.items():
        gaps = (ours - other).to_pandas().T
        rows[label, "ahead by"], rows[label, "SE"] = gaps.sum(), gaps.std() * np.sqrt(gaps.count())
    print(pd.DataFrame(rows).T.round(1))
    shams = pd.concat(
        simkit.table(simkit.fit(trials, by=by, sham=True, seed=seed, **QUIETLY), "learning")
        for seed in SHAM_SEEDS
    )
    print("sham:", shams.groupby("level").learning.value_counts().to_dict(), flush=True)
