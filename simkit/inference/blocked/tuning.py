"""Learn the blocked sampler's proposals from warm-up draws."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from simkit.compute.arithmetic import computed_once
from simkit.inference.blocked.frames import PseudoLikelihood
from simkit.inference.blocked.metropolis import Spread, Tuning, follow, with_effects
from simkit.inference.blocked.population_moves import coordinates
from simkit.inference.blocked.schedule import whole_sweep
from simkit.inference.blocked.share_move import share_coordinates
from simkit.inference.sampled_model import (
    Block,
    Named,
    Position,
    Problem,
    SampledModel,
    centre_of,
    episode_sd,
    log_likelihood,
    log_population,
)

TARGET_ACCEPTANCE = 0.35
PRIOR_DRAWS = 4  # the population counts for this many draws of a person who is seldom a member
NUDGE = 0.01  # for slopes, in units of the prior scale of an effect's SD
LEAST_SCATTER = 0.01  # of the population's variance, for a person with few draws
WIDENING = 1.3  # of the variance of jump proposals


def first_tuning(model: SampledModel, problem: Problem, starts: Position) -> Tuning:
    """Proposals for when nothing is known but the chains' starting points."""
    people = starts.member.shape[-1]
    pseudo = {
        block: PseudoLikelihood(
            np.zeros((len(block),) * 2 + (people,)), np.zeros((len(block), people))
        )
        for block in model.free_blocks
    }
    # People begin with independent proposals, which bring them straight to their own data.
    first = {"each episode": np.full(people, np.pi / 2), "one": np.array(0.5)}
    if problem.people:
        first["each person"] = np.full(problem.people.filled.shape[1], np.pi / 2)
    steps = {move.name: first[move.step] for move in whole_sweep(model).moves if move.step}
    return _tuning(model, problem, starts, pseudo, steps)


def adapt_steps(tuning: Tuning, acceptance: dict[str, Any]) -> Tuning:
    steps = {}
    for name, step in tuning.steps.items():
        rate = np.nan_to_num(acceptance[name], nan=TARGET_ACCEPTANCE).mean(0)
        steps[name] = np.clip(
            step * np.exp(2 * (rate - TARGET_ACCEPTANCE)), 0.02, np.pi / 2
        ).astype(step.dtype)
    return tuning._replace(steps=steps)


def retune(
    model: SampledModel, problem: Problem, tuning: Tuning, draws: Position, scores: Named
) -> Tuning:
    """Refit the proposals to `draws`, whose first axis runs over draws of all chains."""
    pseudo = {
        block: _pseudo_likelihood(model, problem, draws, scores, block)
        for block in model.free_blocks
    }
    return _tuning(model, problem, draws, pseudo, tuning.steps)


def scores(model: SampledModel, problem: Problem, draws: Position) -> Named:
    """The slope of each person's log-likelihood in each free effect, as the anchor follows.

    By central differences, which compile and run several times faster than the gradient.
    """
    names = model.free_effects
    if not names:
        return {}
    size = NUDGE * jnp.stack([problem.priors[f"{name}_sd"][0] for name in names])

    def at(position: Position) -> Named:
        def nudged(shift: Array) -> Array:
            values = [position.effects[name] + shift[i] for i, name in enumerate(names)]
            moved = with_effects(position, names, values)
            extra = jnp.zeros(())
            if model.anchor:
                moved, extra = follow(model, problem, position, moved, None)
                extra += log_population([model.anchor.effect], moved, problem)
            return log_likelihood(model, moved, problem) + extra

        up, down = jnp.split(jax.vmap(nudged)(jnp.vstack([jnp.diag(size), -jnp.diag(size)])), 2)
        slopes = dict(zip(names, (up - down) / (2 * size[:, None]), strict=True))
        for name in model.session_effects:
            assert problem.sessions
            slopes[name] = problem.sessions.each(problem.sessions.total(slopes[name]))
        return slopes

    return jax.lax.map(lambda position: at(computed_once(position)), draws)


def _tuning(
    model: SampledModel,
    problem: Problem,
    draws: Position,
    pseudo: dict[Block, Any],
    steps: dict[str, Any],
) -> Tuning:
    moved_together = (*model.population_blocks, *((ridge.effect,) for ridge in model.ridges))
    spreads = {block: _spread(coordinates(block, draws, np)) for block in moved_together}
    if model.share and problem.designs:
        spreads[(model.share,)] = _spread(share_coordinates(model.share, draws, np))
    tuning = Tuning(
        ranges={ridge.effect: _range(ridge.effect, problem, draws) for ridge in model.ridges},
        pseudo=pseudo,
        wide={
            block: matching_moments(problem, draws, block, _has(model, draws, block))
            for block in model.free_blocks
        },
        spreads=spreads,
        share_scale=draws.share_logit.std(0) + 0.01,
        steps=steps,
    )
    return jax.tree.map(lambda x: np.asarray(x, draws.share_logit.dtype), tuning)


