"""What a fit of category trials found, and how, in words."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import xarray as xr

from simkit import __version__
from simkit.category.reading.dataset import categories_of
from simkit.category.wording import UNSURE
from simkit.experiment.episodes import unit_of
from simkit.hierarchy.wording import SHARE, learning
from simkit.report.text import count, listed, percent
from simkit.results.display import settings_of, table

HEAD_START = 0.1  # of the way from chance to perfect
OF_UNITS = (
    "Posterior means with 95% credible intervals. All but the share describe the median person. "
    "Accuracies are balanced over the categories. The learning trial is halfway up, and the rise "
    "runs from a tenth of the way to nine tenths."
)
HOW_THEY_IMPROVE = {
    "plateau": "each at a time and a steepness of their own",
    "step": "each in one step, at a time of their own",
    "gradual": "each from the first trial on, ever more slowly",
    "stages": "each in two steps (Abolfazli et al., 2020)",
}


def findings(rows: Mapping[str, Mapping[str, float]]) -> list[str]:
    def number(row: Mapping[str, float]) -> str:
        return f"{row['mean']:.0f} ({row['lower']:.0f} to {row['upper']:.0f})"

    parts = []
    if share := rows.get(SHARE):
        parts.append(f"an estimated {percent(share)} of people improve")
    if first := rows.get("first_step_trial"):
        parts.append(f"the typical one makes a first step at trial {number(first)}")
    if when := rows.get("learning_trial"):
        what = "the last comes" if first else "the typical one is halfway up"
        parts.append(f"{what} at trial {number(when)}")
    if rise := rows.get("rise_trials"):
        parts.append(f"the rise takes {number(rise)} trials")
    if plateau := rows.get("plateau_accuracy"):
        parts.append(f"it levels off at a balanced accuracy of {percent(plateau)}")
    if not parts and (start := rows.get("start_accuracy")):
        parts.append(f"the typical person's balanced accuracy is {percent(start)}")
    return parts


def remarks(tree: xr.DataTree) -> list[str]:
    """What a reader needs beside the verdict and the estimates."""
    trials = tree["observed_data"].to_dataset()
    found = [*_on_learners(tree, trials), *_on_start(tree, len(categories_of(trials)))]
    if "accuracy_on_all" in trials:
        found.append(
            "This is about one category against the rest. To fit all of them, name the column of "
            "the full answers with --column response=COLUMN, and give no --target-category."
        )
    return found


def _on_learners(tree: xr.DataTree, trials: xr.Dataset) -> list[str]:
    if learning(tree) != "yes" or not tree["posterior"].attrs["learns"]:
        return []
    p = table(tree, "participants").p_learner
    settings = settings_of(tree)
    whom = ("episode", "episodes") if unit_of(trials) == "episode" else ("person", "people")
    text = (
        f"{who_improves(settings)} To have learned is to end at a true balanced accuracy of at "
        f"least {settings['label_threshold']:g}, which is likely for {(p > 0.5).sum()} of "
        f"{count(len(p), *whom)}"
    )
    unsure = p.between(*UNSURE).sum()
    return [f"{text}; for {unsure}, it is a close call." if unsure else f"{text}."]


def who_improves(settings: Mapping[str, Any]) -> str:
    return (
        f"To improve is to get rid of at least {settings['min_removed']:.0%} of one's errors, "
        "given time."
    )


def _on_start(tree: xr.DataTree, categories: int) -> list[str]:
    rows = table(tree, "natural")
    lowest = rows.lower[rows.quantity.str.startswith("start_accuracy")]
    if not np.any(lowest > HEAD_START + (1 - HEAD_START) / categories):
        return []
    return ["People are above chance from the start, and the fit does not count that as improving."]


def of_models(settings: dict[str, Any]) -> list[str]:
    """Sentences, from the settings as they were applied."""
    described = [
        f"a hierarchical mixture of people who stay as they are and people who improve, "
        f"{HOW_THEY_IMPROVE[name]}"
        if name in HOW_THEY_IMPROVE
        else f"the hierarchical model {name}"
        for name in settings.get("models") or [settings["model"]]
    ]
    return [
        f"Single answers were analysed with simkit {__version__}, using {listed(described)}.",
        f"A person either knew the answer, or guessed among the {settings['categories']} "
        "responses by preferences of their own, which could drift towards the commoner categories.",
        "They could know something from the start. Unanswered trials were left out.",
    ]
