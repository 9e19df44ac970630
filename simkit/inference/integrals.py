"""Each person's likelihood given the population, with their effects and class integrated out.

The likelihood is evaluated once, on fixed importance points, which are then reweighted for any
population. The points come from an equal mixture over posterior draws of the population (the
balance heuristic of Veach & Guibas 1995), so that even a draw with a tiny SD has points of its own.
"""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from simkit import compiling
from simkit.inference import chains
from simkit.inference.frames import PseudoLikelihood, posterior_frame
from simkit.inference.metropolis import choose
from simkit.inference.model import Block, Model, Position, Problem, log_likelihood
from simkit.inference.tuning import matching_moments

NODES = 5  # values of the shared parameter, between which the integrals are interpolated
GUESS_SHARES = (0.6, 0.3, 0.1)  # of the points: a close guess, a loose one, the bare population


class Points(NamedTuple):
    values: Array  # (person, effect, point)
    log_weight: Array  # (person, node, point): likelihood over proposal density


class Integrals(NamedTuple):
    log_likelihood: np.ndarray  # (draw, person)
    relative: np.ndarray  # (round, draw, person): each round's own estimate over that of all


class Integrator:
    def __init__(
        self,
        model: Model,
        problem: Problem,
        kept: Position,
        sources: Position,
        rounds: int,
        rng: np.random.Generator,
    ) -> None:
        """Guesses are fitted to `kept`. Each round has one point for each draw in `sources`."""
        if len(model.shared) > 1:
            raise NotImplementedError("integrals interpolate over one shared parameter at most")
        self._model, self._problem, self._rounds = model, problem, rounds
        self._nodes = np.full(1, 0.5)
        if model.shared:
            drawn = chains.population(model, kept)[model.shared[0]]
            low, high, margin = drawn.min(), drawn.max(), drawn.std()
            self.shared_range = max(low - margin, 0), min(high + margin, 1)
            chebyshev = (1 + np.polynomial.chebyshev.chebpts1(NODES)) / 2
            self._nodes = self.shared_range[0] + np.ptp(self.shared_range) * chebyshev
        logits = np.log(self._nodes / (1 - self._nodes)).astype(problem.groups.dtype)
        self._points = {}
        for member in (True, False) if model.share else (True,):
            guesses = _guesses(model, problem, kept, member)
            arguments = (problem, _bare(sources), guesses, logits, chains.new_key(rng))
            self._points[member] = compiling.call(_draw_points, (model, member, rounds), *arguments)

    def at(self, draws: Position) -> Integrals:
        model, problem = self._model, self._problem
        population = chains.population(model, draws)
        by_class = []
        for member, points in self._points.items():
            static = (_block(model, member), self._rounds)
            estimate = np.asarray(compiling.call(_reweight, static, problem, points, _bare(draws)))
            if model.share:
                logit = draws.share_logit @ problem.groups
                estimate = estimate - np.logaddexp(0, -logit if member else logit).T[:, None, None]
            by_class.append(estimate)
        # (person, node, round, draw)
        by_round = np.logaddexp.reduce(by_class).astype(float)[problem.present]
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


def inner_error(relative: np.ndarray, weight: np.ndarray) -> float:
    """The error that the points put into a sum over people of log weighted averages over draws."""
    by_round = (relative * weight).sum(1)
    return float(np.sqrt(by_round.var(0, ddof=1).sum() / len(by_round)))


def _bare(draws: Position) -> Any:
    return draws._replace(effects={}, member=np.zeros((len(draws.share_logit), 0), bool))


def _block(model: Model, member: bool) -> Block:
    return tuple(name for name in model.effects if member or name not in model.member_effects)


def _guesses(model: Model, problem: Problem, kept: Position, member: bool) -> Any:
    block, common = _block(model, member), _block(model, False)
    close = matching_moments(problem, kept, block, kept.member == member)
    # A rarely visited class, or a far mode, is reached through the effects that everyone has.
    steady = tuple(
        e for e in common if not model.ridge or e not in (model.ridge.effect, model.ridge.partner)
    )
    part = matching_moments(problem, kept, steady, np.ones_like(kept.member), widening=2.5)
    embed = np.array([[float(a == b) for b in steady] for a in block])
    loose = PseudoLikelihood(
        np.einsum("ai,ijp,bj->abp", embed, part.precision, embed), embed @ part.pull
    )
    guesses = [close, loose, jax.tree.map(np.zeros_like, close)]
    return jax.tree.map(lambda x: x.astype(problem.groups.dtype), guesses)


