"""What every kind of learner is given, and gives back."""

from collections.abc import Callable
from typing import NamedTuple

import jax
import numpy as np
from jax import Array
from scipy.special import expit, logit

GUESSING, PARTIAL, LEARNED = 0, 1, 2


class Person(NamedTuple):
    """Arrays over people."""

    configuration: np.ndarray  # from 0
    left: np.ndarray  # whether the target is answered with the left button
    noise: Callable[[str, str], np.ndarray]  # (purpose, "normal" or "uniform")


class Session(NamedTuple):
    """Arrays over (trial, person)."""

    configuration: Array  # (person,)
    kind: Array
    answered: Array  # without an answer there is no feedback
    key: Array  # (person,)


class Policy(NamedTuple):
    """What the learner would do on each trial, lapses apart."""

    says_target: Array  # the probability, for the tone that was played
    hit: Array  # over all target tones
    rejection: Array  # over all other tones
    stage: Array


def varied(median: float, logits: np.ndarray) -> np.ndarray:
    return expit(logit(median) + logits)


def uniform(key: Array, shape: tuple[int, ...]) -> Array:
    """The same numbers whatever the user's JAX settings are."""
    with jax.threefry_partitionable(True):
        return jax.random.uniform(key, shape, np.float32)
