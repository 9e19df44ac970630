"""What was read, and what a fit found, in words."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import xarray as xr

from simkit.hebb.checks import NEAR_CEILING
from simkit.hierarchy.wording import SHARE, learning
from simkit.report.text import count, percent
from simkit.results.display import settings_of, table

ABRUPT = 2  # cycles to mastery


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
    return [*_on_learners(tree), *_on_ceiling(tree), *_on_lead(tree)]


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
    seen = np.isfinite(trials["correct"].values)
    people, cycles, _ = seen.shape
    items = np.unique(trials["items"].values[seen]).astype(int)
    lengths = count(items[0], "item") if len(items) == 1 else f"{items[0]} to {items[-1]} items"
    text = (
        f"{count(people, 'person', 'people')}, {cycles} cycles and {count(seen.sum(), 'trial')} "
        f"({seen[..., -1].sum():,} of the repeated list) of {lengths}. "
    )
    if seen.all():
        text += "Nothing is missing."
    else:
        text += (
            f"Missing: {count((~seen[..., -1]).sum(), 'trial')} of the repeated list, and "
            f"{count((~seen[..., :-1]).sum(), 'filler')} short of {seen.shape[-1] - 1} a cycle. "
            f"{count((~seen[:, -1].any(-1)).sum(), 'person', 'people')} had no trial in the last "
            "cycle."
        )
    if excluded := trials.attrs.get("excluded"):
        text += f" The exclusion rules left out {count(excluded, 'person', 'people')} more."
    if "group" in trials:
        names, sizes = np.unique(trials["group"].values, return_counts=True)
        text += (
            " Groups: " + ", ".join(f"{n} ({k})" for n, k in zip(names, sizes, strict=True)) + "."
        )
    return [text, *trials.attrs.get("notes", "").splitlines()]
