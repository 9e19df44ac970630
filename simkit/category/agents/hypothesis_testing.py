"""Try rules on the tones' features by their salience, and drop a rule when it is wrong.

A rule names one or two feature values and the button for tones that have them. Rules that name a
rising pitch are tried more often, as are those that send the named tones to the left button.
"""

import itertools

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from simkit.category.agents.common import (
    GUESSING,
    LEARNED,
    PARTIAL,
    Person,
    Policy,
    Session,
    uniform,
    varied,
)
from simkit.category.task import DIRECTION, FEATURES, IS_TARGET, KINDS, OTHER_KINDS, TARGET_KINDS
from simkit.category.truth import LearnerSettings

PACE = 0.3  # of pace_sd, on the logits of dropping a rule and of trying a conjunction
CANDIDATES = 3  # of which the first that fits the last tone is taken, or else the last
FITTED = {"drop_probability": (0.05, 0.98), "conjunction_share": (0.02, 0.95)}

# Each rule: its (feature, value) pairs, and whether tones that match are called targets.
RULES = [
    (tuple(zip(features, values, strict=True)), is_target)
    for size in (1, 2)
    for features in itertools.combinations(range(len(FEATURES)), size)
    for values in itertools.product((0, 1), repeat=size)
    for is_target in (True, False)
]
SAYS_TARGET = np.array(
    [
        [all(kind[f] == v for f, v in pattern) == is_target for kind in KINDS]
        for pattern, is_target in RULES
    ]
)
HIT = (SAYS_TARGET[None] & IS_TARGET[:, None]).sum(-1) / TARGET_KINDS  # (configuration, rule)
REJECTION = (~SAYS_TARGET[None] & ~IS_TARGET[:, None]).sum(-1) / OTHER_KINDS
JOINS = np.array([len(pattern) == 2 for pattern, _ in RULES])
NAMES_TARGETS = np.array([is_target for _, is_target in RULES])
NAMED = np.array(
    [[any(f == i for f, _ in pattern) for i in range(len(FEATURES))] for pattern, _ in RULES]
)
NAMES_RISING = np.array([(DIRECTION, 0) in pattern for pattern, _ in RULES])


def traits(population: LearnerSettings, person: Person) -> dict[str, np.ndarray]:
    salience = np.array([getattr(population, f"{feature}_salience") for feature in FEATURES])
    weight = (salience**NAMED).prod(1) * population.rising_preference**NAMES_RISING
    weight = weight * population.left_preference ** (person.left[:, None] == NAMES_TARGETS)
    pace = PACE * population.pace_sd * person.noise("pace", "normal")
    joins = varied(population.conjunction_share, -pace)[:, None]
    chance = sum(
        share * weight * kind / (weight * kind).sum(1, keepdims=True)
        for share, kind in ((joins, JOINS), (1 - joins, ~JOINS))
    )
    return {
        "cumulative": np.cumsum(chance, 1)[:, :-1],
        "drop": varied(population.drop_probability, -pace),
    }


def play(traits: dict[str, Array], session: Session) -> Policy:
    trials = len(session.kind)
    says = jnp.asarray(SAYS_TARGET)
    target = jnp.asarray(IS_TARGET)[session.configuration, session.kind]

    def for_person(key: Array, cumulative: Array) -> tuple[Array, Array]:
        drawn = uniform(key, (trials + 1, CANDIDATES + 1))
        return jnp.searchsorted(cumulative, drawn[:, 1:], method="scan_unrolled"), drawn[1:, 0]

    candidates, chance = jax.vmap(for_person, out_axes=-1)(session.key, traits["cumulative"])
    replacement = candidates[1:, -1]
    for i in range(CANDIDATES - 1)[::-1]:
        replacement = jnp.where(
            says[candidates[1:, i], session.kind] == target, candidates[1:, i], replacement
        )

    def trial(rule: Array, now: tuple[Array, ...]) -> tuple[Array, Array]:
        kind, target, may_drop, replacement = now
        return jnp.where(may_drop & (says[rule, kind] != target), replacement, rule), rule

    may_drop = session.answered & (chance < traits["drop"])
    _, rule = jax.lax.scan(trial, candidates[0, 0], (session.kind, target, may_drop, replacement))
    hit, rejection = (jnp.asarray(table)[session.configuration, rule] for table in (HIT, REJECTION))
    stage = jnp.where(
        hit + rejection == 2, LEARNED, jnp.where(hit + rejection > 1.5, PARTIAL, GUESSING)
    )
    return Policy(says[rule, session.kind].astype(hit.dtype), hit, rejection, stage)
