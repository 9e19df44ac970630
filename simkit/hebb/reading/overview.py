"""What was read, in words."""

import numpy as np
import xarray as xr

from simkit.experiment.episodes import Episodes, episodes_of, layout_of
from simkit.experiment.layout import LIST, WITHIN, Layout
from simkit.hebb.reading.dataset import counted_once
from simkit.report.text import count


def what_was_read(trials: xr.Dataset) -> list[str]:
    layout = layout_of(trials)
    episodes = episodes_of(trials)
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
    if layout.has_episodes:
        for cell in np.unique(episodes.cell):
            planned[episodes.cell == cell] = seen[episodes.cell == cell].any(0)
    lost = planned & ~seen
    last = planned.any(-1).cumsum(1).argmax(1)
    left = ~seen[np.arange(len(seen)), last].any(-1)
    found = []
    if lost.any():
        found.append(
            f"Missing: {count(lost[..., -1].sum(), 'trial')} of the repeated list, and "
            f"{count(lost[..., :-1].sum() // layout.count(LIST), 'filler')} short of "
            f"{seen.shape[-1] - 1} a cycle."
        )
    if leavers := len(set(episodes.person[left])):
        found.append(f"{count(leavers, 'person', 'people')} had no trial in the last cycle.")
    if short := (np.bincount(episodes.person) < layout.count(WITHIN, LIST)).sum():
        found.append(f"{count(int(short), 'person', 'people')} missed an episode or more.")
    return " ".join(found) or "Nothing is missing."
