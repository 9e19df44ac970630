"""Error-driven learning: a weight for each feature, moved a little by each trial's feedback."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from simkit.category.agents.common import Person, Policy, Session
from simkit.category.task import DIRECTION, IS_TARGET, KINDS, OTHER_KINDS, TARGET_KINDS
from simkit.category.truth import LearnerSettings

STAGE_LIMITS = (0.65, 0.85)  # of true balanced accuracy; the second also gives the label
PACE = 0.3  # of pace_sd, on the log learning rate
FITTED = {"learning_rate": (0.003, 2)}
INPUTS = np.column_stack([2.0 * KINDS - 1, np.ones(len(KINDS))])  # the last weight is a bias


def traits(population: LearnerSettings, person: Person) -> dict[str, np.ndarray]:
    weights = np.zeros((len(person.left), INPUTS.shape[1]))
    weights[:, DIRECTION] = -np.log(population.rising_preference) / 2
    weights[:, -1] = np.log(population.left_preference) * (person.left - 0.5)
    step = population.learning_rate * np.exp(
        -PACE * population.pace_sd * person.noise("pace", "normal")
    )
    return {"weights": weights, "step": step}


def play(traits: dict[str, Array], session: Session) -> Policy:
    inputs = jnp.asarray(INPUTS)
    targets = jnp.asarray(IS_TARGET)[session.configuration].T  # (kind, person)

    def trial(weights: Array, now: Any) -> tuple[Array, Any]:
        kind, answered = now
        heard = inputs[kind].T
        every = jax.nn.sigmoid(inputs @ weights)
        says_target = jax.nn.sigmoid((heard * weights).sum(0))
        error = answered * (jnp.asarray(IS_TARGET)[session.configuration, kind] - says_target)
        rates = (
            jnp.where(targets, every, 0).sum(0) / TARGET_KINDS,
            jnp.where(targets, 0, 1 - every).sum(0) / OTHER_KINDS,
        )
        return weights + traits["step"] * error * heard, (says_target, *rates)

    _, (says_target, hit, rejection) = jax.lax.scan(
        trial, traits["weights"].T, (session.kind, session.answered)
    )
    return Policy(
        says_target, hit, rejection, jnp.digitize((hit + rejection) / 2, jnp.array(STAGE_LIMITS))
    )
