"""Update the population given the episodes' effects."""

import jax
import jax.numpy as jnp
from jax import Array
from jax.scipy.linalg import solve_triangular

from simkit.compute.arithmetic import computed_once
from simkit.inference.blocked.metropolis import Context, State, accept, autoregress
from simkit.inference.blocked.population_moves import resolvable
from simkit.inference.regression import Residuals, conditional_means, consistencies, residuals
from simkit.inference.sampled_model import Position, applies, log_consistency_prior

CONSISTENCY_STEP = 7.0  # in logits, times the root of the number of episodes
# A mean lands on the far side of its conditional centre, which mixes faster (Adler 1981).
OVERSHOOT = 0.7
SCATTER = (1 - OVERSHOOT**2) ** 0.5


def centred(context: Context, state: State) -> tuple[State, Array]:
    """Update the whole population, and then the traits, with every episode's effects held still."""
    model, position = context.model, state.position
    found = residuals(model, position, context.problem)
    if set(model.consistent) & set(model.effects):
        position = _with_consistencies(context, position, found)
    position, probability = _with_sds(context, position, found)
    if context.problem.designs is None:
        position = _with_group_means(context, position)
    else:
        position = _with_traits(context, _with_coefficients(context, position, found))
    return state._replace(position=position), probability


def _with_consistencies(context: Context, position: Position, found: Residuals) -> Position:
    model, problem, noise = context.model, context.problem, context.noise
    names = model.effects
    variance = jnp.stack([position.sd[name] for name in names]) ** 2

    def density(value: Array) -> Array:
        """Of the logit."""
        prior = [
            log_consistency_prior(name, x, problem) if name in model.consistent else jnp.zeros(())
            for name, x in zip(names, value, strict=True)
        ]
        fit = -(found.squares(value) / variance + found.log_determinant(value)) / 2
        return fit + jnp.stack(prior) + logit_jacobian(value)

    old = consistencies(model, position)
    step = CONSISTENCY_STEP / jnp.sqrt(CONSISTENCY_STEP + found.has.sum(-1))
    new = jax.nn.sigmoid(jnp.log(old / (1 - old)) + step * noise.normal(len(names)))
    values, _ = accept(noise, density(new) - density(old), new, old)
    named = {name: x for name, x in zip(names, values, strict=True) if name in model.consistent}
    return position._replace(consistency=position.consistency | named)


def logit_jacobian(proportion: Array) -> Array:
    return jnp.log(proportion * (1 - proportion))


def _with_sds(context: Context, position: Position, found: Residuals) -> tuple[Position, Array]:
    problem, noise, names = context.problem, context.noise, context.model.effects
    count = found.has.sum(-1)
    squares = found.squares(consistencies(context.model, position))
    prior_scale = jnp.stack([problem.priors[f"{name}_sd"][0] for name in names])
    prior_variance = prior_scale**2

    def density(log_sd: Array) -> Array:
        variance = jnp.exp(2 * log_sd)
        value = (1 - count) * log_sd - squares / variance / 2 - variance / prior_variance / 2
        return jnp.where(resolvable(jnp.exp(log_sd), prior_scale), value, -jnp.inf)

    # Propose from a Laplace approximation to that density.
    root = jnp.sqrt((count - 1) ** 2 + 4 * squares / prior_variance)
    mode = jnp.where(
        count > 1, 2 * squares / (root + count - 1), prior_variance * (root + 1 - count) / 2
    )
    centre, scale = jnp.log(mode) / 2, (2 * squares / mode + 2 * mode / prior_variance) ** -0.5
    sd = jnp.stack([position.sd[name] for name in names])
    place, reverse = autoregress(
        (jnp.log(sd) - centre) / scale, noise.normal(len(names)), jnp.asarray(jnp.pi / 2)
    )
    proposal = centre + scale * place
    log_ratio = density(proposal) - density(jnp.log(sd)) + reverse
    sd, probability = accept(noise, log_ratio, jnp.exp(proposal), sd)
    return position._replace(sd=dict(zip(names, sd, strict=True))), probability


def _with_group_means(context: Context, position: Position) -> Position:
    """They are independent, which spares the matrices of `_with_coefficients`."""
    model, problem, names = context.model, context.problem, context.model.effects
    has = jnp.stack([applies(model, name, position, problem) for name in names])
    effects = jnp.stack([position.effects[name] for name in names])
    variance = jnp.stack([position.sd[name] for name in names])[:, None] ** 2
    location, scale = jnp.stack([problem.priors[f"{name}_mean"] for name in names]).T[..., None]
    precision = problem.total(has) / variance + scale**-2
    pull = problem.total(jnp.where(has, effects, 0)) / variance + location / scale**2
    mean = jnp.stack([position.mean[name] for name in names])
    mean += (1 + OVERSHOOT) * (pull / precision - mean)
    mean += SCATTER * precision**-0.5 * context.noise.normal(*pull.shape)
    return position._replace(mean=dict(zip(names, mean, strict=True)))


def _with_coefficients(context: Context, position: Position, found: Residuals) -> Position:
    names = context.model.effects
    precision, slope = conditional_means(context.model, position, context.problem, found)
    root = jnp.linalg.cholesky(precision)
    place = (1 + OVERSHOOT) * solve_triangular(root, slope[..., None], lower=True)
    place += SCATTER * context.noise.normal(*place.shape)
    change = solve_triangular(root, place, lower=True, trans=1)[..., 0]
    # At a tiny SD, float32 may find no Cholesky factor. That does not depend on the means.
    change = jnp.where(jnp.isfinite(change).all(-1, keepdims=True), change, 0)
    return position._replace(mean={e: position.mean[e] + change[i] for i, e in enumerate(names)})


def _with_traits(context: Context, position: Position) -> Position:
    model = context.model
    if not context.problem.people:
        return position
    found = residuals(model, position, context.problem)
    consistency = consistencies(model, position)
    sd = jnp.stack([position.sd[name] for name in model.effects])
    inflation = found.inflation(consistency)
    centre = (jnp.sqrt(consistency) / sd)[:, None] * found.episodes * found.average / inflation
    scale = jnp.sqrt((1 - consistency[:, None]) / inflation)
    drawn = computed_once(centre + scale * context.noise.normal(*centre.shape))
    named = {name: drawn[i] for i, name in enumerate(model.effects) if name in model.consistent}
    return position._replace(trait=position.trait | named)
