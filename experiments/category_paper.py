"""The figures of Abolfazli et al. (2020) beside those of 200 studies of the default population.

That population was calibrated to these figures, on other seeds. This is no replication.
"""

import contextlib

import pandas as pd

import simkit
from simkit.category import Design, Truth
from simkit.category.pipeline import Pipeline
from simkit.category.settings import AnalyzeSettings
from simkit.results.stacking import replications_of

PUBLISHED = {
    "learners, of 76": 62,
    "learners on the left button, of 35": 32,
    "sensitivity, middle: mean": 0.6922,
    "sensitivity, middle: variance": 0.0013,
    "sensitivity, low: mean": 0.358,
    "sensitivity, low: variance": 0.053,
    "specificity, middle: mean": 0.8351,
    "specificity, middle: variance": 0.0034,
    "specificity, low: mean": 0.5916,
    "specificity, low: variance": 0.0269,
} | {
    f"balanced accuracy, {40 * (i + 1)} trials": value
    for i, value in enumerate([0.866, 0.868, 0.862, 0.888, 0.928, 0.977])
}


def figures(trials, number, seed):
    run = Pipeline(trials, AnalyzeSettings(classifiers=["catboost"]), seed, number)
    found = [float(trials.learner.sum()), float(trials.learner[trials.button == "left"].sum())]
    for states in run.gaussian:
        found += list(
            states.table.set_index("state").loc[["middle", "low"], ["mean", "variance"]].stack()
        )
    # With too few non-learners for five folds, a study counts in the other rows only.
    with contextlib.suppress(simkit.InputError):
        found += list(run.detection().early.balanced_accuracy)
    return dict(zip(PUBLISHED, found, strict=False))


def beside_the_paper(truth, replications, seed):
    batch = replications_of(simkit.simulate(Design(), truth, replications, seed))
    ours = pd.DataFrame(figures(trials, number, seed) for number, trials in batch.items())
    table = ours.quantile([0.5, 0.025, 0.975]).set_axis(["median", "2.5%", "97.5%"]).T
    table.insert(0, "paper", pd.Series(PUBLISHED))
    return table.assign(
        inside=table.paper.between(table["2.5%"], table["97.5%"]), studies=ours.count()
    )


if __name__ == "__main__":
    table = beside_the_paper(Truth(), replications=200, seed=1)
    print(table.round(4).to_string())
    print(f"{table.inside.sum()} of {len(table)} inside")
