"""What a fit and a comparison have in common, whatever the paradigm."""

from collections.abc import Collection, Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
import pandas as pd
import xarray as xr

from simkit import __version__
from simkit.base.errors import InputError, TooLittleData, refuse_unknown
from simkit.base.settings import plain
from simkit.base.user_code import name_of
from simkit.compute.batching import default_width
from simkit.experiment.analysis import Analysis, Experiment, Reported
from simkit.experiment.confounds import check_layout
from simkit.experiment.episodes import episodes_of, layout_of, predictors_of, unit_of
from simkit.experiment.exclusions import excluded_by, with_loaded_rule
from simkit.experiment.layout import BETWEEN, LIST, WITHIN, Layout
from simkit.experiment.simulator import Simulator
from simkit.hierarchy import methods, report, wording
from simkit.hierarchy.estimation import Selected, likelihood_for
from simkit.hierarchy.likelihoods import LIKELIHOODS, find_likelihood
from simkit.hierarchy.likelihoods.base import Likelihood
from simkit.hierarchy.likelihoods.beta_binomial import BETA_BINOMIAL, BINOMIAL, CORRELATION
from simkit.hierarchy.model import Model
from simkit.hierarchy.parameters import Parameters, with_priors
from simkit.hierarchy.planned import as_recorded, planned
from simkit.hierarchy.problem import lists_of
from simkit.hierarchy.settings import BaseSelection, SamplingSettings
from simkit.hierarchy.simulator import PopulationSimulator
from simkit.hierarchy.structure import Structure, is_structural, structural_prior
from simkit.hierarchy.task import Task
from simkit.results.display import settings_of

if TYPE_CHECKING:
    from simkit.report.page import Page

MOST_ON_A_CORE = 8  # fits, between two chances to keep finished work
FEWEST_IF_BRIEF = 5  # or storing their records would take a third as long as the fits


class Selecting[Selection: BaseSelection, Result](Analysis[Selection, Result]):
    """An analysis of people who may be in groups, and may be excluded."""

    wording_only: ClassVar[tuple[str, ...]] = ("group",)

    def __init__(self, settings: Selection) -> None:
        super().__init__(settings)
        self.settings = with_loaded_rule(settings)

    def select(self, experiment: Experiment, seed: int) -> Selected:
        """The trials to analyse. Their attribute `excluded` counts the people left out."""
        trials = experiment.trials
        if unit_of(trials) == "episode":  # one that was missed is no reason to exclude anyone
            scores = trials.correct.values.reshape(trials.sizes["episode"], -1)
            trials = trials.isel(episode=np.isfinite(scores).any(1))
        person = episodes_of(trials).person
        excluded = np.unique(person[self.excluded(trials)])
        kept = trials.isel({unit_of(trials): ~np.isin(person, excluded)})
        layout = layout_of(experiment.trials)
        if not kept.sizes[unit_of(kept)] or layout_of(kept) != layout:
            raise TooLittleData(
                f"The exclusion rules leave nobody{' in one group' if layout.factors else ''}."
            )
        check_layout(kept)
        kept = kept.assign_attrs(excluded=len(excluded))
        return Selected(kept, experiment.stream(seed, "chains"))

    def excluded(self, trials: xr.Dataset) -> np.ndarray:
        """For each episode. A person is left out if any of theirs is."""
        return excluded_by(self.settings.exclude, trials)

    @property
    def alters_trials(self) -> bool:
        """Whether the selected trials are no longer those that the truth made."""
        return False

    def planned_for(self, simulator: Simulator) -> Self:
        assert isinstance(simulator, PopulationSimulator)
        is_varied = simulator.design.order == "counterbalanced"
        return type(self)(planned(self.given, simulator.layout, counterbalanced=is_varied))

    def observed(self, simulated: xr.Dataset) -> xr.Dataset:
        return as_recorded(simulated, self.settings)

    def check_real(self, trials: xr.Dataset, simulator: Simulator) -> list[str]:
        simulated = layout_of(self.observed(simulator.example))
        for ours, theirs in zip(simulated.factors, layout_of(trials).factors, strict=True):
            if unmatched := set(ours.levels) ^ set(theirs.levels):
                raise InputError(
                    f"The study has the {'groups' if ours.role == BETWEEN else 'levels'} "
                    f"{list(ours.levels)}, but the data have {list(theirs.levels)}: "
                    f"{min(unmatched)!r} is in only one."
                )
        return []