def _draw_points(
    static: tuple[Model, bool, int],
    problem: Problem,
    sources: Position,
    guesses: list[PseudoLikelihood],
    node_logits: Array,
    key: Array,
) -> Points:
    model, member, rounds = static
    block, people = _block(model, member), problem.groups.shape[1]
    normal_key, choice_key = jax.random.split(jax.random.wrap_key_data(key, impl="threefry2x32"))
    shape = (len(sources.share_logit), rounds, people)
    normal = jax.random.normal(normal_key, (len(block), *shape))
    choice = jax.random.uniform(choice_key, shape)

    def log_guess(guess: PseudoLikelihood, x: Any) -> Array:
        pairs = [(i, j) for i in range(len(block)) for j in range(len(block))]
        linear: Any = sum(guess.pull[i] * x[i] for i in range(len(block)))
        return linear - sum(guess.precision[i, j] * x[i] * x[j] for i, j in pairs) / 2

    def from_source(source: Position, normal: Array, choice: Array) -> tuple[Array, Array]:
        frames = [posterior_frame(block, guess, source, problem) for guess in guesses]
        values = frames[0].values(list(normal))
        for frame, threshold in zip(frames[1:], np.cumsum(GUESS_SHARES), strict=False):
            values = choose(choice > threshold, frame.values(list(normal)), values)
        peak = -sum(jnp.log(source.sd[name]) for name in block)
        log_normalisers = [
            peak + log_guess(guess, frame.origin) - frame.log_density(frame.origin)
            for guess, frame in zip(guesses, frames, strict=True)
        ]
        return jnp.stack(values), jnp.stack(log_normalisers)

    values, log_normaliser = jax.vmap(from_source, (0, 1, 0))(sources, normal, choice)
    values = values.transpose(1, 2, 0, 3).reshape(len(block), -1, people)  # rounds lie end to end

    def likelihood(point: Array) -> Array:
        effects = dict.fromkeys(model.effects, jnp.zeros(people)) | dict(
            zip(block, point, strict=True)
        )

        def at(logit: Array) -> Array:
            shared = dict.fromkeys(model.shared, logit)
            position = Position(effects, jnp.full(people, member), {}, {}, logit, shared)
            return log_likelihood(model, position, problem)

        return jax.vmap(at)(node_logits)

    log_likelihoods = jax.lax.map(likelihood, values.swapaxes(0, 1))
    mean, sd = _moments(block, problem, sources)

    def proposal(person: tuple[Array, ...]) -> Array:
        values, mean, log_normaliser, log_guesses = person
        shift = log_normaliser.min(1, keepdims=True)
        weight = jnp.exp(shift - log_normaliser) / len(sd)
        mixed = jax.lax.map(lambda x: _density(x, mean, sd) @ weight.T, _by_round(values, rounds))
        mixed = mixed.reshape(-1, len(guesses)).T
        each = jnp.log(mixed * jnp.array(GUESS_SHARES)[:, None]) - shift + log_guesses
        return jax.nn.logsumexp(each, 0)

    log_guesses = jnp.stack([log_guess(guess, values) for guess in guesses]).transpose(2, 0, 1)
    values = values.transpose(2, 0, 1)
    log_proposal = jax.lax.map(proposal, (values, mean, log_normaliser.T, log_guesses))
    log_weight = log_likelihoods.T - log_proposal[:, None]
    # Where the proposal's density underflows, so does every population's.
    return Points(values, jnp.where(jnp.isfinite(log_weight), log_weight, -jnp.inf))


def _reweight(
    static: tuple[Block, int], problem: Problem, points: Points, draws: Position
) -> Array:
    block, rounds = static
    mean, sd = _moments(block, problem, draws)

    def person(inputs: tuple[Array, Array, Array]) -> Array:
        values, log_weight, mean = inputs
        values = _by_round(values, rounds)
        shift = log_weight.max(1, keepdims=True)
        weight = _by_round(jnp.exp(log_weight - shift), rounds)
        sums = jax.lax.map(lambda x: x[1] @ _density(x[0], mean, sd), (values, weight))
        floor = jnp.finfo(sums.dtype).tiny
        return (
            jnp.log(jnp.maximum(sums / values.shape[-1], floor)).swapaxes(0, 1) + shift[..., None]
        )

    return jax.lax.map(person, (*points, mean))


def _by_round(values: Array, rounds: int) -> Array:
    """(..., point) -> (round, ..., point): pieces small enough to stay in the processor's cache."""
    return values.reshape(len(values), rounds, -1).swapaxes(0, 1)


def _moments(block: Block, problem: Problem, draws: Position) -> tuple[Array, Array]:
    """Means as (person, draw, effect) and SDs as (draw, effect)."""
    mean = jnp.stack([draws.mean[name] @ problem.groups for name in block])
    return mean.T, jnp.stack([draws.sd[name] for name in block], -1)


def _density(values: Array, mean: Array, sd: Array) -> Array:
    """The population density, without the factor of 2 pi, as (point, draw)."""
    # With draws on the last axis, and their terms computed apart, XLA runs this ten times faster.
    scale = (0.5**0.5 / sd).T
    scale, offset, total = jax.lax.optimization_barrier(
        (scale, mean.T * scale, -jnp.log(sd).sum(-1))
    )
    for i, value in enumerate(values):
        total = total - (value[:, None] * scale[i] - offset[i]) ** 2
    return jnp.exp(total)
