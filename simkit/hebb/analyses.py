"""`fit` and `compare`, with what Hebb experiments add to any hierarchical model."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd
import xarray as xr

from simkit.base.errors import InputError
from simkit.experiment.episodes import layout_of
from simkit.experiment.simulator import Simulator
from simkit.hebb import checks, methods, wording
from simkit.hebb.awareness import awareness_table
from simkit.hebb.bounds import bounds_of, chance_of, check_chance
from simkit.hebb.selection import HebbSelecting, filler_accuracy
from simkit.hebb.settings import CompareSettings, FitSettings, ModelSettings
from simkit.hebb.task import TASK
from simkit.hebb.variants import variants_of
from simkit.hierarchy.analysis import Modelling
from simkit.hierarchy.comparing import Comparing, Comparison
from simkit.hierarchy.estimation import Fit
from simkit.hierarchy.fitting import Fitting
from simkit.hierarchy.simulator import PopulationSimulator
from simkit.report.drawing import Drawing
from simkit.results.stacking import as_dataset

if TYPE_CHECKING:
    from simkit.report.page import Page


class HebbModelling[AnyModelSettings: ModelSettings, Result](
    HebbSelecting[AnyModelSettings, Result], Modelling[AnyModelSettings, Result]
):
    task = TASK

    def __init__(self, settings: AnyModelSettings) -> None:
        super().__init__(settings.with_preset())

    def applied(self, trials: xr.Dataset) -> dict[str, Any]:
        chance = chance_of(trials, self.settings)
        check_chance(chance, self.settings, self.fitted)
        return super().applied(trials) | {"chance": chance}

    def check_settings(self) -> None:
        super().check_settings()
        self.task.refuse_foreign("The setting", self.settings.changed(), self.fitted)

    def verdict_method(self, applied: dict[str, Any]) -> str:
        return f"{super().verdict_method(applied)} {wording.who_learns(applied)}"

    def model_sentences(self, applied: dict[str, Any]) -> list[str]:
        return methods.of_models(applied)

    def methods(self, applied: dict[str, Any]) -> list[str]:
        return [*super().methods(applied), *methods.of_selection(applied)]

    def planned_for(self, simulator: Simulator) -> Self:
        given = super().planned_for(simulator).given
        return type(self)(given.replace(chance=chance_of(simulator.example, given)))

    def check_real(self, trials: xr.Dataset, simulator: Simulator) -> list[str]:
        if (chance := trials.attrs.get("chance")) not in (None, self.settings.chance):
            raise InputError(
                f"The data have a chance level of {chance:g}, but the study was planned for "
                f"{self.settings.chance:g}. Set design.chance."
            )
        return super().check_real(trials, simulator)

    def unlike(self, simulator: Simulator) -> list[str]:
        assert isinstance(simulator, PopulationSimulator)
        found = super().unlike(simulator)
        in_both = bounds_of(simulator.world.model) & set().union(*map(bounds_of, self.fitted))
        for name in ("chance", *sorted(in_both)):
            fitted, true = getattr(self.settings, name), getattr(simulator.world.scale, name)
            if fitted != true:
                found.append(f"its {name} is {fitted:g}, and the true one {true:g}")
        return found


class HebbComparing(HebbModelling[CompareSettings, Comparison], Comparing[CompareSettings]):
    settings_kind = CompareSettings


class HebbFitting(HebbModelling[FitSettings, Fit], Fitting[FitSettings]):
    settings_kind = FitSettings
    wording_only = ("group", "begun_by")
    also_stored = ("awareness",)
    of_units = wording.OF_UNITS

    @property
    def asked_begun_by(self) -> list[int]:
        return self.settings.begun_by or []

    def begun_by(self, trials: xr.Dataset) -> list[int]:
        quartiles = np.quantile(self.steps(trials), (0.25, 0.5, 0.75)).round()
        return self.asked_begun_by or sorted(set(map(int, quartiles)))

    def steps(self, trials: xr.Dataset) -> np.ndarray:
        return trials.cycle.values

    def applied(self, trials: xr.Dataset) -> dict[str, Any]:
        first, last = self.steps(trials)[[0, -1]]
        if not all(first <= cycle <= last for cycle in self.asked_begun_by):
            raise InputError(f"begun_by must lie within the cycles, {first} to {last}.")
        if self.settings.awareness and layout_of(trials).has_episodes:
            raise InputError(
                "--awareness needs one episode for each person. Analyse the conditions apart for "
                "that, with --by or --where."
            )
        return super().applied(trials)

    def planned_for(self, simulator: Simulator) -> Self:
        if self.settings.awareness:
            raise InputError("Simulated people report no awareness, so a study cannot analyse it.")
        return super().planned_for(simulator)

    def participants(self, fit: Fit) -> pd.DataFrame:
        accuracy = filler_accuracy(fit.trials)
        people = super().participants(fit)
        people = people.assign(
            filler_accuracy=accuracy, near_ceiling=accuracy > checks.NEAR_CEILING
        )
        # Every model's table begins alike, though some have no onset.
        whose = people.columns[: people.columns.get_loc("p_learner") + 1]
        first = [*whose, "onset_cycle", *people.filter(regex="^onset_cycle_")]
        return people.reindex(columns=[*first, *(name for name in people if name not in first)])

    def more_tables(self, fit: Fit) -> dict[str, xr.Dataset]:
        if not self.settings.awareness:
            return {}
        return {"awareness": as_dataset(awareness_table(fit, fit.rng))}

    def after_answer(self, result: Fit) -> dict[str, xr.Dataset]:
        return {"checks": checks.predictive(result, result.rng)}

    def variants(self, trials: xr.Dataset) -> dict[str, dict[str, Any]]:
        return variants_of(self.settings, trials)

    def remarks(self, tree: xr.DataTree) -> list[str]:
        return wording.remarks(tree)

    def findings(self, rows: Mapping[str, Mapping[str, float]]) -> list[str]:
        return wording.findings(rows)

    def definition(self, applied: dict[str, Any]) -> str:
        return wording.who_learns(applied) if applied["model"] in ("plateau", "step") else ""

    # Only figures and reports wait for matplotlib.

    @classmethod
    def drawings(cls, tree: xr.DataTree) -> list[Drawing]:
        from simkit.hebb.drawings import of_fit

        return [*of_fit(tree), *super().drawings(tree)]

    def describe_people(self, page: Page, tree: xr.DataTree) -> None:
        from simkit.hebb import report

        report.people(page, tree)

    def describe_checks(self, page: Page, tree: xr.DataTree) -> None:
        from simkit.hebb import report

        report.checks(page, tree)
