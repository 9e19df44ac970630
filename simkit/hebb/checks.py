"""Does the model fit, and how much of the answer comes from the priors?"""

from collections.abc import Iterable

import numpy as np
import pandas as pd
import xarray as xr
from scipy import stats
from scipy.special import softmax

from simkit.hebb.estimation import Fit
from simkit.hebb.population import labelled
from simkit.hebb.simulator import draw_people, draw_scores, noise_from
from simkit.hebb.summaries import INTERVAL
from simkit.inference import priors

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

    def from_posterior() -> Iterable[tuple[np.ndarray, np.ndarray]]:
        for draw in rng.choice(len(fit.member), DRAWS, replace=False):
            effects = {name: x[draw] for name, x in fit.effects.items()}
            accuracy = model.accuracy(effects, fit.member[draw], cycles, fit.scale)
            fitted[:] += accuracy / DRAWS
            correlation = fit.kept_population["item_correlation"][draw] if fit.sampled.shared else 0
            yield statistics(draw_scores(accuracy, items, correlation, rng))

    def from_prior() -> Iterable[tuple[np.ndarray, np.ndarray]]:
        drawn = {
            name: priors.distribution(name, fit.problem.priors[name]).rvs(
                (DRAWS, x.shape[-1]), random_state=rng
            )
            for name, x in fit.kept_population.items()
        }
        for draw in range(DRAWS):
            population = {name: x[draw] * np.ones(len(fit.groups)) for name, x in drawn.items()}
            people = draw_people(model, population, group, noise_from(rng, fit.people))
            correlation = population.get("item_correlation", np.zeros(1))[0]
            yield statistics(
                draw_scores(model.accuracy(*people, cycles, fit.scale), items, correlation, rng)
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
    for source, simulated in (("posterior", from_posterior()), ("prior", from_prior())):
        curves, histograms = (
            np.quantile(x, checks["quantile"].values, axis=0) for x in zip(*simulated, strict=True)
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


def prior_table(fit: Fit) -> pd.DataFrame:
    """How far each parameter moved from its prior, and how far other priors would move it.

    Those are all the priors raised to the power 1/2 and 2 (Kallioinen et al. 2024), by reweighting.
    """
    population = {k: x.reshape(-1, x.shape[-1]) for k, x in fit.posterior.population.items()}
    log_prior = priors.log_density(population, fit.problem.priors)
    wider, narrower = softmax(-log_prior / 2), softmax(log_prior)
    rows = {}
    for name, values in population.items():
        prior = priors.distribution(name, fit.problem.priors[name])
        for label, x in labelled({name: values}, fit.groups).items():
            rows[label] = {
                "prior": priors.describe(name, fit.problem.priors[name]),
                "shift": (x.mean() - prior.mean()) / prior.std(),
                "contraction": 1 - x.var() / prior.var(),
                "wider_priors": (wider @ x - x.mean()) / x.std(),
                "narrower_priors": (narrower @ x - x.mean()) / x.std(),
            }
    return pd.DataFrame.from_dict(rows, "index").rename_axis("parameter")
