"""Whether the category models tell abrupt from gradual learners, and claim learning falsely.

    python category_verdicts.py shapes|nobody FOLDER DATASETS [WORLD ...]

None of the data come from a fitted model. Results are kept in FOLDER, so a stopped run goes on.
"""

import sys
from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd
import xarray as xr

import simkit
from simkit.category import Design, Truth
from simkit.category.fitting.task import CategoryTask
from simkit.category.reading.dataset import trials_dataset
from simkit.compute.batching import default_width

PEOPLE, TRIALS = 76, 240
SEEN = ["target", "response"]


def unbiased(rng, target):
    return 0.5


def preferred_button(rng, target):
    return rng.beta(4, 2, (PEOPLE, 1))


def finding_the_base_rate(rng, target):
    """Each person moves at their own pace to giving the two answers as often as they are right."""
    return 0.25 + 0.25 * np.exp(-np.arange(TRIALS) / rng.uniform(5, 100, (PEOPLE, 1)))


def without_learning(says_target, number):
    rng = np.random.default_rng(number)
    target = rng.uniform(size=(PEOPLE, TRIALS)) < 0.25
    response = rng.uniform(size=target.shape) < says_target(rng, target)
    return trials_dataset(target, response, [f"p{i}" for i in range(PEOPLE)])


def nobody(world, numbers):
    each = [without_learning(WORLDS[world], number) for number in numbers]
    batch = xr.concat(each, pd.Index(numbers, name="replication"))
    return simkit.table(simkit.fit(batch, progress=False, workers=1), "learning")


def shapes(world, numbers):
    truth, models = LEARNERS[world]
    batch = simkit.simulate(Design(), truth, replications=numbers, seed=2)[SEEN]
    # The verdict on learning is not in question, and would take longer than the comparison.
    with mock.patch.object(CategoryTask, "referee", None):
        found = simkit.compare(batch, models=models, progress=False, workers=1)
    return simkit.table(found, "comparison")


WORLDS = {x.__name__: x for x in (unbiased, preferred_button, finding_the_base_rate)}
BOTH = ["gradual", "step"]
LEARNERS = {
    "hypothesis-testing": (Truth(learners="hypothesis-testing"), BOTH),
    "incremental": (Truth(learners="incremental"), BOTH),
    "one step": (Truth(guessing_trials=7, one_feature_trials=1e-6), BOTH),
    "two steps": (Truth(), [*BOTH, "stages"]),
}
question, folder, count, *chosen = sys.argv[1:]
analyse, worlds = {"shapes": (shapes, LEARNERS), "nobody": (nobody, WORLDS)}[question]
every, at_once = range(1, int(count) + 1), max(default_width(), 2)
Path(folder).mkdir(exist_ok=True)
parts = []
for start in range(0, len(every), at_once):
    for world in chosen or worlds:
        numbers = list(every[start : start + at_once])
        file = Path(folder, f"{world}-{numbers[0]}-{numbers[-1]}.csv")
        if not file.exists():
            analyse(world, numbers).assign(world=world).to_csv(file, index=False)
        parts.append(pd.read_csv(file))
rows = pd.concat(parts, ignore_index=True)
if question == "nobody":
    print(rows.groupby(["world", "converged"]).learning.value_counts())
else:
    best = rows.loc[rows.groupby(["world", "replication"]).elpd.idxmax()]
    both = rows[rows.model.isin(BOTH)]
    better = both.loc[both.groupby(["world", "replication"]).elpd.idxmax()]
    print(*(x.groupby("world").model.value_counts() for x in (best, better)))
    each = rows.groupby(["world", "model"])
    print(each.agg(converged=("converged", "sum"), nearest_to_the_best=("difference", "max")))
