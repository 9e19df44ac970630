"""The default early detection beside CatBoost's own defaults; and simulation beside analysis.

With `accuracy`, the two presets are scored on 30 datasets over all cores, and nothing is timed.
"""

import sys
import time

import numpy as np
from scipy import stats

import simkit
from simkit.category import Design, Truth
from simkit.category.pipeline import Pipeline
from simkit.category.settings import AnalyzeSettings
from simkit.category.truth import AGENTS

PRESETS = ("fast", "paper")


def seconds(function, *arguments, **options):
    start = time.process_time()
    function(*arguments, **options)
    return time.process_time() - start


def accuracy():
    study = simkit.Study(
        kind="power",
        paradigm="category",
        replications=30,
        seed=11,
        analysis={"classifiers": ["catboost"], "preset": list(PRESETS)},
        # A rule of one's own has no twin with shuffled labels, which would double the time.
        decision={"uses": "early", "function": lambda record: True},
    )
    result = simkit.run(study, "results/category-presets")
    fast, paper = (
        result[f"records/{i}"]["balanced_accuracy"].mean(("classifier", "trials")).values
        for i in (1, 2)
    )
    gap = (fast - paper)[np.isfinite(fast)]
    print(
        f"fast {np.nanmean(fast):.4f}, paper {np.nanmean(paper):.4f}: {gap.mean():+.4f} +/- "
        f"{stats.sem(gap):.4f} over {len(gap)}"
    )


def speed():
    trials, taken = simkit.simulate(Design(), seed=21), {}
    for preset in PRESETS:
        run = Pipeline(trials, AnalyzeSettings(classifiers=["catboost"], preset=preset), 0)
        taken[preset] = seconds(run.detection)
    print(
        f"fast {taken['fast']:.2f} s, paper {taken['paper']:.1f} s: "
        f"{taken['paper'] / taken['fast']:.0f} times"
    )

    for learners in AGENTS:
        simkit.simulate(Design(), Truth(learners=learners))  # compiles
        print(
            f"simulating 1,000, {learners}: "
            f"{seconds(simkit.simulate, Design(), Truth(learners=learners), 1000):.1f} s"
        )
    batch = simkit.simulate(Design(), replications=20, seed=23)
    simkit.analyze(batch.isel(replication=slice(3)), progress=False)  # compiles
    print(f"analysing 20: {seconds(simkit.analyze, batch, workers=1, progress=False):.1f} s")


accuracy() if sys.argv[1:] == ["accuracy"] else speed()
