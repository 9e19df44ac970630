"""The default fit on the public category sets: whether it converges, and what renaming changes."""

import numpy as np
import pandas as pd
from posterior_summary import summary

import simkit

SEEDS = (0, 1)  # as named, and renamed


def renamed(rows):
    if "answer" in rows:
        names = {1: "d", 2: "c", 3: "a", 4: "b"}
        return rows.assign(category=rows.category.map(names), answer=rows.answer.map(names))
    return rows.assign(target=1 - rows.target, response=1 - rows.response)


for name in ("multiclarid2025", "feng2021", "roark2021"):
    rows, options = simkit.datasets(name), {}
    if "answer" in rows:
        rows, options = (
            rows.drop(columns=["target", "response"]),
            {"columns": {"response": "answer"}},
        )
    fits = [
        simkit.fit(data, seed=seed, progress=False, **options)
        for data, seed in zip((rows, renamed(rows)), SEEDS, strict=True)
    ]
    print(name, fits[0].attrs["answer"], sep="\n")
    print(pd.concat(simkit.table(fit, "convergence") for fit in fits).to_string())
    # Preferences go by the categories' names, and so change places.
    a, b = (
        summary({k: x.values for k, x in fit["posterior"].items() if "preference" not in k})
        for fit in fits
    )
    apart = (a["mean"] - b["mean"]) / np.hypot(a.mean_mcse, b.mean_mcse)
    print(f"{len(apart)} means, at most {apart.abs().max():.1f} Monte Carlo errors apart")
    a, b = (simkit.table(fit, "participants") for fit in fits)
    print("largest changes for a person:", (a.filter(like="p_") - b.filter(like="p_")).abs().max())
    print("verdicts:", [fit.attrs["learning"] for fit in fits], flush=True)
