"""Weighted sums of the density of each of a person's points under each draw of the population.

They are most of the work of comparing models. The compiled part sees only numbers of one person,
so it is small, and models with as many effects share it.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import jax
import numpy as np
from jax import Array

from simkit.compute import compiling
from simkit.compute.arithmetic import exp
from simkit.inference.sampled_model import Block, Numbers, Position, Problem


class Populations(NamedTuple):
    """Independent Normals, with an array for each effect."""

    mean: list[Any]  # (draw, person)
    sd: list[Any]  # (draw, 1)


class _Exponent(NamedTuple):
    """log density = constant - the sum of (value * scale - offset) ** 2, each as (draw,)."""

    constant: Numbers
    scale: list[Numbers]  # lists, which XLA runs through more than twice as fast as rows
    offset: list[Numbers]


def populations_of(block: Block, problem: Problem, draws: Position) -> Populations:
    mean = [draws.mean[name] @ problem.design(name) for name in block]
    return Populations(mean, [draws.sd[name][:, None] for name in block])


def summed_over_draws(
    populations: Populations, values: np.ndarray, weight: np.ndarray
) -> np.ndarray:
    """(person, effect, round, point), (person, draw, sum) -> (person, round, point, sum)."""
    return _for_each_person(_over_draws, populations, values, weight)


def summed_over_points(
    populations: Populations, values: np.ndarray, weight: np.ndarray
) -> np.ndarray:
    """The same values, (person, round, sum, point) -> (person, round, sum, draw)."""
    return _for_each_person(_over_points, populations, values, weight)


def _for_each_person(
    function: Any, populations: Populations, values: np.ndarray, weight: np.ndarray
) -> np.ndarray:
    people = zip(_exponents(populations), values, weight, strict=True)
    return np.stack([compiling.call(function, (), own, list(x), w) for own, x, w in people])


def _exponents(populations: Populations) -> Iterator[_Exponent]:
    sd = np.hstack(populations.sd).T
    constant, scale = -np.log(sd).sum(0), 0.5**0.5 / sd
    for mean in np.transpose(populations.mean, (2, 0, 1)):
        yield _Exponent(constant, list(scale), list(mean * scale))


# One round at a time is little enough to stay in the processor's cache.


def _over_draws(_: tuple[()], exponent: _Exponent, values: list[Array], weight: Array) -> Array:
    return jax.lax.map(lambda own: _density(exponent, own) @ weight, values)


def _over_points(_: tuple[()], exponent: _Exponent, values: list[Array], weight: Array) -> Array:
    return jax.lax.map(lambda own: own[1] @ _density(exponent, own[0]), (values, weight))


def _density(exponent: _Exponent, values: list[Array]) -> Array:
    """As (point, draw), without the factor of 2 pi."""
    total = exponent.constant
    for value, scale, offset in zip(values, exponent.scale, exponent.offset, strict=True):
        total = total - (value[:, None] * scale - offset) ** 2
    return exp(total)
