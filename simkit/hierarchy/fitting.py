"""The analysis that fits one model."""

import copy
from collections.abc import Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
import pandas as pd
import xarray as xr

from simkit.base.errors import InputError
from simkit.base.settings import Settings
from simkit.base.user_code import name_of
from simkit.experiment.analysis import Experiment, Outcome, on_all, on_each
from simkit.experiment.simulator import Simulator
from simkit.hierarchy import (
    difference_wording,
    differences,
    draws,
    paragraph,
    report,
    summaries,
    verdict,
    wording,
)
from simkit.hierarchy.analysis import Modelling, observed_data
from simkit.hierarchy.checks import prior_table
from simkit.hierarchy.estimation import Fit, estimate, for_another_fit
from simkit.hierarchy.likelihoods.empirical import Empirical
from simkit.hierarchy.sensitivity import sensitivity_table
from simkit.hierarchy.settings import BaseFitSettings
from simkit.hierarchy.simulator import PopulationSimulator
from simkit.hierarchy.task import Spoken
from simkit.inference.sampling import BRIEF
from simkit.report.drawing import Drawing
from simkit.results.display import settings_of, table
from simkit.results.stacking import as_dataset

if TYPE_CHECKING:
    from simkit.report.page import Page

MAX_SENTENCES = 8  # on differences, in the answer


