"""How good `predict` is, from an analysis and from a fit.

    python category_prediction.py simulated|real|time

A real person's label is that of `analyze`, from their last 40 trials, and five folds of people are
each predicted from the other four.
"""

import sys
import time

import numpy as np
import pandas as pd

import simkit
from simkit.category import Design, Truth
from simkit.category.reading.dataset import to_table
from simkit.category.truth import AGENTS

SOURCES = {"analysis": simkit.analyze, "fit": simkit.fit}
SEEN = ["participant", "trial", "target", "response"]
CUTS = (40, 80, 160)
FRESH, FOLDS, BINS = 2000, 5, 10


def predicted(stored, rows, cut, **options):
    found = simkit.predict(stored, rows[rows.trial <= cut], **options)
    return simkit.table(found, "predictions").set_index("participant").p_learner


def scores(p, label, base_rate):
    """The gap is the mean distance of a probability from the observed rate in its tenth."""
    p, label = p.align(label.dropna(), join="inner")
    gaps = (p - label).groupby(np.minimum(p * BINS // 1, BINS - 1)).sum().abs()
    brier, of_base = (((x - label) ** 2).mean() for x in (p, base_rate))
    return {"gap": gaps.sum() / len(p), "brier": brier, "below_base_rate": 1 - brier / of_base}


def people(kind, count, seed):
    trials = simkit.simulate(Design(participants=count), Truth(learners=kind), seed=seed)
    final = (trials.true_sensitivity + trials.true_specificity)[:, -1] / 2
    return to_table(trials)[SEEN], (final >= 0.85).to_series().astype(float)


def simulated():
    for kind in AGENTS:
        new, label = people(kind, FRESH, seed=100)
        for seed in (1, 2, 3):
            sample, _ = people(kind, 76, seed)
            for source, analyse in SOURCES.items():
                stored = analyse(sample, progress=False)
                for cut in CUTS:
                    found = scores(predicted(stored, new, cut), label, label.mean())
                    yield {"people": kind, "source": source, "cut": cut, "seed": seed} | found


def real():
    for name in ("roark2021", "feng2021"):
        rows, options = simkit.datasets(name).astype({"participant": str}), {}
        if "answer" in rows:
            rows = rows.drop(columns=["target", "response", "group"])
            options = {"columns": {"response": "answer"}}
        whole = simkit.table(simkit.analyze(rows, progress=False, **options), "participants")
        label = whole.set_index("participant").learner.astype(float)
        print(name, f"{label.sum():.0f} of {label.count()} learned")
        if label.sum() < FOLDS:
            continue
        order = label.sample(frac=1, random_state=1).sort_values(kind="stable").index
        fold = rows.participant.map(pd.Series(np.arange(len(order)) % FOLDS, order))
        for source, analyse in SOURCES.items():
            each = {cut: [] for cut in CUTS}
            for own in range(FOLDS):
                stored = analyse(rows[fold != own], progress=False, **options)
                for cut in CUTS:
                    each[cut].append(predicted(stored, rows[fold == own], cut, **options))
            for cut in CUTS:
                found = scores(pd.concat(each[cut]), label, label.mean())
                yield {"people": name, "source": source, "cut": cut} | found


def seconds(function, *arguments, **options):
    start = time.perf_counter()
    return function(*arguments, **options), time.perf_counter() - start


def timed():
    sample, one = people("stages", 76, 1)[0], people("stages", 1, 2)[0]
    for source, analyse in SOURCES.items():
        predicted(analyse(sample, progress=False), one, 160)  # which compiles, and imports
        for seed in range(5):
            stored, whole = seconds(analyse, sample, seed=seed, progress=False)
            _, own = seconds(predicted, stored, one, 160)
            yield {"source": source, "analysing": whole, "predicting": own, "ratio": whole / own}


for row in {"simulated": simulated, "real": real, "time": timed}[sys.argv[1]]():
    print(*(f"{k}={x:.3g}" if isinstance(x, float) else x for k, x in row.items()), flush=True)
