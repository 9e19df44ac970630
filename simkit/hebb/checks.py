"""Set Hebb trials beside what their fit predicts."""

from collections.abc import Iterable

import numpy as np
import xarray as xr
from scipy import stats

from simkit.hebb.model import Model, by_list
from simkit.hierarchy.estimation import Fit
from simkit.hierarchy.likelihoods.base import simulated_scores
from simkit.hierarchy.simulator import draw_people, noise_from
from simkit.hierarchy.summaries import INTERVAL

NEAR_CEILING = 0.85  # on the fillers, above which a learner has little room to show it
DRAWS = 200
MAX_BINS = 21
SIDES = np.array(["filler", "repeated"], object)


def by_side(correct: np.ndarray, items: np.ndarray, over: int | tuple[()] = ()) -> np.ndarray:
    """Accuracy of the fillers and of the repeated list, on the last axis, pooled `over` an axis."""
    items = np.where(np.isnan(correct), 0, items)
    hits, total = (
        np.stack([np.nansum(x[..., :-1], -1), np.nan_to_num(x[..., -1])], -1).sum(over)
        for x in (correct, items)
    )
    return hits / np.where(total > 0, total, np.nan)


def predictive(fit: Fit, rng: np.random.Generator) -> xr.Dataset:
    """Each person's fitted curve, and the data beside draws from the posterior and the prior."""
    model, cycles, observed = fit.model, fit.trials.cycle.values, fit.trials.correct.values
    assert isinstance(model, Model)
    seen = np.isfinite(observed)
    items = np.where(seen, fit.trials["items"].values, 0).astype(int)
    bins = min(items.max() + 1, MAX_BINS)
    group = np.asarray(fit.problem.groups).argmax(0)[: fit.people]
    fitted = np.zeros((fit.people, len(cycles), 2))

    def statistics(correct: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        score = np.round(np.nan_to_num(correct) / np.maximum(items, 1) * (bins - 1)).astype(int)
        counts = [np.bincount(score[..., k][seen[..., k]], minlength=bins) for k in (slice(-1), -1)]
        return by_side(np.where(seen, correct, np.nan), items, 0), (
            counts / np.sum(counts, 1)[:, None]
        ).T

    def simulated(
        accuracy: np.ndarray, shared: dict[str, np.ndarray]
    ) -> tuple[np.ndarray, np.ndarray]:
        each_list = by_list(accuracy, items.shape[-1])
        return statistics(simulated_scores(fit.likelihood, each_list, items, shared, rng))

    def from_posterior() -> Iterable[tuple[np.ndarray, np.ndarray]]:
        for draw in rng.choice(len(fit.member), DRAWS, replace=False):
            effects = {name: x[draw] for name, x in fit.effects.items()}
            accuracy = model.accuracy(effects, fit.member[draw], cycles, fit.scale)
            fitted[:] += accuracy / DRAWS
            yield simulated(accuracy, {name: x[draw] for name, x in fit.kept_population.items()})

    def from_prior() -> Iterable[tuple[np.ndarray, np.ndarray]]:
        drawn = {
            name: fit.parameters[name].prior.distribution.rvs(
                (DRAWS, x.shape[-1]), random_state=rng
            )
            for name, x in fit.kept_population.items()
        }
        for draw in range(DRAWS):
            population = {name: x[draw] * np.ones(len(fit.groups)) for name, x in drawn.items()}
            people = draw_people(model, population, group, noise_from(rng, fit.people))
            yield simulated(
                model.accuracy(people.effects, people.member, cycles, fit.scale), people.shared
            )

    curve, histogram = statistics(observed)
    checks = xr.Dataset(
        {
            "observed_curve": (("cycle", "side"), curve),
            "observed_scores": (("score", "side"), histogram),
        },
        {
            "cycle": cycles,
            "side": SIDES,
            "score": np.linspace(0, 1, bins),
            "quantile": [INTERVAL[0], 0.5, INTERVAL[1]],
        },
    )
    for source, experiments in (("posterior", from_posterior()), ("prior", from_prior())):
        curves, histograms = (
            np.quantile(x, checks["quantile"].values, axis=0)
            for x in zip(*experiments, strict=True)
        )
        checks[f"{source}_curve"] = (("quantile", "cycle", "side"), curves)
        checks[f"{source}_scores"] = (("quantile", "score", "side"), histograms)
    checks["fitted"] = (("participant", "cycle", "side"), fitted)
    lead = first_cycle_lead(fit.trials)
    return checks.assign(
        {f"first_cycle_lead{end}": x for end, x in zip(("", "_lower", "_upper"), lead, strict=True)}
    ).assign_coords(participant=fit.trials.participant.values)


def first_cycle_lead(trials: xr.Dataset) -> tuple[float, float, float]:
    """The repeated list's advantage before it has been repeated, with a 95% t interval."""
    accuracy = by_side(trials.correct.values[:, 0], trials["items"].values[:, 0])
    lead = np.diff(accuracy)[np.isfinite(accuracy).all(-1), 0].astype(float)
    if len(lead) < 2:
        return np.nan, np.nan, np.nan
    margin = stats.t.ppf(INTERVAL[1], len(lead) - 1) * lead.std(ddof=1) / np.sqrt(len(lead))
    return lead.mean(), lead.mean() - margin, lead.mean() + margin
