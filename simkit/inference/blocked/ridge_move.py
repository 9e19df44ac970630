"""Update one effect's population with everyone's value of it summed over a lattice.

Where the data bound an effect on one side only, no Gaussian guess fits, and neither holding people
still nor carrying them lets its population move far. Here each person's likelihood is evaluated at
a few points along their ridge, and the population is drawn given that ensemble (Neal 2011).
"""

from functools import reduce

import jax
import jax.numpy as jnp
from jax import Array

from simkit.compute.arithmetic import computed_once
from simkit.inference.blocked.metropolis import (
    Context,
    State,
    choose,
    ensemble,
    evaluate,
    heavy_tailed,
    log_heavy_tailed,
    pick,
    with_effects,
)
from simkit.inference.blocked.population_moves import at_coordinates, coordinates
from simkit.inference.sampled_model import Named, Position, Ridge, applies, log_population

POINTS = 8  # on each person's lattice
POPULATIONS = 10  # candidates, the current one among them
WIDTH = 0.85  # of the lattice's logistic distribution, in SDs of the effect


def slide(context: Context, state: State, ridge: Ridge) -> tuple[State, Array]:
    model, problem, noise, old = context.model, context.problem, context.noise, state.position
    name = ridge.effect
    (effects, terms), log_weight = _lattice(context, state, ridge)
    values = [old.effects[name], *effects[name]]

    def weights(position: Position) -> list[Array]:
        """A list, because XLA adds a few arrays much faster than it reduces a short axis."""
        points = [with_effects(position, (name,), [value]) for value in values]
        return [
            jnp.exp(log_weight[i] + log_population([name], p, problem))
            for i, p in enumerate(points)
        ]

    def density(vector: Array) -> Array:
        position, prior = at_coordinates((name,), old, problem, vector)
        summed = jnp.where(applies(model, name, old, problem), jnp.log(sum(weights(position))), 0)
        return problem.total(summed).sum() + prior

    spread = context.tuning.spreads[(name,)]
    current = coordinates((name,), old)
    if problem.designs:
        vectors, proposed = ensemble(spread, current, noise, POPULATIONS)
    else:  # with so few coordinates, independent candidates do better
        fresh = spread.vector(heavy_tailed(noise.normal(POPULATIONS - 1, len(current))))
        vectors = jnp.concatenate([current[None], fresh])
        proposed = log_heavy_tailed(jax.vmap(spread.place)(vectors)).sum(-1)
    chosen = pick(noise, jax.vmap(density)(vectors) - proposed)
    new, _ = at_coordinates((name,), old, problem, vectors[chosen])

    weight = weights(new)
    remaining = noise.uniform(len(old.member)) * sum(weight)
    kept = (old.effects, state.terms)
    for point in range(POINTS - 1):
        remaining -= weight[point]
        other = jax.tree.map(lambda x, point=point: x[point], (effects, terms))
        kept = choose((remaining > 0) & (weight[point + 1] > 0), other, kept)
    return State(new._replace(effects=kept[0]), kept[1]), chosen > 0


def _lattice(
    context: Context, state: State, ridge: Ridge
) -> tuple[tuple[Named, tuple[Array, ...]], list[Array]]:
    """The other points of each person's lattice, and the log weights of all, the current first.

    The points are equal steps round a circle of logistic quantiles, so each of them would have
    given the same lattice. The weights leave out the effect's own population.
    """
    problem, old, name = context.problem, state.position, ridge.effect
    centre = context.tuning.ranges[name][0]
    scale = WIDTH * context.tuning.ranges[name][1]
    held = ridge.held(old.effects, problem.observations) if ridge.held else None

    def correction(position: Position) -> Array:
        jacobian = quantile_jacobian((position.effects[name] - centre) / scale)
        jacobian += partner_jacobian(ridge, position.effects, problem.observations)
        return jacobian - log_population([name], position, problem)

    def at(quantile: Array) -> tuple[tuple[Named, tuple[Array, ...]], Array]:
        value = centre + scale * jnp.log(quantile / (1 - quantile))
        values = [value]
        if ridge.partner_at and held is not None:
            values.append(ridge.partner_at(held, old.effects | {name: value}, problem.observations))
        position = with_effects(old, ridge.effects, values)
        new, log_ratio = evaluate(context, state, position, ridge.effects)
        log_ratio += correction(position) - correction(old)
        log_ratio = jnp.where(jnp.isfinite(log_ratio), log_ratio, -jnp.inf)
        return (new.position.effects, new.terms), log_ratio

    start = jax.nn.sigmoid((old.effects[name] - centre) / scale)
    others, log_weight = jax.vmap(at)((start + jnp.arange(1, POINTS)[:, None] / POINTS) % 1)
    log_weight = computed_once(log_weight)
    top = computed_once(reduce(jnp.maximum, log_weight, jnp.zeros(())))
    return others, [-top, *(log_weight - top)]


def quantile_jacobian(z: Array) -> Array:
    """log |d z / d logistic(z)|."""
    return jnp.log(2 + 2 * jnp.cosh(z))


def partner_jacobian(ridge: Ridge, effects: Named, observations: object) -> Array:
    """log |d partner / d held|."""
    name, held = ridge.partner, ridge.held
    if not (name and held):
        return jnp.zeros(())
    _, slope = jax.jvp(
        lambda x: held(effects | {name: x}, observations),
        (effects[name],),
        (jnp.ones_like(effects[name]),),
    )
    return -jnp.log(jnp.abs(slope))
