"""Within-person contrasts among strongly consistent people. Resumes if run again.

    python paired_designs.py FOLDER

With no true difference, it counts the 95% intervals that exclude 0. With a true one, it sets their
width beside that of a fit which takes each episode for another person.
"""

import sys
from pathlib import Path

import pandas as pd

import simkit
from simkit.hebb import Design, Truth
from simkit.hebb.reading.dataset import to_table

DESIGN = Design(participants_per_group=12, cycles=15, fillers=2, items=8)
NULL = Truth(consistency=0.9, groups={"old": {}, "young": {}}, conditions={"a": {}, "b": {}})
EFFECT = NULL.replace(
    conditions={"a": {"onset_cycle": 4}, "b": {"onset_cycle": 7, "baseline_accuracy": 0.55}}
)
QUANTITIES = ["learner_share", "onset_cycle", "cycles_to_mastery", "baseline_accuracy"]
FACTORS = ["condition", "group:condition"]


def contrasts(name, truth, count, *, paired=True):
    found = []
    for seed in range(1, count + 1):
        file = Path(sys.argv[1]) / f"{name}-{seed}.csv"
        if not file.exists():
            rows = to_table(simkit.simulate(DESIGN, truth, seed=seed))
            if paired:
                fit = simkit.fit(rows, group="group", within="condition")
            else:
                rows["participant"] += rows.condition
                fit = simkit.fit(rows, group=["group", "condition"])
            table = simkit.table(fit, "contrasts").assign(converged=fit.attrs["converged"])
            file.parent.mkdir(parents=True, exist_ok=True)
            table.to_csv(file, index=False)
        found.append(pd.read_csv(file))
    rows = pd.concat(found).query("quantity in @QUANTITIES and factor in @FACTORS")
    rows = rows.assign(found=(rows.lower > 0) | (rows.upper < 0), width=rows.upper - rows.lower)
    return rows.set_index(["factor", "quantity"])


paired, unpaired = (contrasts(f"paired-{x}", EFFECT, 12, paired=x) for x in (True, False))
ratio = (paired.width / unpaired.width.to_numpy()).groupby(level=[0, 1])
print(ratio.agg(["mean", "sem", "max"]).round(2), flush=True)
print(contrasts("null", NULL, 200).groupby(level=[0, 1])[["found", "converged"]].sum())
