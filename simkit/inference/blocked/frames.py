"""Gaussian guesses at each person's effects, and a person's standardised place within them.

The matrices are tiny and there is one for each person, so they are lists of per-person arrays
and the algebra is written out: XLA fuses that, whereas it calls LAPACK once for each matrix.
"""

from collections.abc import Sequence
from typing import NamedTuple

import jax.numpy as jnp
from jax import Array

from simkit.inference.sampled_model import Block, Numbers, Position, Problem

Vector = list[Array]


class PseudoLikelihood(NamedTuple):
    """exp(pull . x - x . precision . x / 2): what each person's own data say about a block."""

    precision: Numbers  # (effect, effect, person)
    pull: Numbers  # (effect, person)


class Frame(NamedTuple):
    """Coordinates in which a guess is standard Normal: place = root' (x - origin) - offset."""

    origin: Vector
    root: Sequence[Vector]  # the lower Cholesky factor of the guess's precision, by row
    offset: Vector

    def place(self, values: Vector) -> Vector:
        size = len(values)
        return [
            sum((self.root[j][i] * (values[j] - self.origin[j]) for j in range(i, size)), -offset)
            for i, offset in enumerate(self.offset)
        ]

    def values(self, place: Vector) -> Vector:
        deviation: dict[int, Array] = {}
        for i in reversed(range(len(place))):
            known = sum(self.root[j][i] * later for j, later in deviation.items())
            deviation[i] = (place[i] + self.offset[i] - known) / self.root[i][i]
        return [origin + deviation[i] for i, origin in enumerate(self.origin)]

    def log_volume(self) -> Array:
        """log |d values / d place|."""
        determinant = self.root[0][0]
        for i in range(1, len(self.root)):
            determinant *= self.root[i][i]
        return -jnp.log(determinant)

    def log_density(self, values: Vector) -> Array:
        return -sum(x**2 for x in self.place(values)) / 2 - self.log_volume()


def posterior_frame(
    block: Block, pseudo: PseudoLikelihood, position: Position, problem: Problem
) -> Frame:
    """Normal(population) x pseudo-likelihood, for each person."""
    mean = [problem.each(position.mean[name]) for name in block]
    root: list[Vector] = []
    offset: Vector = []
    for i, name in enumerate(block):
        row: Vector = []
        for j in range(i):
            shared = sum(row[k] * root[j][k] for k in range(j))
            row.append((pseudo.precision[i, j] - shared) / root[j][j])
        own = jnp.maximum(pseudo.precision[i, i] - sum(x**2 for x in row), 0)
        row.append(jnp.sqrt(own + position.sd[name] ** -2))
        root.append(row)
        slope = pseudo.pull[i] - sum(pseudo.precision[i, j] * m for j, m in enumerate(mean))
        offset.append((slope - sum(row[j] * offset[j] for j in range(i))) / row[i])
    return Frame(mean, root, offset)
