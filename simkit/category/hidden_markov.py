"""A rival for states: a hidden Markov model of single trials, fitted to many datasets at once."""

import math
from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax import Array

from simkit.category.performance import Tally
from simkit.compute import compiling

STEPS = 120
BATCH = 8
PEOPLE_AT_ONCE = 128  # whose sessions still fit in the processor's cache
START_RATES = np.array([[0.5, 0.5], [0.85, 0.7], [0.95, 0.95]])  # (state, coefficient)
STATES = len(START_RATES)


class Markov(NamedTuple):
    initial: Any  # (state,)
    transition: Any  # (from, to)
    rates: Any  # (state, coefficient)


class Decoded(NamedTuple):
    model: Markov
    occupancy: np.ndarray  # (person, trial, state): given all of the person's trials

    def learning_trial(self, lengths: np.ndarray) -> np.ndarray:
        """The trial from which a person most probably stays in the best state; NaN if none."""
        learned = self.occupancy[..., -1] > 0.5
        trial = np.arange(1, learned.shape[1] + 1)
        last_without = (trial * (~learned & (trial <= lengths[:, None]))).max(1)
        return np.where(last_without < lengths, last_without + 1, np.nan)


def fit(tallies: Sequence[Tally]) -> list[Decoded]:
    """Each dataset gets a model of its own, which the rest of its batch does not affect."""
    most = max(len(tally.right) for tally in tallies)
    parts = math.ceil(most / PEOPLE_AT_ONCE)
    people = parts * 16 * math.ceil(most / parts / 16)
    trials = max(tally.right.shape[1] for tally in tallies)
    width = BATCH if len(tallies) > 2 else 1
    decoded = []
    for start in range(0, len(tallies), width):
        some = tallies[start : start + width]
        outcomes = np.zeros((width, trials, 4, people), np.float32)
        for padded, (right, counted) in zip(outcomes, some, strict=False):
            # With one coefficient, the second has no trials.
            by_kind = padded.reshape(trials, 2, 2, people)[: right.shape[1], :, : right.shape[2]]
            by_kind[..., : len(right)] = np.stack([right, counted - right]).transpose(2, 0, 3, 1)
        by_part = np.stack(np.split(outcomes, parts, -1), 1)
        models, occupancy = jax.device_get(compiling.call(_fit, STEPS, by_part, batched=True))
        occupancy = np.concatenate(occupancy.swapaxes(0, 1), -1)
        for i, (right, _) in enumerate(some):
            rates = models.rates[i][:, : right.shape[2]]
            order = np.argsort(rates.sum(1))
            model = Markov(
                models.initial[i][order],
                models.transition[i][np.ix_(order, order)],
                rates[order],
            )
            decoded.append(
                Decoded(
                    model, occupancy[i][: right.shape[1], order, : len(right)].transpose(2, 0, 1)
                )
            )
    return decoded


def log_emissions(rates: Array, outcomes: Array) -> Array:
    """`outcomes` is (trial, 4, person): hit, correct rejection, miss, false alarm, or none."""
    logs = jnp.log(jnp.concatenate([rates, 1 - rates], 1))
    return sum((logs[:, k, None] * outcomes[:, None, k] for k in range(4)), jnp.zeros(()))


def log_likelihood(model: Markov, log_emission: Array) -> Array:
    """The forward algorithm, over (trial, state, person)."""

    def step(expected: Array, emission: Array) -> tuple[Array, Array]:
        joint = [expected[state] * emission[state] for state in range(STATES)]
        total = sum(joint[1:], joint[0])
        ahead = sum(model.transition[state, :, None] * joint[state] for state in range(STATES))
        return ahead / total, total

    start = jnp.broadcast_to(model.initial[:, None], log_emission.shape[1:])
    return jnp.log(jax.lax.scan(step, start, jnp.exp(log_emission))[1]).sum()


def _fit(steps: int, outcomes: Array) -> tuple[Markov, Array]:
    """`outcomes` has parts of the sample on its first axis."""

    def model_of(logits: Markov) -> Markov:
        rates = jax.nn.sigmoid(logits.rates.clip(-12, 12))
        return Markov(jax.nn.softmax(logits.initial), jax.nn.softmax(logits.transition), rates)

    def loss(logits: Markov, part: Array) -> Array:
        model = model_of(logits)
        return -log_likelihood(model, log_emissions(model.rates, part))

    optimiser = optax.adam(optax.cosine_decay_schedule(0.25, steps, alpha=0.05), b1=0.8, b2=0.95)

    def step(_: int, carried: tuple[Any, Any]) -> tuple[Any, Any]:
        logits, state = carried
        slopes = jax.lax.map(partial(jax.grad(loss), logits), outcomes)
        updates, state = optimiser.update(jax.tree.map(lambda x: x.sum(0), slopes), state)
        return optax.apply_updates(logits, updates), state

    forward = 4.0 * jnp.eye(STATES) - 2.0 * jnp.tri(STATES, k=-1)
    start = Markov(
        jnp.array([2.0, 0, -2]), forward, jax.scipy.special.logit(jnp.asarray(START_RATES))
    )
    model = model_of(jax.lax.fori_loop(0, steps, step, (start, optimiser.init(start)))[0])

    def occupancy(part: Array) -> Array:
        # The slope of the log-likelihood in a log emission is that state's posterior probability.
        return jax.grad(log_likelihood, 1)(model, log_emissions(model.rates, part))

    return model, jax.lax.map(occupancy, outcomes)
