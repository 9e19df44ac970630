"""What was read, and what a fit found, in words."""

from collections.abc import Mapping

import numpy as np
import xarray as xr

from simkit.hierarchy.wording import SHARE
from simkit.report.text import count, percent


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
