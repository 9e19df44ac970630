"""The population of a simulated Hebb experiment, and what a pilot says of it."""

from typing import Annotated, Any, Literal, Self

import numpy as np
import xarray as xr
from pydantic import Field

from simkit.base.errors import InputError
from simkit.experiment.episodes import episodes_of
from simkit.experiment.layout import WITHIN, Layout
from simkit.hebb.design import Design
from simkit.hebb.reading.options import MAX_CYCLES
from simkit.hebb.settings import PRESETS, Bounds
from simkit.hierarchy.likelihoods.beta_binomial import BETA_BINOMIAL, CORRELATION
from simkit.hierarchy.pilot import Pilot
from simkit.hierarchy.truth import BaseTruth
from simkit.hierarchy.wording import lacks_learners
from simkit.results.display import settings_of


class Truth(Bounds, BaseTruth):
    """Any population parameter may be set by name, as may a mean in its natural unit."""

    cycles: Annotated[int, Field(ge=3, le=MAX_CYCLES)] | None = None
    """The length of experiment that the values are stated for: the pilot's, or the design's."""
    preset: Literal["paper"] | None = None
    """paper: the published model, with binomial scores."""
    world: str = "as-assumed"
    """A way in which the experiment departs from that model."""

    def with_preset(self) -> Self:
        """What was given wins over the preset."""
        if not self.preset:
            return self
        is_beta = self.likelihood in (None, BETA_BINOMIAL, BETA_BINOMIAL.name)
        binomial = {CORRELATION.name: 0.0} if is_beta else {}
        return self.replace(**{"model": PRESETS[self.preset]["model"]} | binomial | self.given())


def on_scale_of(pilot: xr.DataTree, truth: Truth) -> Truth:
    settings = settings_of(pilot)
    implied = {name: settings[name] for name in Bounds.model_fields if name in settings}
    implied["cycles"] = design_of(pilot)["cycles"]
    for name, value in implied.items():
        if truth.given().get(name, value) not in (value, None):
            raise InputError(
                f"truth.{name} must be the pilot's, {value}: its draws were made for that."
            )
    return truth.replace(**implied, pilot=pilot)


def design_of(pilot: xr.DataTree) -> dict[str, Any]:
    return _sizes(pilot["observed_data"].to_dataset()) | {"chance": settings_of(pilot)["chance"]}


def conditions_of(pilot: Pilot, layout: Layout, design: Design) -> dict[str, Any]:
    """As the design has them; and where it says nothing, as they were in the pilot."""
    trials = pilot.fit["observed_data"].to_dataset()
    found = dict(design.conditions)
    if pilot.layout.count(WITHIN) == 1:
        return found
    conditions = np.array(pilot.layout.labels_by(WITHIN), object)
    each = conditions[episodes_of(trials).cell]
    for cell, label, own in zip(
        layout.cells, layout.labels_by(WITHIN), pilot.cells_for(layout), strict=True
    ):
        given = {k for name in (label, *cell.values()) for k in design.conditions.get(name, {})}
        there = trials.isel(episode=each == conditions[own]).dropna(
            "cycle", how="all", subset=["correct"]
        )
        sizes = {k: x for k, x in _sizes(there).items() if k not in given | design.given().keys()}
        if label:
            found[label] = sizes | design.conditions.get(label, {})
    return found


def _sizes(trials: xr.Dataset) -> dict[str, Any]:
    seen = trials["correct"].notnull()
    lists = seen.sum("list")
    return {
        "cycles": int(np.ptp(trials["cycle"].values)) + 1,
        "fillers": max(int(lists.where(lists > 0).median()) - 1, 1),
        "items": int(trials["items"].where(seen).quantile(0.5, method="lower")),
    }


def cautions_of(pilot: xr.DataTree) -> tuple[str, ...]:
    if settings_of(pilot)["sham"]:
        return ("The pilot is a sham analysis, in which nobody can have learned.",)
    if lacks_learners(pilot):
        return (
            "The pilot does not show that anyone learns, so it says little of when and how fast "
            "learners would: set that in the truth.",
        )
    return ()
