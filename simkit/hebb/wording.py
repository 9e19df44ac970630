"""What a fit found, in words."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from simkit.experiment.episodes import episodes_of, layout_of
from simkit.hebb.checks import NEAR_CEILING
from simkit.hierarchy.wording import SHARE, learning
from simkit.report.text import percent
from simkit.results.display import settings_of, table

ABRUPT = 2  # cycles to mastery
OF_UNITS = (
    "Posterior means with 95% credible intervals. All but the shares of people describe the median "
    "person. Mastery is 90% of the way from their baseline to where they level off."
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
    settings = settings_of(tree)
    natural = table(tree, "natural")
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
