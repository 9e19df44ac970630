"""The analysis that compares models."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, TypeVar

import xarray as xr

from simkit.base.errors import InputError, TooLittleData
from simkit.base.settings import Settings
from simkit.base.user_code import name_of
from simkit.experiment.analysis import Experiment, Outcome, on_all, on_each
from simkit.hierarchy import methods, report, wording
from simkit.hierarchy.analysis import Modelling, observed_data
from simkit.hierarchy.comparison import compare_models, faces_rival
from simkit.hierarchy.estimation import Selected
from simkit.hierarchy.model import Model
from simkit.hierarchy.settings import BaseCompareSettings

if TYPE_CHECKING:
    from simkit.report.page import Page

CompareSettingsT = TypeVar("CompareSettingsT", bound=BaseCompareSettings)


class Comparison(NamedTuple):
    trials: xr.Dataset
    models: xr.Dataset


class Comparing(Modelling[CompareSettingsT, Comparison]):
    """A paradigm's subclass names its `task`."""

    settings_kind: ClassVar[type[Settings]] = BaseCompareSettings

    def __init__(self, settings: CompareSettingsT) -> None:
        super().__init__(settings)
        likelihood = self.settings.likelihood
        self._as_listed = list(map(self.task.find, settings.models))
        if len({model.name for model in self._as_listed}) < len(self._as_listed):
            raise InputError("Each model to compare needs a name of its own.")
        if len(likelihood.parameters) > 1:
            raise InputError(
                "Models can be compared under a likelihood with one parameter at most."
            )
        simplest_first = sorted(
            self._as_listed, key=lambda model: (model.learns, len(model.parameters(likelihood)))
        )
        self.settings = self.settings.replace(models=simplest_first)
        self.check_priors()

    @property
    def fitted(self) -> list[Model]:
        models, rival = self.settings.models, self.task.rival_null
        return [*models, rival] if rival and faces_rival(self.task, models) else models

    def run(self, experiments: Sequence[Experiment], seed: int) -> list[Outcome[Comparison]]:
        def compared(selected: list[Selected]) -> list[Outcome[Comparison]]:
            found = compare_models(self.task, self.settings, selected)
            return [
                models if isinstance(models, TooLittleData) else Comparison(one.trials, models)
                for one, models in zip(selected, found, strict=True)
            ]

        return on_all(compared, on_each(partial(self.select, seed=seed), experiments))

    def record(self, result: Comparison) -> xr.Dataset:
        models = result.models
        return models.drop_dims("participant").assign(
            converged=models.converged.all(),
            min_ess=models.min_ess.min(),
            max_rhat=models.max_rhat.max(),
            excluded=result.trials.attrs["excluded"],
        )

    def applied(self, trials: xr.Dataset) -> dict[str, Any]:
        pairs = zip(self.given.models, self._as_listed, strict=True)
        names = [name_of(given, model, self.task.models) for given, model in pairs]
        return super().applied(trials) | {"models": names}

    def methods(self, applied: dict[str, Any]) -> list[str]:
        text = methods.OF_COMPARISON
        if self.task.null and self.task.rival_null and faces_rival(self.task, self.settings.models):
            text += (
                f" The {self.task.null.name} model was credited with the better of its own fit and "
                f"that of the {self.task.rival_null.name} model, wherever that could alter the "
                "choice."
            )
        return [*super().methods(applied), text]

    def tables(self, result: Comparison, *, in_batch: bool, alone: bool) -> xr.DataTree:
        models = result.models.sortby(-result.models.elpd).assign_attrs(highest_first="elpd")
        return xr.DataTree.from_dict(
            {"comparison": models, "observed_data": observed_data(result.trials)}
        )

    def main_table(self, tree: xr.DataTree) -> str:
        return "comparison"

    def answer(self, tree: xr.DataTree) -> str:
        return wording.compared(tree)

    def describe(self, page: "Page", tree: xr.DataTree) -> None:
        report.comparison(page, tree)
