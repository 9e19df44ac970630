"""Do the intervals of --awareness cover a simulated true correlation with the onset?

Usage: awareness_coverage.py [DATASETS]. Dataset n has seed n; the fit is the default one.
"""

import sys

import numpy as np
import pandas as pd

import simkit
from simkit.hebb import Design, Truth

NOISES = (1.5, 6.0, np.inf)  # the SD, in cycles, of a report around the true onset


def reports(onsets, cycles, noise, rng):
    """The cycle in which each learner noticed the repetition; 0 for the others."""
    if np.isinf(noise):
        noticed = rng.uniform(2, cycles, len(onsets))
    else:
        noticed = onsets + rng.normal(0, noise, len(onsets))
    return np.where(np.isnan(onsets), 0, noticed.round().clip(2, cycles))


def true_correlation(design, truth, noise):
    """In a population of 10,000."""
    onsets = simkit.simulate(design.replace(participants=10_000), truth).true_onset_cycle.values
    onsets = onsets[np.isfinite(onsets)]
    noticed = reports(onsets, design.cycles, noise, np.random.default_rng(0))
    return np.corrcoef(onsets, noticed)[0, 1]


def coverage(design, truth, noise, datasets, **settings):
    true, rows = true_correlation(design, truth, noise), []
    for seed in range(1, datasets + 1):
        trials = simkit.simulate(design, truth, seed=seed)
        rng = np.random.default_rng(seed)
        noticed = reports(trials.true_onset_cycle.values, design.cycles, noise, rng)
        trials["noticed"] = ("participant", noticed)
        fit = simkit.fit(trials, awareness="noticed", awareness_is="cycle", **settings)
        found = simkit.table(fit, "awareness").set_index("quantity")
        rows.append(found.loc["onset_awareness_correlation"])
    rows = pd.DataFrame(rows)
    return {
        "true": true,
        "mean estimate": rows["mean"].mean(),
        "covered": int(((rows.lower <= true) & (true <= rows.upper)).sum()),
        "of": datasets,
        "width": (rows.upper - rows.lower).mean(),
    }


if __name__ == "__main__":
    count = int(sys.argv[1]) if sys.argv[1:] else 60
    for noise in NOISES:
        print(noise, coverage(Design(), Truth(), noise, count), flush=True)
