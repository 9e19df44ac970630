"""Each person's likelihood given the population, with their effects and class integrated out.

The likelihood is evaluated once, on fixed importance points, which are then reweighted for any
population. The points come from an equal mixture over posterior draws of the population (the
balance heuristic of Veach & Guibas 1995), so that even a draw with a tiny SD has points of its own.
"""

from functools import reduce
from typing import Any, NamedTuple

import jax
import numpy as np
from jax import Array

from simkit.compute import compiling
from simkit.compute.arithmetic import computed_once
from simkit.inference import chains
from simkit.inference.blocked.frames import PseudoLikelihood, gaussian_frame
from simkit.inference.blocked.tuning import matching_moments
from simkit.inference.evidence.densities import (
    Populations,
    populations_of,
    summed_over_draws,
    summed_over_points,
)
from simkit.inference.sampled_model import (
    Block,
    Named,
    Position,
    Problem,
    SampledModel,
    log_likelihood,
)

NODES = 5  # values of the shared parameter, between which the integrals are interpolated
LOOSE_WIDENING = 2.5  # of the loose guess's variance, to reach modes that the chains seldom saw
GUESS_SHARES = (0.6, 0.3, 0.1)  # of the points: a close guess, a loose one, the bare population


class Points(NamedTuple):
    values: np.ndarray  # (person, effect, round, point)
    weight: np.ndarray  # (person, round, node, point): likelihood over proposal density
    log_scale: np.ndarray  # (person, 1, node, 1), which was taken out of the weights


class Integrals(NamedTuple):
    log_likelihood: np.ndarray  # (draw, person)
    relative: np.ndarray  # (round, draw, person): each round's own estimate over that of all


