"""Set Hebb trials beside what their fit predicts."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
import xarray as xr
from scipy import stats

from simkit.compute.threads import side_by_side
from simkit.experiment.episodes import unit_of
from simkit.hebb.model import Model, by_list
from simkit.hebb.reading.dataset import counted_once, holders
from simkit.hierarchy.checks import people_from_prior
from simkit.hierarchy.estimation import Fit
from simkit.hierarchy.likelihoods.base import simulated_scores
from simkit.hierarchy.summaries import INTERVAL

NEAR_CEILING = 0.85  # on the fillers, above which a learner has little room to show it
DRAWS = 200
MAX_BINS = 21
SIDES = np.array(["filler", "repeated"], object)
STATISTICS = {
    "curve": ("cycle", "side"),
    "scores": ("score", "side"),
    "cell_curves": ("cell", "cycle", "side"),
}

Statistics = dict[str, np.ndarray]


def by_side(correct: np.ndarray, items: np.ndarray, over: int | tuple[()] = ()) -> np.ndarray:
    """Accuracy of the fillers and of the repeated list, on the last axis, pooled `over` an axis."""
    items = np.where(np.isnan(correct), 0, items)
    hits, total = (
        np.stack([np.nansum(x[..., :-1], -1), np.nan_to_num(x[..., -1])], -1).sum(over)
        for x in (correct, items)
    )
    return hits / np.where(total > 0, total, np.nan)


def predictive(fit: Fit, rng: np.random.Generator) -> xr.Dataset:
    """Each episode's fitted curve, and the data beside draws from the posterior and the prior."""
    model, cycles, episodes = fit.model, fit.trials.cycle.values, fit.episodes
    assert isinstance(model, Model)
    observed = fit.trials.correct.values
    seen = np.isfinite(observed)
    distinct = np.isfinite(counted_once(fit.trials).correct.values)
    holder = holders(episodes, len(cycles))
    items = np.where(seen, fit.trials["items"].values, 0).astype(int)
    bins = min(items.max() + 1, MAX_BINS)
    fitted = np.zeros((episodes.size, len(cycles), 2))
    cells = (
        [episodes.cell == cell for cell in range(len(fit.groups))] if len(fit.groups) > 1 else []
    )

    def statistics(correct: np.ndarray) -> Statistics:
        correct = np.where(seen, correct, np.nan)
        score = np.round(np.nan_to_num(correct) / np.maximum(items, 1) * (bins - 1)).astype(int)
        counts = [
            np.bincount(score[..., k][distinct[..., k]], minlength=bins) for k in (slice(-1), -1)
        ]
        return {
            "curve": by_side(correct, items, 0),
            "scores": (counts / np.sum(counts, 1)[:, None]).T,
            "cell_curves": np.array([by_side(correct[own], items[own], 0) for own in cells]),
        }

    def simulated(
        accuracy: np.ndarray, shared: dict[str, np.ndarray], rng: np.random.Generator
    ) -> Statistics:
        scores = simulated_scores(
            fit.likelihood, by_list(accuracy, items.shape[-1]), items, shared, rng
        )
        scores[..., :-1] = scores[holder, np.arange(len(cycles)), :-1]
        return statistics(scores)

    def from_posterior() -> Iterable[Statistics]:
        for draw in rng.choice(len(fit.member), DRAWS, replace=False):
            effects = {name: x[draw] for name, x in fit.effects.items()}
            accuracy = model.accuracy(effects, fit.member[draw], cycles, fit.scale)
            fitted[:] += accuracy / DRAWS
            shared = {name: x[draw] for name, x in fit.kept_population.items()}
            yield simulated(accuracy, shared, rng)

    # The two run side by side, so each needs a stream of its own.
    prior_rng = np.random.default_rng(rng.integers(2**63))

    def from_prior() -> Iterable[Statistics]:
        for people in people_from_prior(fit, DRAWS, prior_rng):
            accuracy = model.accuracy(people.effects, people.member, cycles, fit.scale)
            yield simulated(accuracy, people.shared, prior_rng)

    unit = unit_of(fit.trials)
    checks = xr.Dataset(
        coords={
            "cycle": cycles,
            "side": SIDES,
            "score": np.linspace(0, 1, bins),
            "quantile": [INTERVAL[0], 0.5, INTERVAL[1]],
            unit: fit.trials[unit].values,
        }
        | ({"cell": np.array(fit.groups, object)} if cells else {})
    )
    found = statistics(observed)
    posterior, prior = side_by_side(list, [from_posterior(), from_prior()])
    experiments = {"posterior": posterior, "prior": prior}
    for name, dims in (x for x in STATISTICS.items() if found[x[0]].size):
        checks[f"observed_{name}"] = (dims, found[name])
        for source, each in experiments.items():
            limits = np.quantile([one[name] for one in each], checks["quantile"].values, axis=0)
            checks[f"{source}_{name}"] = (("quantile", *dims), limits)
    checks["fitted"] = ((unit, "cycle", "side"), fitted)
    lead = first_cycle_lead(fit.trials, episodes.person)
    return checks.assign(
        {f"first_cycle_lead{end}": x for end, x in zip(("", "_lower", "_upper"), lead, strict=True)}
    )


def first_cycle_lead(trials: xr.Dataset, person: np.ndarray) -> tuple[float, float, float]:
    """The repeated list's advantage before it has been repeated, with a 95% t interval."""
    accuracy = by_side(trials.correct.values[:, 0], trials["items"].values[:, 0])
    lead = pd.Series(np.diff(accuracy)[:, 0], dtype=float).groupby(person).mean().dropna()
    if len(lead) < 2:
        return np.nan, np.nan, np.nan
    margin = stats.t.ppf(INTERVAL[1], len(lead) - 1) * lead.std(ddof=1) / np.sqrt(len(lead))
    return lead.mean(), lead.mean() - margin, lead.mean() + margin
