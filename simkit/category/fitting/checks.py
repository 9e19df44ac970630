"""Set category trials beside what their fit predicts."""

from collections.abc import Iterator

import numpy as np
import xarray as xr

from simkit.category.models.base import Model, Scale
from simkit.category.models.guessing import preferences
from simkit.category.performance import in_blocks, mean_of
from simkit.experiment.episodes import unit_of
from simkit.hierarchy.checks import people_from_prior
from simkit.hierarchy.estimation import Fit
from simkit.hierarchy.summaries import INTERVAL
from simkit.inference.sampled_model import Named

DRAWS = 200
BLOCK = 10  # trials
QUANTILES = [INTERVAL[0], 0.5, INTERVAL[1]]


def chance_of_right(
    model: Model, effects: Named, member: np.ndarray, target: np.ndarray, scale: Scale
) -> np.ndarray:
    """(episode, trial), given each trial's right answer."""
    trial = np.arange(1.0, target.shape[1] + 1)
    known = model.known(effects, member, trial, scale)
    each = enumerate(preferences({k: x[:, None] for k, x in effects.items()}, trial, scale))
    return known + (1 - known) * sum((target == code) * chance for code, chance in each)


def predictive(fit: Fit, rng: np.random.Generator) -> xr.Dataset:
    """Each episode's fitted curve, and the data beside draws from the posterior and the prior."""
    model = fit.model
    trial = fit.trials["trial"].values.astype(float)
    assert isinstance(model, Model)
    target, observed = fit.trials["target"].values, fit.trials["correct"].values
    seen = np.isfinite(observed)
    counted = in_blocks(1 * seen, BLOCK)
    is_full = counted == BLOCK if (counted == BLOCK).any() else counted > 0
    fitted = np.zeros(observed.shape)

    def statistics(right: np.ndarray) -> dict[str, np.ndarray]:
        scores = in_blocks(1 * (right & seen), BLOCK) / np.where(counted, counted, np.nan)
        counts = np.bincount(np.round(BLOCK * scores[is_full]).astype(int), minlength=BLOCK + 1)
        return {"curve": mean_of(scores), "scores": counts / counts.sum()}

    def simulated(effects: Named, member: np.ndarray) -> dict[str, np.ndarray]:
        chance = chance_of_right(model, effects, member, target, fit.scale)
        return statistics(rng.uniform(size=chance.shape) < chance)

    def from_posterior() -> Iterator[dict[str, np.ndarray]]:
        for draw in rng.choice(len(fit.member), DRAWS, replace=False):
            effects = {name: x[draw] for name, x in fit.effects.items()}
            fitted[:] += model.known(effects, fit.member[draw], trial, fit.scale) / DRAWS
            yield simulated(effects, fit.member[draw])

    experiments = {
        "posterior": list(from_posterior()),
        "prior": [simulated(x.effects, x.member) for x in people_from_prior(fit, DRAWS, rng)],
    }
    unit = unit_of(fit.trials)
    checks = xr.Dataset(
        {"fitted": ((unit, "trial"), fit.scale.balanced(fitted).astype(np.float32))},
        {
            unit: fit.trials[unit].values,
            "trial": fit.trials["trial"].values,
            "block": in_blocks(trial[None], BLOCK)[0] / in_blocks(1 + 0 * trial[None], BLOCK)[0],
            "score": np.linspace(0, 1, BLOCK + 1),
            "quantile": QUANTILES,
        },
    )
    for name, dim in {"curve": "block", "scores": "score"}.items():
        checks[f"observed_{name}"] = (dim, statistics(observed == 1)[name])
        for source, each in experiments.items():
            limits = np.quantile([one[name] for one in each], QUANTILES, axis=0)
            checks[f"{source}_{name}"] = (("quantile", dim), limits)
    return checks