class Integrator:
    def __init__(
        self,
        model: SampledModel,
        problem: Problem,
        kept: Position,
        sources: Position,
        rounds: int,
        rng: np.random.Generator,
    ) -> None:
        """Guesses are fitted to `kept`. Each round has one point for each draw in `sources`."""
        if len(model.shared) > 1:
            raise NotImplementedError("integrals interpolate over one shared parameter at most")
        self._model = model
        self._problem = problem
        self._rounds = rounds
        self._nodes = np.full(1, 0.5)
        if model.shared:
            drawn = chains.population(model, kept)[model.shared[0]]
            low = drawn.min()
            high = drawn.max()
            margin = drawn.std()
            self.shared_range = max(low - margin, 0), min(high + margin, 1)
            chebyshev = (1 + np.polynomial.chebyshev.chebpts1(NODES)) / 2
            self._nodes = self.shared_range[0] + np.ptp(self.shared_range) * chebyshev
        logits = np.log(self._nodes / (1 - self._nodes)).astype(problem.groups.dtype)
        self._points = {}
        for member in (True, False) if model.share else (True,):
            self._points[member] = self._draw(kept, sources, member, logits, rng)

    def at(self, draws: Position) -> Integrals:
        model, problem = self._model, self._problem
        population = chains.population(model, draws)
        by_class = []
        for member, points in self._points.items():
            populations = populations_of(_block(model, member), problem, draws)
            sums = summed_over_points(populations, points.values, points.weight)
            average = np.maximum(sums / points.values.shape[-1], np.finfo(sums.dtype).tiny)
            estimate = np.log(average) + points.log_scale
            if model.share:
                logit = draws.share_logit @ problem.design(model.share)
                estimate = estimate - np.logaddexp(0, -logit if member else logit).T[:, None, None]
            by_class.append(estimate)
        # (person, node, round, draw)
        by_round = np.logaddexp.reduce(by_class).astype(float)[problem.present].swapaxes(1, 2)
        top = by_round.max(2, keepdims=True)
        scaled = np.exp(by_round - top)
        mean = scaled.mean(2, keepdims=True)
        at_nodes = (np.log(mean) + top)[:, :, 0]
        basis = np.ones((len(draws.share_logit), 1))
        if model.shared:
            offsets = (population[model.shared[0]][:, 0], self._nodes)
            powers = [
                np.vander((x - self._nodes.mean()) / self._nodes.std(), NODES) for x in offsets
            ]
            basis = powers[0] @ np.linalg.inv(powers[1])
        relative = (scaled / mean)[:, len(self._nodes) // 2]
        return Integrals(np.einsum("pnd,dn->dp", at_nodes, basis), relative.transpose(1, 2, 0))

    def _draw(
        self, kept: Position, sources: Position, member: bool, logits: Any, rng: np.random.Generator
    ) -> Points:
        model = self._model
        problem = self._problem
        block = _block(self._model, member)
        dtype = problem.groups.dtype
        people = problem.groups.shape[1]
        shape = (self._rounds, len(sources.share_logit), people)
        values, log_proposal = _proposed(
            populations_of(block, problem, sources),
            guesses(model, problem, kept, block, kept.member == member),
            rng.standard_normal((len(block), *shape), dtype),
            rng.random(shape, dtype),
        )
        in_a_row = values.reshape(len(block), -1, people)
        effects = dict.fromkeys(model.effects, in_a_row[0])  # any value, for those it lacks
        effects |= zip(block, in_a_row, strict=True)
        arguments = (problem, effects, np.full(people, member), logits)
        likelihoods = np.asarray(compiling.call(_log_likelihoods, model, *arguments))
        likelihoods = likelihoods.reshape(*shape[:2], len(logits), people).transpose(3, 0, 2, 1)
        with np.errstate(invalid="ignore"):
            log_weight = likelihoods - log_proposal[:, :, None]
            # Where the proposal's density underflows, so does every population's.
            log_weight[~np.isfinite(log_weight)] = -np.inf
            log_scale = log_weight.max((1, 3), keepdims=True)
            return Points(np.moveaxis(values, -1, 0), np.exp(log_weight - log_scale), log_scale)


def inner_error(relative: np.ndarray, weight: np.ndarray) -> float:
    """The error that the points put into a sum over people of log weighted averages over draws."""
    by_round = (relative * weight).sum(1)
    return float(np.sqrt(by_round.var(0, ddof=1).sum() / len(by_round)))


def _block(model: SampledModel, member: bool) -> Block:
    return tuple(name for name in model.effects if member or name not in model.member_effects)


def guesses(model: SampledModel, problem: Problem, kept: Position, block: Block, has: Any) -> Any:
    """At a block's effects: a close one, from the draws that `has` marks; a loose one; and none."""
    close = matching_moments(problem, kept, block, has)
    found = [close, *[jax.tree.map(np.zeros_like, close)] * 2]
    # A rarely visited class, or a far mode, is reached through the effects that everyone has.
    unsteady = (*model.member_effects, *(name for ridge in model.ridges for name in ridge.effects))
    if steady := tuple(name for name in block if name not in unsteady):
        part = matching_moments(
            problem, kept, steady, np.ones_like(kept.member), widening=LOOSE_WIDENING
        )
        embed = np.array([[float(a == b) for b in steady] for a in block])
        found[1] = PseudoLikelihood(
            np.einsum("ai,ijp,bj->abp", embed, part.precision, embed), embed @ part.pull
        )
    return jax.tree.map(lambda x: x.astype(problem.groups.dtype), found)


def _proposed(
    sources: Populations, guesses: list[PseudoLikelihood], normal: np.ndarray, choice: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Points as (effect, round, point, person), and their log density as (person, round, point).

    The frames are left to NumPy, which has finished long before XLA could have compiled them.
    """
    mean, sd = sources
    size = range(len(mean))
    frames = [gaussian_frame(mean, sd, guess) for guess in guesses]
    which = np.searchsorted(np.cumsum(GUESS_SHARES)[:-1], choice)
    values = np.choose(which, [np.stack(frame.values(list(normal))) for frame in frames])

    def log_guess(guess: PseudoLikelihood, x: Any) -> Any:
        slopes = (guess.pull[i] - sum(guess.precision[i, j] * x[j] for j in size) / 2 for i in size)
        return sum(x[i] * slope for i, slope in enumerate(slopes))

    log_normalisers = [
        log_guess(guess, mean) - frame.log_density(mean) - np.log(sd).sum(0)
        for guess, frame in zip(guesses, frames, strict=True)
    ]
    log_normaliser = np.transpose(log_normalisers)  # (person, source, guess)
    shift = log_normaliser.min(1, keepdims=True)
    weight = np.exp(shift - log_normaliser) / len(mean[0])
    mixed = summed_over_draws(sources, np.moveaxis(values, -1, 0), weight)
    log_guesses = np.transpose([log_guess(guess, values) for guess in guesses], (3, 1, 2, 0))
    with np.errstate(divide="ignore"):
        each = np.log(mixed) - shift[:, None] + log_guesses
    each += np.log(GUESS_SHARES, dtype=each.dtype)
    return values, reduce(np.logaddexp, np.moveaxis(each, -1, 0))


def _log_likelihoods(
    model: SampledModel, problem: Problem, points: Named, member: Array, node_logits: Array
) -> Array:
    """(point, node, person)."""

    def at(effects: Named, logit: Array) -> Array:
        position = Position(
            effects, member, {}, {}, logit, dict.fromkeys(model.shared, logit), {}, {}
        )
        return log_likelihood(model, position, problem)

    return jax.lax.map(lambda x: jax.vmap(at, (None, 0))(computed_once(x), node_logits), points)
