"""What was read, and what a fit found, in words."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from simkit.experiment.episodes import Episodes, episodes_of, layout_of
from simkit.experiment.layout import LIST, WITHIN, Layout
from simkit.hebb.checks import NEAR_CEILING
from simkit.hebb.reading.dataset import counted_once
from simkit.hierarchy.wording import SHARE, learning
from simkit.report.text import count, percent
from simkit.results.display import settings_of, table

ABRUPT = 2  # cycles to mastery
OF_UNITS = (
    "The median person, with 95% intervals. Mastery is 90% of the way from baseline to asymptote; "
    "errors_removed is the share of their errors that a learner gets rid of; begun_by_k is the "
    "share of all people whose learning has begun by cycle k."
)


def findings(rows: Mapping[str, Mapping[str, float]]) -> list[str]:
    parts = []
    if share := rows.get(SHARE):
        parts.append(f"an estimated {percent(share)} of people learn the repeated list")
    if onset := rows.get("onset_cycle"):
        parts.append(f"the typical learner begins at cycle {_number(onset)}")
    if mastery := rows.get("cycles_to_mastery"):
        parts.append(f"mastery takes {_number(mastery)} cycles from there")
    if gain := rows.get("gain_per_cycle"):
        parts.append(f"the repeated list gains {_number(gain, digits=3)} logits a cycle")
    if not parts and (baseline := rows.get("baseline_accuracy")):
        parts.append(f"the typical person's accuracy is {percent(baseline)} at the start")
    return parts


def remarks(tree: xr.DataTree) -> list[str]:
    """What a reader needs beside the verdict and the estimates."""
    return [*_on_learners(tree), *_on_ceiling(tree), *_on_lead(tree), *_on_lengths(tree)]


def _on_learners(tree: xr.DataTree) -> list[str]:
    settings, natural = settings_of(tree), table(tree, "natural")
    if learning(tree) != "yes" or settings["model"] not in ("plateau", "step"):
        return []
    found = [who_learns(settings)]
    mastery = natural[natural.quantity.str.startswith("cycles_to_mastery")]
    slow = np.ptp(_cycles(tree)) / 2
    if ((mastery.lower < ABRUPT) & (mastery.upper > max(slow, 2 * ABRUPT))).any():
        found.append("The data cannot tell whether mastery is abrupt or slow.")
    elif (mastery["mean"] > slow).any():
        found.append(
            "Learning this slow may be gradual from the first cycle, with no onset at all: simkit "
            "compare tests that."
        )
    return found


def _on_ceiling(tree: xr.DataTree) -> list[str]:
    accuracy = table(tree, "participants").filler_accuracy.median()
    if learning(tree) != "undecided" or not accuracy > NEAR_CEILING:
        return []
    return [f"With {accuracy:.0%} of the fillers' items right, learning has little room to show."]


def _on_lead(tree: xr.DataTree) -> list[str]:
    rows = table(tree, "population")
    if not (rows.lower[rows.parameter.str.startswith("lead_mean")] > 0).any():
        return []
    if (first := _cycles(tree)[0]) > 1:
        return [
            f"The repeated list is already ahead in cycle {first}, where the data begin, and "
            "anything that was learned before then is not counted."
        ]
    return [
        "The fit takes the repeated list to be easier than the fillers from the start, and does "
        "not count that as learning."
    ]


def _on_lengths(tree: xr.DataTree) -> list[str]:
    trials = tree["observed_data"].to_dataset()
    seen = trials["correct"].notnull().any("list").values
    ends = pd.Series((seen * _cycles(tree)).max(1)).groupby(episodes_of(trials).cell).max()
    if ends.nunique() == 1 or learning(tree) != "yes":
        return []
    return [
        f"In {layout_of(trials).labels[ends.idxmin()]} the session ends at cycle {ends.min()}, so "
        f"its share and onset lean on the model for who would have begun by cycle {ends.max()}."
    ]


def _cycles(tree: xr.DataTree) -> np.ndarray:
    return tree["observed_data"].coords["cycle"].values


def who_learns(settings: Mapping[str, Any]) -> str:
    return (
        f"A learner is someone who, given time, gets rid of at least {settings['min_removed']:.0%} "
        "of their errors."
    )


def _number(row: Mapping[str, float], digits: int = 1) -> str:
    return "{:.{d}f} ({:.{d}f} to {:.{d}f})".format(
        row["mean"], row["lower"], row["upper"], d=digits
    )


def what_was_read(trials: xr.Dataset) -> list[str]:
    layout, episodes = layout_of(trials), episodes_of(trials)
    seen = np.isfinite(trials["correct"].values)
    items = np.unique(trials["items"].values[seen]).astype(int)
    lengths = count(items[0], "item") if len(items) == 1 else f"{items[0]} to {items[-1]} items"
    people = len(episodes.firsts)
    text = count(people, "person", "people")
    if layout.has_episodes:
        text += f" in {episodes.size:,} episodes"
    text += (
        f", {seen.shape[1]} cycles and {count(int(counted_once(trials).correct.count()), 'trial')} "
        f"({seen[..., -1].sum():,} of the repeated list) of {lengths}. "
        f"{_missing(seen, episodes, layout)}"
    )
    if excluded := trials.attrs.get("excluded"):
        text += f" The exclusion rules left out {count(excluded, 'person', 'people')} more."
    if layout.factors:
        sizes = np.bincount(episodes.cell, minlength=len(layout.cells))
        each = [f"{label} ({size})" for label, size in zip(layout.labels, sizes, strict=True)]
        is_simple = len(layout.factors) == 1 and not layout.has_episodes
        text += f" Groups: {', '.join(each)}." if is_simple else f" Cells: {'; '.join(each)}."
    return [text, *trials.attrs.get("notes", "").splitlines()]


def _missing(seen: np.ndarray, episodes: Episodes, layout: Layout) -> str:
    """A cycle or a filler that nobody had in some condition is no part of that condition."""
    planned = np.ones_like(seen)
    for cell in np.unique(episodes.cell) if layout.has_episodes else ():
        planned[episodes.cell == cell] = seen[episodes.cell == cell].any(0)
    lost = planned & ~seen
    last = planned.any(-1).cumsum(1).argmax(1)
    left = ~seen[np.arange(len(seen)), last].any(-1)
    found = []
    if lost.any():
        found.append(
            f"Missing: {count(lost[..., -1].sum(), 'trial')} of the repeated list, and "
            f"{count(lost[..., :-1].sum() // layout.count(LIST), 'filler')} short of "
            f"{seen.shape[-1] - 1} a cycle. "
            f"{count(len(set(episodes.person[left])), 'person', 'people')} had no trial in the "
            "last cycle."
        )
    if short := (np.bincount(episodes.person) < layout.count(WITHIN, LIST)).sum():
        found.append(f"{count(short, 'person', 'people')} missed an episode or more.")
    return " ".join(found) or "Nothing is missing."
