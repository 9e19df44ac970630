"""Bayes factors that a contrast of coefficients is not 0.

The posterior density at 0 is the average over draws of its conditional density, on the scale that
is sampled: logits, for the share.
"""

from functools import cached_property
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from scipy import stats
from scipy.special import betaln, expit, loggamma, logsumexp

from simkit.compute import compiling
from simkit.inference.classes import class_logit, share_priors, steepness
from simkit.inference.regression import conditional_means, residuals
from simkit.inference.sampled_model import Position, Problem, SampledModel

STRETCHES = 20  # of the chains, whose spread gives the Monte Carlo error
NEWTON_STEPS = 5
LONGEST_STEP = 2.0  # in logits
NODES = np.sinh(np.linspace(-2.8, 2.8, 13))  # in SDs; they thin out towards the long tails
FREQUENCIES = np.sinh(np.linspace(0, 9, 900)) / 100


class SavageDickey:
    def __init__(self, model: SampledModel, problem: Problem, kept: Position) -> None:
        self._model = model
        self._problem = problem
        self._kept = kept

    def __call__(self, name: str, weights: np.ndarray) -> tuple[float, float]:
        """For an effect or the share: the log Bayes factor, and its error."""
        if name == self._model.share:
            posterior = _share_density(name, self._problem, self._kept, weights)
            return log_bayes_factor(posterior - _share_prior_density(name, self._problem, weights))
        centre, covariance = (x[:, self._model.effects.index(name)] for x in self._conditional)
        posterior = stats.norm.logpdf(0, centre @ weights, np.sqrt(covariance @ weights @ weights))
        location, scale = self._problem.priors[f"{name}_mean"]
        prior = stats.norm.logpdf(0, (weights * location).sum(), np.linalg.norm(weights * scale))
        return log_bayes_factor(posterior - prior)

    @cached_property
    def _conditional(self) -> tuple[np.ndarray, np.ndarray]:
        """The centre and covariance of the means given all else, by draw and effect."""
        # The scores play no part, so sessions of any length share this code.
        bare = self._problem._replace(observations=None)
        found = compiling.call(_conditional_means, self._model, self._kept, bare)
        precision, slope, mean = (np.asarray(x, float) for x in found)
        covariance = np.linalg.inv(precision)
        return mean + (covariance @ slope[..., None])[..., 0], covariance


def log_bayes_factor(log_ratio: np.ndarray) -> tuple[float, float]:
    """Against a point, with its error, from each draw's density there over the prior's."""
    average = logsumexp(log_ratio) - np.log(len(log_ratio))
    stretches = [part.mean() for part in np.array_split(np.exp(log_ratio - average), STRETCHES)]
    return float(-average), float(stats.sem(stretches))


def _conditional_means(model: SampledModel, kept: Position, problem: Problem) -> Any:
    def at(position: Position) -> Any:
        found = conditional_means(model, position, problem, residuals(model, position, problem))
        return *found, jnp.stack([position.mean[name] for name in model.effects])

    return jax.lax.map(at, kept)


def _share_density(share: str, problem: Problem, kept: Position, weights: np.ndarray) -> np.ndarray:
    """For each draw, in logs: along the line on which the contrast alone changes, given classes."""
    direction = weights / (weights @ weights)
    moved = direction @ problem.design(share)
    used = (np.abs(moved) > 1e-9) & problem.present
    shapes, (location, precision) = share_priors(share, problem)
    # A Beta prior counts as so many members and non-members, so it joins the episodes.
    now = np.broadcast_to(class_logit(share, kept, problem, np), kept.member.shape)
    every = np.ones((len(now), 1))
    start = np.hstack([now[:, used], kept.share_logit])
    speed = np.hstack([every * steepness(share, kept) * moved[used], every * direction])
    members = np.hstack([kept.member[:, used], every * shapes[0]])
    count = np.r_[np.ones(used.sum()), shapes.sum(0)]
    pull, stiffness = (
        (location - kept.share_logit) @ (precision * direction),
        precision @ direction**2,
    )

    def log_density(distance: np.ndarray) -> np.ndarray:
        logit = start + speed * distance[:, None]
        softplus = np.maximum(logit, 0) + np.log(1 + np.exp(-np.abs(logit)))
        own = (members * logit).sum(1) - softplus @ count
        return own + pull * distance - stiffness * distance**2 / 2

    mode = np.zeros(len(start))
    for _ in range(NEWTON_STEPS):
        chance = expit(start + speed * mode[:, None])
        slope = (speed * (members - count * chance)).sum(1) + pull - stiffness * mode
        curvature = (speed**2 * chance * (1 - chance)) @ count + stiffness
        mode += np.clip(slope / curvature, -LONGEST_STEP, LONGEST_STEP)
    scale = curvature**-0.5
    widths = np.hypot(NODES, 1) * np.diff(np.arcsinh(NODES))[0]
    whole = logsumexp([log_density(mode + scale * node) for node in NODES], 0, widths[:, None])
    return log_density(-kept.share_logit @ weights) - whole - np.log(scale)


def _share_prior_density(share: str, problem: Problem, weights: np.ndarray) -> float:
    """In logs, from the characteristic functions of the independent coefficients."""
    shapes, (location, precision) = (np.asarray(x, float) for x in share_priors(share, problem))
    is_slope = precision > 0
    a, b = shapes + is_slope
    t = FREQUENCIES[:, None] * weights / np.abs(weights).max()
    of_logit = loggamma(a + 1j * t) + loggamma(b - 1j * t) - loggamma(a + b) - betaln(a, b)
    of_slope = 1j * t * location - t**2 / 2 / (precision + ~is_slope)
    product = np.exp(np.where(is_slope, of_slope, of_logit).sum(1)).real
    density = np.trapezoid(product, FREQUENCIES) / np.pi / np.abs(weights).max()
    return float(np.log(max(density, 1e-300)))