def _range(name: str, problem: Problem, draws: Position) -> np.ndarray:
    mean = draws.mean[name]
    if problem.designs:
        mean = mean @ problem.designs[name][:, problem.present]
    return np.array([mean.mean(), mean.std()])


def _has(model: SampledModel, draws: Position, block: Block) -> Any:
    return draws.member | (block[0] not in model.member_effects)


def _by_person(problem: Problem, draws: Position, block: Block, has: Any) -> tuple[Any, ...]:
    """Values, population means and variances as (person, draw, effect), and who had the block."""
    values = np.stack([draws.effects[name] for name in block]).T.astype(float)
    mean = np.stack([centre_of(name, draws, problem) for name in block]).T.astype(float)
    mean = np.broadcast_to(mean, values.shape)
    variance = np.stack([episode_sd(name, draws) for name in block]).T.astype(float) ** 2
    return values, mean, variance, has.T[..., None].astype(float)


def _pseudo_likelihood(
    model: SampledModel, problem: Problem, draws: Position, scores: Named, block: Block
) -> PseudoLikelihood:
    """The Gaussian with each person's average slope and curvature.

    The curvature is the regression of their slopes on their values. That is exact for a Gaussian
    likelihood, needs no second derivative, and counts the kinks that one would miss.
    """
    values, _, variance, weight = _by_person(problem, draws, block, _has(model, draws, block))
    slope = np.nan_to_num(np.stack([scores[name] for name in block]).T.astype(float))
    if model.anchor:  # where its SD is tiny, float32 turns the slope through it into noise too
        anchored = draws.sd[model.anchor.effect][:, None].astype(float) ** 2
        weight *= np.minimum(1, anchored / np.median(anchored))
    weight /= weight.sum(1, keepdims=True) + 1e-9
    average, centre = ((weight * x).sum(1, keepdims=True) for x in (slope, values))
    scatter = (weight * (values - centre)).mT @ (values - centre)
    falling = (weight * (average - slope)).mT @ (values - centre)
    # The symmetric solution of curvature @ scatter = falling, found along the scatter's own axes.
    spread, axes = np.linalg.eigh(scatter + np.diag(LEAST_SCATTER * variance.mean(0)))
    along = axes.mT @ (falling + falling.mT) @ axes / (spread[:, :, None] + spread[:, None])
    eigenvalues, vectors = np.linalg.eigh(axes @ along @ axes.mT)
    precision = (vectors * np.maximum(eigenvalues, 0)[:, None]) @ vectors.mT
    return PseudoLikelihood(precision.T, (average + centre @ precision)[:, 0].T)


def matching_moments(
    problem: Problem, draws: Position, block: Block, has: Any, widening: float = WIDENING
) -> PseudoLikelihood:
    """The Gaussian which, times the population, gives each person's mean and (widened) covariance.

    `has` says which draws count, as (draw, person).
    """
    values, mean, variance, weight = _by_person(problem, draws, block, has)
    if set(block) & set(draws.trait):
        values, mean = _at_one_centre(values, mean, weight)
    location = mean.mean(1, keepdims=True)
    scale = np.sqrt(variance.mean(0) + mean.var(1, keepdims=True))
    z = (values - location) / scale
    count = weight.sum(1, keepdims=True)
    # A person with many draws keeps their own spread, however narrow.
    prior = PRIOR_DRAWS / (1 + count / PRIOR_DRAWS)
    centre = (weight * z).sum(1, keepdims=True) / (count + prior)
    scatter = (weight * (z - centre)).mT @ (z - centre) + prior * np.eye(len(block))
    eigenvalues, vectors = np.linalg.eigh(widening * scatter / (count + prior))
    precision = (vectors * np.maximum(1 / eigenvalues - 1, 0)[:, None]) @ vectors.mT
    pull = (centre + (centre + location / scale) @ precision) / scale
    return PseudoLikelihood((precision / scale / scale.mT).T, pull[:, 0].T)


def _at_one_centre(values: Any, mean: Any, weight: Any) -> tuple[Any, Any]:
    """The values, had the centre stood still. It follows them, so it is no independent prior."""
    weight = weight + 1e-9
    location, average = (
        (weight * x).sum(1, keepdims=True) / weight.sum(1, keepdims=True) for x in (mean, values)
    )
    moved = mean - location
    together, alone = (
        (weight * moved * x).sum(1, keepdims=True) for x in (values - average, moved)
    )
    # Until there are draws to tell, the values are taken to follow the centre fully.
    prior = PRIOR_DRAWS * mean.var(1, keepdims=True) + 1e-18
    return values - ((together + prior) / (alone + prior)).clip(0, 1) * moved, location


def _spread(vectors: Any) -> Spread:
    covariance = np.atleast_2d(np.cov(vectors.T))
    shrinkage = 5 / (5 + len(vectors))
    covariance = (1 - shrinkage) * covariance + np.diag(shrinkage * np.diag(covariance) + 1e-8)
    root = np.linalg.cholesky(covariance)
    return Spread(vectors.mean(0), root, np.linalg.inv(root))
