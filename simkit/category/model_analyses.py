"""`fit` and `compare`, with what category trials add to any hierarchical model."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd
import xarray as xr

from simkit.base.errors import InputError
from simkit.category import methods
from simkit.category.fitting import checks, report, wording
from simkit.category.fitting.people import people_table
from simkit.category.fitting.task import CategoryTask
from simkit.category.model_settings import (
    MAX_TRIALS,
    MIN_TRIALS,
    CompareSettings,
    FitSettings,
    ModelSettings,
)
from simkit.category.performance import falls_short
from simkit.category.prediction import from_fit
from simkit.category.reading.dataset import categories_of, scored
from simkit.experiment.simulator import Simulator
from simkit.hierarchy.analysis import Modelling
from simkit.hierarchy.comparing import Comparing, Comparison
from simkit.hierarchy.estimation import Fit
from simkit.hierarchy.fitting import Fitting
from simkit.hierarchy.floors import other_floors
from simkit.hierarchy.simulator import PopulationSimulator
from simkit.report.drawing import Drawing

if TYPE_CHECKING:
    from simkit.report.page import Page


class CategoryModelling[AnyModelSettings: ModelSettings, Result](
    Modelling[AnyModelSettings, Result]
):
    task = CategoryTask()
    also_stored = ("target", "response", "choices", "accuracy_on_all")

    def __init__(self, settings: AnyModelSettings) -> None:
        self.task = CategoryTask(settings.categories or 2)
        super().__init__(settings)

    def excluded(self, trials: xr.Dataset) -> np.ndarray:
        return falls_short(trials, self.settings) | super().excluded(trials)

    def applied(self, trials: xr.Dataset) -> dict[str, Any]:
        count = len(categories_of(trials))
        length = trials.sizes["trial"]
        if count != self.task.categories:
            raise InputError(
                f"The trials have {count} categories, but the analysis is for "
                f"{self.task.categories}."
            )
        if not MIN_TRIALS <= length <= MAX_TRIALS:
            raise InputError(
                f"The longest session has {length:,} trials; a fit takes from {MIN_TRIALS} to "
                f"{MAX_TRIALS:,}."
            )
        if not trials["correct"].notnull().any():
            raise InputError("No trial has a response.")
        return super().applied(trials) | {"categories": count}

    def model_sentences(self, applied: dict[str, Any]) -> list[str]:
        return wording.of_models(applied)

    def methods(self, applied: dict[str, Any]) -> list[str]:
        return [*super().methods(applied), *methods.exclusions(applied)]

    def default_truth(self) -> dict[str, Any]:
        return {"model": self.task.default_model} | super().default_truth()

    def planned_for(self, simulator: Simulator) -> Self:
        count = len(categories_of(simulator.example))
        given = super().planned_for(simulator).given
        return type(self)(given.replace(categories=given.categories or count))

    def observed(self, simulated: xr.Dataset) -> xr.Dataset:
        return scored(super().observed(simulated))

    def check_real(self, trials: xr.Dataset, simulator: Simulator) -> list[str]:
        self.applied(trials)
        return super().check_real(trials, simulator)

    def unlike(self, simulator: Simulator) -> list[str]:
        assert isinstance(simulator, PopulationSimulator)
        found = super().unlike(simulator)
        fitted, true = self.settings.min_removed, simulator.world.scale.min_removed
        if fitted != true:
            found.append(f"its min_removed is {fitted:g}, and the true one {true:g}")
        return found


class CategoryComparing(CategoryModelling[CompareSettings, Comparison], Comparing[CompareSettings]):
    settings_kind = CompareSettings


class CategoryFitting(CategoryModelling[FitSettings, Fit], Fitting[FitSettings]):
    settings_kind = FitSettings
    of_units = wording.OF_UNITS

    def steps(self, trials: xr.Dataset) -> np.ndarray:
        return trials["trial"].values

    def participants(self, fit: Fit) -> pd.DataFrame:
        return people_table(fit, self.settings.label_threshold)

    def after_answer(self, result: Fit) -> dict[str, xr.Dataset]:
        people = self.participants(result)
        replayed = from_fit.replayed(result, people, self.settings.label_threshold)
        return {"checks": checks.predictive(result, result.rng), "replayed": replayed}

    def variants(self, trials: xr.Dataset) -> dict[str, dict[str, Any]]:
        floors = other_floors(self.settings.min_removed) if self.model.learns else []
        rivals = [x for x in self.task.models.values() if x.learns and x != self.model]
        found: dict[str, dict[str, Any]] = {
            f"a floor of {x:.3g}": {"min_removed": x} for x in floors
        }
        return found | {f"the {x.name} model": {"model": x} for x in rivals}

    def remarks(self, tree: xr.DataTree) -> list[str]:
        return wording.remarks(tree)

    def findings(self, rows: Mapping[str, Mapping[str, float]]) -> list[str]:
        return wording.findings(rows)

    def definition(self, applied: dict[str, Any]) -> str:
        return wording.who_improves(applied)

    @classmethod
    def drawings(cls, tree: xr.DataTree) -> list[Drawing]:
        from simkit.category.drawings import of_fit  # only figures wait for matplotlib

        return [*of_fit(tree), *super().drawings(tree)]

    def describe_people(self, page: Page, tree: xr.DataTree) -> None:
        report.people(page, tree)

    def describe_checks(self, page: Page, tree: xr.DataTree) -> None:
        page.heading("Does the model fit?", level=3)
        page.figure("predictive")
