"""How often default fits converge, in easy and hard regimes. Resumes if run again."""

import sys
from pathlib import Path

import pandas as pd

import simkit

REGIMES = {
    "reference": ({}, {}),
    "everyone learns": ({}, {"learner_share": 1}),
    "step-like learning": ({}, {"cycles_to_mastery": 0.3}),
    "slow learning": ({}, {"cycles_to_mastery": 25}),
    "nobody learns": ({}, {"learner_share": 0}),
    "a fifth learn": ({}, {"learner_share": 0.2}),
    "fillers near ceiling": ({}, {"baseline_mean": 2.5}),
    "20 people x 8 cycles": ({"participants": 20, "cycles": 8}, {}),
}

output = Path(sys.argv[1] if len(sys.argv) > 1 else "results/convergence")
rows = []
for name, (design, truth) in REGIMES.items():
    study = simkit.Study(kind="recovery", replications=20, seed=2, design=design, truth=truth)
    result = simkit.run(study, output / name.replace(" ", "-"))
    fits, length = simkit.table(result, "replications"), result["records/1"]["chain_length"]
    rows.append(
        {
            "regime": name,
            "converged": f"{fits.converged.sum()}/{len(fits)}",
            "median_draws": int(length.median()),
            "most_draws": int(length.max()),
            "coverage": round(simkit.table(result, "summary").coverage.mean(), 3),
        }
    )
    print(rows[-1], flush=True)
print(pd.DataFrame(rows).to_string(index=False))
