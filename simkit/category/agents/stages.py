"""Guessing, then a rule on one of the two relevant features, then their conjunction."""

import jax.numpy as jnp
import numpy as np
from jax import Array

from simkit.category.agents.common import GUESSING, LEARNED, Person, Policy, Session, varied
from simkit.category.task import IS_TARGET, KINDS, RISING, TARGET_KINDS
from simkit.category.truth import LearnerSettings

OWN_SD = 0.5  # of each stage's log length, beyond the person's pace
FITTED = {  # what a pilot can inform, and within which range
    "learner_share": (0.02, 0.98),
    "guessing_trials": (0.5, 300),
    "one_feature_trials": (0.5, 300),
    "stuck_guessing": (0.05, 0.95),
}


def traits(population: LearnerSettings, person: Person) -> dict[str, np.ndarray]:
    advantage = np.log(population.left_preference) * (person.left - 0.5)
    advantage += np.log(population.rising_preference) * (RISING[person.configuration] - 0.5)
    able = person.noise("able", "uniform") < varied(population.learner_share, advantage)
    stuck = ~able & (person.noise("stuck", "uniform") < population.stuck_guessing)
    slowness = np.exp(population.pace_sd * person.noise("pace", "normal"))
    guessing = (
        population.guessing_trials * slowness * np.exp(OWN_SD * person.noise("guessing", "normal"))
    )
    partial = (
        population.one_feature_trials
        * slowness
        * np.exp(OWN_SD * person.noise("partial", "normal"))
    )
    return {
        "rule_from": np.where(stuck, np.inf, guessing),
        "conjunction_from": np.where(able, guessing + partial, np.inf),
        "feature": (person.noise("feature", "uniform") < 0.5).astype(int),
    }


def play(traits: dict[str, Array], session: Session) -> Policy:
    trial = jnp.arange(len(session.kind))[:, None]
    kinds = jnp.asarray(KINDS)
    stage = (trial >= traits["rule_from"]).astype(int) + (trial >= traits["conjunction_from"])
    target = jnp.asarray(IS_TARGET)[session.configuration, session.kind]
    shares_feature = (
        kinds[session.kind, traits["feature"]]
        == kinds[TARGET_KINDS * session.configuration, traits["feature"]]
    )
    says_target = jnp.where(
        stage == GUESSING, 0.5, jnp.where(stage == LEARNED, target, shares_feature)
    )
    return Policy(
        says_target, jnp.array([0.5, 1, 1])[stage], jnp.array([0.5, 2 / 3, 1])[stage], stage
    )