class Modelling[Sampling: SamplingSettings, Result](
    Selecting[Sampling, Result], Reported[Sampling, Result]
):
    """An analysis that fits the models of a task."""

    task: Task
    also_stored: ClassVar[tuple[str, ...]] = ()  # variables and attributes of the trials

    def __init__(self, settings: Sampling) -> None:
        super().__init__(settings)
        self.settings = self.settings.replace(likelihood=find_likelihood(settings.likelihood))

    @property
    def fitted(self) -> list[Model]:
        return self.settings.fitted_models

    @property
    def spoken_names(self) -> dict[str, str]:
        return {name: spoken.words for name, spoken in self.task.spoken.items()}

    @property
    def batch_sizes(self) -> tuple[int, int]:
        fewest = max(default_width(), FEWEST_IF_BRIEF if self.brief else 1)
        return fewest, max(fewest, MOST_ON_A_CORE)

    def excluded(self, trials: xr.Dataset) -> np.ndarray:
        out = super().excluded(trials)
        if self.settings.exclude_incomplete:
            for scores in episodes_of(trials).scores.values():
                out = out | np.isnan(scores)
        return out

    def parameters(self, likelihood: Likelihood, layout: Layout | None = None) -> Parameters:
        """Of all its models, with the priors that were asked for. A layout adds its own."""
        every: Parameters = {}
        for model in self.fitted:
            structure = Structure(
                model, layout or Layout(), self.settings.formulas if layout else ()
            )
            every |= structure.parameters(likelihood)
        return with_priors(every, self.settings.priors)

    def check_settings(self) -> None:
        """Once its models are known."""
        likelihood = self.settings.likelihood
        # A prior may be given for a correlation, though the binomial has none to use it on.
        known = self.parameters(BETA_BINOMIAL if likelihood == BINOMIAL else likelihood)
        strangers = [x for x in self.settings.priors if x not in known and not is_structural(x)]
        self.task.refuse_foreign("The prior of", strangers, self.fitted)
        if CORRELATION.name in strangers:
            raise InputError(
                f"The prior of {CORRELATION.name} belongs to the likelihood {BETA_BINOMIAL.name}, "
                f"not to {likelihood.name}. Choose that likelihood, or leave the prior out."
            )
        refuse_unknown("prior", strangers, known)
        subjects = [formula.subject for formula in self.settings.formulas]
        possible = [x for model in self.fitted for x in Structure(model, Layout()).subjects]
        refuse_unknown("effect before the ~ of a formula", subjects, dict.fromkeys(possible))
        if len(set(subjects)) < len(subjects):
            raise InputError("There are two formulas for one effect. Join their terms with +.")

    def applied(self, trials: xr.Dataset) -> dict[str, Any]:
        likelihood = likelihood_for(trials, self.settings)
        layout = layout_of(trials)
        priors = {name: x.prior.numbers for name, x in self.parameters(likelihood, layout).items()}
        refuse_unknown("prior", filter(is_structural, self.settings.priors), priors)
        if layout.count(LIST) > 1:
            for model in self.fitted:
                if len(model.of_session) == len(model.all_effects):
                    raise InputError(
                        f"All effects of the {model.name} model belong to a session, so it cannot "
                        "tell its lists apart."
                    )
        is_as_given = likelihood == self.settings.likelihood
        name = name_of(
            self.given.likelihood if is_as_given else likelihood, likelihood, LIKELIHOODS
        )
        factors = BaseSelection(
            group=layout.names(BETWEEN) or None, within=layout.names(WITHIN) or None
        )
        return super().applied(trials) | plain(
            factors.given() | {"likelihood": name, "priors": priors}
        )

    def methods(self, applied: dict[str, Any]) -> list[str]:
        known = self.parameters(self.settings.likelihood)
        priors = {
            name: known[name].prior if name in known else structural_prior(name, numbers)
            for name, numbers in applied["priors"].items()
        }
        return [
            methods.of_model(self.model_sentences(applied), applied, priors),
            methods.of_sampler(applied),
        ]

    def model_sentences(self, applied: dict[str, Any]) -> list[str]:
        """What was fitted, in the paradigm's own words."""
        names = applied.get("models") or [applied["model"]]
        return [
            f"Scores were analysed with simkit {__version__}, using the model "
            f"{' and '.join(names)}.",
            f"The likelihood was {applied['likelihood']}.",
        ]

    def reached(self, status: pd.DataFrame) -> list[str]:
        return methods.of_convergence(status.dropna(subset="max_rhat"))

    def verdict_method(self, applied: dict[str, Any]) -> str:
        """How it was decided whether anyone learns, in the paradigm's own words."""
        assert self.task.referee
        return methods.of_verdict(*(one.name for one in self.task.referee))

    def describe_verdict(self, page: Page, tree: xr.DataTree) -> None:
        if "learning" in tree.children:
            report.learning(page, tree, self.verdict_method(settings_of(tree)))

    def about(self, each: Mapping[Any, xr.DataTree], *, in_batch: bool) -> dict[str, Any]:
        found = {str(k): wording.learning(x) for k, x in each.items() if "learning" in x.children}
        return {"learning": found.get("", found)} if found else {}

    def methods_of(self, trees: Sequence[xr.DataTree]) -> list[str]:
        paragraphs = [text for tree in trees for text in self.methods(settings_of(tree))]
        paragraphs += [self.verdict_method(settings_of(x)) for x in trees if wording.learning(x)]
        return [*dict.fromkeys(paragraphs), *self.reached(pd.concat(map(wording.fits, trees)))]

    def is_reliable(self, tree: xr.DataTree) -> bool:
        return wording.converged(tree)

    def unlike(self, simulator: Simulator) -> list[str]:
        assert isinstance(simulator, PopulationSimulator)
        world = simulator.world
        example = self.observed(simulator.example)
        fitted = likelihood_for(example, self.settings)
        true = world.likelihood.for_lists(lists_of(example).longest)
        difference = fitted.unlike(true, world.population(seed=0, replication=1))
        found = [difference] if difference else []
        if world.layout.order and not self.settings.order:
            found.append("it does not allow for the order")
        return found


def observed_data(trials: xr.Dataset, more: Collection[str] = ()) -> xr.Dataset:
    """The trials as they are stored with a result: with predictors, any truth, and `more`."""
    predictors = [one.variable for one in predictors_of(trials)]
    about_people = [
        name
        for name in trials.data_vars
        if name in ("participant", "group", *more, *predictors) or str(name).startswith("true_")
    ]
    kept = trials[["correct", "items", *about_people]]
    kept = kept.drop_dims(["parameter", "true_group"], errors="ignore")
    kept.attrs = {
        name: trials.attrs[name]
        for name in ("notes", "excluded", "predictors", *more)
        if name in trials.attrs
    }
    return kept
