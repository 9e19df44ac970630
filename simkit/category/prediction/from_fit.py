"""Predictions from a fit: simulated people, weighted by how well they explain the trials so far."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
import xarray as xr
from scipy.special import softmax

from simkit.category.fitting.task import FLOOR, CategoryTask
from simkit.category.model_settings import FitSettings
from simkit.category.models.base import Model, Scale
from simkit.category.models.guessing import preferences
from simkit.category.performance import session_lengths
from simkit.category.prediction.replay import as_replayed
from simkit.experiment.episodes import Episodes, episodes_of
from simkit.experiment.layout import Layout
from simkit.hierarchy.estimation import Fit, structure_for
from simkit.hierarchy.parameters import Population
from simkit.hierarchy.people import Drawn, draw_people, noise_from
from simkit.hierarchy.structure import Structure

CANDIDATES = 20_000  # simulated people
FOR_REPLAY = 4_000
CUTS = 6  # at which the sample is replayed
VALUES_AT_ONCE = 4_000_000
PAIRS_AT_ONCE = 20_000_000  # of a person and a candidate


class Fitted(NamedTuple):
    """All of a fit that a prediction needs."""

    structure: Structure
    population: Population  # as (draw, cell or 1)
    episodes: Episodes
    scale: Scale
    threshold: float


def of_fit(fit: Fit, threshold: float) -> Fitted:
    return Fitted(fit.structure, fit.kept_population, fit.episodes, fit.scale, threshold)


def of_stored(stored: xr.DataTree, settings: FitSettings) -> Fitted:
    trials = stored["observed_data"].to_dataset()
    task = CategoryTask(settings.categories or 2)
    posterior = stored["posterior"].dataset
    count = posterior.sizes["chain"] * posterior.sizes["draw"]
    return Fitted(
        structure_for(task.find(settings.model), trials, settings),
        {str(name): posterior.variables[name].values.reshape(count, -1) for name in posterior},
        episodes_of(trials),
        task.scale(trials, settings),
        settings.label_threshold,
    )


def replayed(fit: Fit, people: pd.DataFrame, threshold: float) -> xr.Dataset:
    length = fit.trials.sizes["trial"]
    cuts = np.unique(np.arange(1, CUTS) * length // CUTS)
    p = predicted(of_fit(fit, threshold), fit.trials, fit.episodes, cuts, FOR_REPLAY)
    lengths = session_lengths(np.isfinite(fit.trials["target"].values))
    return as_replayed(p, cuts, people.assign(learner=people.p_learner > 0.5), lengths)


def episodes_in(layout: Layout, trials: xr.Dataset, own: Layout) -> Episodes:
    """Of trials whose `own` layout may lack some of the levels, with the cells of the whole one."""
    episodes = episodes_of(trials)
    return episodes._replace(cell=np.array(list(map(layout.cells.index, own.cells)))[episodes.cell])


def predicted(
    fitted: Fitted,
    trials: xr.Dataset,
    episodes: Episodes,
    cuts: Sequence[int] | np.ndarray,
    candidates: int = CANDIDATES,
) -> np.ndarray:
    """(episode, cut): the chance of having learned by the end of a full session."""
    # Order is a covariate too. A new person's are standardised as the sample's were.
    sample = fitted.episodes
    scores = {name: np.r_[x, episodes.scores[name]] for name, x in sample.scores.items()}
    both = sample._replace(person=np.r_[sample.person, 0 * episodes.person], scores=scores)
    columns = {k: x[sample.size :] for k, x in fitted.structure.columns(both).items()}
    kinds = pd.DataFrame({"": episodes.cell} | columns)
    target, response = trials["target"].values, trials["response"].values
    found = np.zeros((episodes.size, len(cuts)))
    for (cell, *values), rows in kinds.groupby(list(kinds)):
        own = dict(zip(columns, values, strict=True))
        people = _candidates(fitted, cell, own, candidates)
        found[rows.index] = _weighed(fitted, people, target[rows.index], response[rows.index], cuts)
    return found


def _candidates(fitted: Fitted, cell: int, columns: dict[str, float], count: int) -> Drawn:
    """Each has a posterior draw of the population, which stands in the place of a cell."""
    draws = len(next(iter(fitted.population.values())))
    each = np.arange(count)
    episodes = Episodes(each * draws // count, each, each, {})
    population = {k: x[:, min(cell, x.shape[1] - 1)] for k, x in fitted.population.items()}
    slopes = {name: np.array(x) for name, x in columns.items()}
    noise = noise_from(np.random.default_rng(0), episodes)
    return draw_people(fitted.structure, population, episodes, slopes, noise)


def _weighed(
    fitted: Fitted,
    people: Drawn,
    target: np.ndarray,
    response: np.ndarray,
    cuts: Sequence[int] | np.ndarray,
) -> np.ndarray:
    model, scale = fitted.structure.model, fitted.scale
    assert isinstance(model, Model)
    final = model.known(people.effects, people.member, np.array([float(scale.trials)]), scale)
    learns = scale.balanced(final[:, 0]) >= fitted.threshold
    step = max(PAIRS_AT_ONCE // len(learns), 1)
    found = np.zeros((len(target), len(cuts)))
    for some in (slice(start, start + step) for start in range(0, len(target), step)):
        total = np.zeros((len(target[some]), len(learns)), np.float32)
        for index, (start, end) in enumerate(zip([0, *cuts], cuts, strict=False)):
            seen = (x[some, start:end] for x in (target, response))
            total += _log_likelihoods(model, scale, people, start, *seen)
            found[some, index] = softmax(total, 1) @ learns
    return found.clip(0, 1)


def _log_likelihoods(
    model: Model, scale: Scale, people: Drawn, before: int, target: np.ndarray, response: np.ndarray
) -> np.ndarray:
    """(person, candidate), from trials that follow so many others.

    Each outcome that anyone had, on each trial, is worked out once for all who had it.
    """
    count = len(scale.frequencies)
    person, trial = np.nonzero(np.isfinite(target + response))
    outcome = 2 * (count * trial + response[person, trial]) + (target == response)[person, trial]
    outcomes, which = np.unique(outcome.astype(int), return_inverse=True)
    had = np.zeros((len(target), len(outcomes)), np.float32)
    had[person, which] = 1
    effects = {name: x.astype(np.float32) for name, x in people.effects.items()}
    single = scale._replace(frequencies=tuple(np.array(scale.frequencies, np.float32)))
    total = np.zeros((len(target), len(people.member)), np.float32)
    step = max(VALUES_AT_ONCE // len(people.member), 1)
    for some in (slice(start, start + step) for start in range(0, len(outcomes), step)):
        own = outcomes[some]
        number = (before + 1 + own // (2 * count)).astype(np.float32)
        known = model.known(effects, people.member, number, single)
        each = preferences({k: x[:, None] for k, x in effects.items()}, number, single)
        guessed = np.choose(own // 2 % count, each)
        chance = known * (own % 2).astype(np.float32) + (1 - known) * guessed
        total += had[:, some] @ np.log(np.maximum(chance, FLOOR)).T
    return total