class Fitting[FitSettingsT: BaseFitSettings](Modelling[FitSettingsT, Fit]):
    """A paradigm's subclass names its `task`, and adds what its own readers expect."""

    settings_kind: ClassVar[type[Settings]] = BaseFitSettings
    of_units: ClassVar[str] = "The median person, with 95% intervals."  # a caption

    def __init__(self, settings: FitSettingsT) -> None:
        super().__init__(settings)
        self.model = self.task.find(settings.model or self.task.default_model)
        self.settings = self.settings.replace(model=self.model)
        self.check_settings()

    @property
    def asked_begun_by(self) -> list[int]:
        """The steps by which the user wants the share who have begun to learn."""
        return []

    def begun_by(self, trials: xr.Dataset) -> list[int]:
        return self.asked_begun_by

    def steps(self, trials: xr.Dataset) -> np.ndarray:
        """The numbers in which an onset is counted, where its models have one."""
        return np.zeros(0, int)

    def run(self, experiments: Sequence[Experiment], seed: int) -> list[Outcome[Fit]]:
        selected = on_each(partial(self.select, seed=seed), experiments)
        fitting = partial(estimate, self.task, self.model, self.settings, brief=self.brief)
        return on_all(fitting, selected)

    def hurried(self) -> list[Self]:
        if self.settings.sampler != "blocked":
            return []
        found = [copy.copy(self) for _ in BRIEF]
        for analysis, brief in zip(found, BRIEF, strict=True):
            analysis.brief = brief
        return found

    def record(self, result: Fit) -> xr.Dataset:
        record = draws.record_of(result).assign(excluded=result.trials.attrs["excluded"])
        if self.brief:
            return record.assign(stopped_early=True)
        return record.assign(verdict.as_record(self.verdicts(result, refit=False)))

    def gives_verdict(self, trials: xr.Dataset) -> bool:
        return verdict.is_referee(self.task, self.model, self.settings, trials)

    def verdicts(self, fit: Fit, *, refit: bool) -> verdict.Verdicts | None:
        """On whether anyone learns. `refit` allows a second fit, if this one cannot give them."""
        if self.gives_verdict(fit.trials):
            return verdict.verdicts_of(fit)
        if not refit or not self.task.referee:
            return None
        selected = for_another_fit(fit.trials, fit.rng)
        return verdict.refereed(self.task, self.settings, [selected])[0]

    def variants(self, trials: xr.Dataset) -> dict[str, dict[str, Any]]:
        """Other settings that a reader might have chosen, beyond other priors, each by its name."""
        return {}

    def planned_for(self, simulator: Simulator) -> Self:
        if self.settings.sensitivity:
            raise InputError(
                "A study has no analysis.sensitivity. Give a list of models or priors instead."
            )
        return super().planned_for(simulator)

    def applied(self, trials: xr.Dataset) -> dict[str, Any]:
        return super().applied(trials) | {
            "model": name_of(self.given.model, self.model, self.task.models)
        }

    def default_truth(self) -> dict[str, Any]:
        return {"model": self.model}

    def unlike(self, simulator: Simulator) -> list[str]:
        assert isinstance(simulator, PopulationSimulator)
        found = super().unlike(simulator)
        true = simulator.world.model
        if true != self.model:
            found.append(f"it fits {self.model.name} to data made by {true.name}")
        return found

    def tables(self, result: Fit, *, in_batch: bool, alone: bool) -> xr.DataTree:
        begun_by = self.begun_by(result.trials)
        tables = {
            "population": summaries.population_table(result),
            "natural": summaries.natural_table(result, begun_by),
            "participants": self.participants(result),
            "priors": prior_table(result),
        }
        tables |= differences.tables(result, begun_by)
        if isinstance(result.likelihood, Empirical):
            tables["score_weights"] = result.likelihood.as_table()
        if self.settings.sensitivity:
            variants = self.variants(result.trials)
            tables["sensitivity"] = sensitivity_table(self.task, self.settings, result, variants)
        nodes = {name: as_dataset(rows) for name, rows in tables.items()}
        nodes |= verdict.as_nodes(self.verdicts(result, refit=not in_batch))
        nodes["convergence"] = xr.Dataset(result.convergence)
        nodes["posterior"] = draws.posterior_draws(result, every_draw=alone)
        nodes["observed_data"] = observed_data(result.trials, self.also_stored)
        if not in_batch:
            nodes["participant_draws"] = draws.participant_draws(result)
        return xr.DataTree.from_dict(nodes | self.more_tables(result))

    def participants(self, fit: Fit) -> pd.DataFrame:
        return summaries.participants_table(fit)

    def more_tables(self, fit: Fit) -> dict[str, xr.Dataset]:
        return {}

    def main_table(self, tree: xr.DataTree) -> str:
        return "population"

    def answer(self, tree: xr.DataTree) -> str:
        sentences = self.on_differences(tree) if wording.converged(tree) else []
        if len(sentences) > MAX_SENTENCES:
            sentences[MAX_SENTENCES:] = ["The report has the other comparisons."]
        return "\n".join([wording.fitted(tree, self.findings, self.remarks(tree)), *sentences])

    def on_differences(self, tree: xr.DataTree) -> list[str]:
        """A sentence for each main effect, interaction and covariate, and one on consistency."""
        return difference_wording.sentences(tree, self.model, self.spoken)

    @property
    def spoken(self) -> dict[str, Spoken]:
        model = self.model
        found = {k: x for k, x in self.task.spoken.items() if k in model.names}
        if found and model in self.task.models.values():
            return found
        bare = [effect.mean.name for effect in model.all_effects if not effect.unit]
        names = [*model.headlines, *bare]
        return {name: Spoken(name.replace("_", " ")) for name in names} | found

    def remarks(self, tree: xr.DataTree) -> list[str]:
        """Sentences that help to read the answer."""
        return []

    def findings(self, rows: Mapping[str, Mapping[str, float]]) -> list[str]:
        """Clauses on one group, from its rows of the population and of the natural units."""
        return []

    def definition(self, applied: dict[str, Any]) -> str:
        """A sentence that says who counts as a learner."""
        return ""

    def paragraph(self, tree: xr.DataTree) -> str:
        return paragraph.of_fit(tree, self.model, self.spoken, self.definition(settings_of(tree)))

    @classmethod
    def drawings(cls, tree: xr.DataTree) -> list[Drawing]:
        from simkit.hierarchy import drawings  # only figures wait for matplotlib

        return list(drawings.of_fit(tree, cls.task))

    def describe(self, page: Page, tree: xr.DataTree) -> None:
        self.describe_verdict(page, tree)
        report.population(page, tree, self.of_units)
        report.differences(page, tree, self.on_differences(tree))
        page.heading("Each person")
        self.describe_people(page, tree)
        page.heading("Diagnostics")
        report.convergence(page, tree)
        self.describe_checks(page, tree)
        report.priors(page, tree)

    def describe_people(self, page: Page, tree: xr.DataTree) -> None:
        page.table(table(tree, "participants"), report.OF_PEOPLE)

    def describe_checks(self, page: Page, tree: xr.DataTree) -> None:
        """How well the model fits the trials."""
