"""Exclusion rules and the sham control, alike for real and simulated trials."""

from typing import Self

import numpy as np
import xarray as xr

from simkit.base.errors import InputError
from simkit.experiment.analysis import Experiment
from simkit.experiment.episodes import episodes_of, layout_of
from simkit.experiment.layout import LIST
from simkit.experiment.simulator import Simulator
from simkit.hebb.settings import Selection
from simkit.hierarchy.analysis import Selecting
from simkit.hierarchy.estimation import Selected

SHAM = "A sham analysis has a filler in the repeated list's place, so any learning is false."


class HebbSelecting[AnySelection: Selection, Result](Selecting[AnySelection, Result]):
    def excluded(self, trials: xr.Dataset) -> np.ndarray:
        rules = self.settings
        accuracy = filler_accuracy(trials)
        out = (accuracy < rules.min_filler_accuracy) | (accuracy > rules.max_filler_accuracy)
        out |= np.isfinite(trials.correct.values).sum((1, 2)) < rules.min_trials
        return out | super().excluded(trials)

    def select(self, experiment: Experiment, seed: int) -> Selected:
        selected = super().select(experiment, seed)
        if not self.settings.sham:
            return selected
        return selected._replace(trials=with_sham(selected.trials, experiment.stream(seed, "sham")))

    @property
    def alters_trials(self) -> bool:
        return self.settings.sham

    def notices(self) -> list[str]:
        return [SHAM] if self.settings.sham else []

    def framed(self, answer: str) -> str:
        if not self.settings.sham:
            return answer
        return f"In this sham analysis, {answer[0].lower()}{answer[1:]}"

    def planned_for(self, simulator: Simulator) -> Self:
        fewest_lists = 2 + simulator.layout.count(LIST)
        if self.settings.sham and simulator.example.sizes["list"] < fewest_lists:
            raise InputError("analysis.sham needs two fillers: one to stand in, and one to stay.")
        return super().planned_for(simulator)


def filler_accuracy(trials: xr.Dataset) -> np.ndarray:
    correct = trials.correct.values[..., :-1].astype(float)
    items = trials["items"].values[..., :-1]
    total = np.where(np.isnan(correct), 0, items).sum((1, 2))
    return np.nansum(correct, (1, 2)) / np.where(total > 0, total, np.nan)


def with_sham(trials: xr.Dataset, rng: np.random.Generator) -> xr.Dataset:
    """In each cycle a filler, drawn at random, moves into the place of each repeated list."""
    seen = np.isfinite(trials.correct.values[..., :-1])
    episodes = episodes_of(trials)
    lists = layout_of(trials).count(LIST)
    if seen.sum(-1).max() <= lists:
        raise InputError(
            "--sham needs two fillers in a cycle: one to stand in, and one to stay. Each further "
            "repeated list takes one more."
        )
    order = np.argsort(np.where(seen, rng.uniform(size=seen.shape)[episodes.session], -1), -1)
    stand_in = np.take_along_axis(order, -1 - (episodes.cell % lists)[:, None, None], -1)
    order = np.concatenate([order[..., :-lists], stand_in], -1)
    moved = {
        name: (trials[name].dims, np.take_along_axis(trials[name].values[..., :-1], order, -1))
        for name in ("correct", "items")
    }
    return trials.isel(list=slice(lists, None)).assign(moved)
