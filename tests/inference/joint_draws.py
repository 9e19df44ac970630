"""Many pairs of parameters from the prior and data simulated from them, for tiny experiments."""

from functools import cache
from typing import NamedTuple

import jax
import numpy as np
from scipy.special import logit

from simkit.hebb import models
from simkit.hebb.reading.dataset import trials_dataset
from simkit.hebb.scale import scale_of
from simkit.hebb.settings import Bounds
from simkit.hebb.task import TASK
from simkit.hierarchy.likelihoods.base import Lists
from simkit.hierarchy.likelihoods.beta_binomial import BETA_BINOMIAL
from simkit.hierarchy.problem import for_sampling
from simkit.hierarchy.task import Summed
from simkit.inference.priors import Beta
from simkit.inference.sampled_model import Nesting, Position, Problem, SampledModel
from tests import oracle
from tests.support import hebb_problem

PAIRS, CYCLES, ITEMS = 3000, 5, 3
SHARE = "learner_share"
SUMMED = Summed(BETA_BINOMIAL, (Beta(1, 1),), Lists(ITEMS, equal=True))


class Joint(NamedTuple):
    model: SampledModel
    position: Position
    problems: Problem  # one for each pair
    problem: Problem  # what they have in common


@cache
def one_episode_each():
    """Two groups of two people. The fifth is padding."""
    groups = np.array([[1, 1, 0, 0, 0], [0, 0, 1, 1, 0]], np.float32)
    rng = np.random.default_rng(0)
    mean = rng.normal(oracle.MEAN_LOCATION, oracle.MEAN_SCALE, (PAIRS, 2, 5)).transpose(2, 0, 1)
    sd = np.abs(rng.normal(0, oracle.SD_SCALE, (PAIRS, 5))).T
    share, correlation = rng.uniform(size=(PAIRS, 2)), rng.beta(1, 5, PAIRS)
    effects = rng.normal(mean @ groups, sd[..., None])
    member = rng.uniform(size=(PAIRS, 5)) < share @ groups
    shared = {"item_correlation": logit(correlation)}
    position = Position(
        named(effects), member, named(mean), named(sd), logit(share), shared, {}, {}
    )
    problem = problem_of(effects, member, correlation, rng)._replace(groups=groups)
    return joint(for_sampling(TASK, models.MIXTURE, SUMMED), position, problem)


@cache
def several_episodes(*, interleaved):
    """People with three, two and one episodes in two conditions, and a covariate; then padding."""
    person, condition = np.array([0, 0, 0, 1, 1, 2, 0]), np.array([0, 0, 1, 0, 1, 1, 2])
    session = np.array([0, 0, 1, 2, 3, 4, 0])
    groups = np.eye(3)[:2, condition]
    design = np.vstack([groups, np.array([1.0, -1.2, 0.3])[person] * groups.sum(0)])
    of_session = ("baseline", "trend") if interleaved else ()
    rng = np.random.default_rng(0)

    location = np.outer(oracle.MEAN_LOCATION, [1, 1, 0])
    scale = np.column_stack([oracle.MEAN_SCALE, oracle.MEAN_SCALE, oracle.SD_SCALE / 2])
    mean = rng.normal(location[:, None], scale[:, None], (5, PAIRS, 3))
    sd = np.abs(rng.normal(0, oracle.SD_SCALE, (PAIRS, 5))).T
    consistency, trait = rng.beta(2, 2, (5, PAIRS)), rng.normal(size=(5, PAIRS, 4))
    noise = rng.normal(size=(5, PAIRS, 7))
    noise[: len(of_session)] = noise[: len(of_session), :, session]
    part = consistency[..., None]
    own = np.sqrt(part) * trait[..., person] + np.sqrt(1 - part) * noise
    effects = mean @ design + sd[..., None] * own

    share = np.column_stack([logit(rng.uniform(size=(PAIRS, 2))), rng.normal(size=PAIRS)])
    steadiness, quantile = rng.beta(2, 2, PAIRS), rng.uniform(size=(PAIRS, 4))
    chance = oracle.chance_of_learning(share @ design, steadiness[:, None], quantile[:, person])
    member, correlation = rng.uniform(size=chance.shape) < chance, rng.beta(1, 5, PAIRS)
    position = Position(
        *(named(effects), member, named(mean), named(sd), share),
        {"item_correlation": logit(correlation)},
        named(trait) | {SHARE: quantile},
        named(consistency) | {SHARE: steadiness},
    )

    subjects = (SHARE, *oracle.EFFECTS)
    problem = problem_of(effects, member, correlation, rng)
    priors = problem.priors | {f"{name}_consistency": np.array([2.0, 2]) for name in subjects}
    priors |= {f"{k}_mean": x for k, x in named(np.stack([location, scale], 1)).items()}
    priors[SHARE] = np.array([[1.0, 1, 0], [1, 1, 0]])
    priors[f"{SHARE}_slopes"] = np.array([[0.0, 0, 0], [0, 0, 1]])
    problem = problem._replace(
        groups=groups,
        priors=priors,
        designs=dict.fromkeys(subjects, design),
        people=nesting(person, [[0, 3, 5, -1], [1, 4, -1, -1], [2, -1, -1, -1]]),
        sessions=nesting(session, [[0, 2, 3, 4, 5], [1, *[-1] * 4]]) if interleaved else None,
    )
    model = for_sampling(TASK, models.MIXTURE, SUMMED, subjects, of_session)
    return joint(model, position, problem)


def named(values):
    return dict(zip(oracle.EFFECTS, values, strict=True))


def nesting(unit, episodes):
    return Nesting(unit, np.clip(episodes, 0, None), np.array(episodes) >= 0)


def problem_of(effects, member, correlation, rng):
    """With the episodes of all pairs side by side. The last of each has no trials."""
    cycle = np.arange(1, CYCLES + 1)
    each = (effects[..., None, None], member[..., None, None])
    p = oracle.theta(*each, cycle[:, None], np.array([0, 1]), CYCLES, 0.1)
    total = (1 / correlation - 1)[:, None, None, None]
    correct = rng.binomial(ITEMS, rng.beta(p * total, (1 - p) * total)).astype(float)
    correct[:, -1] = np.nan
    correct = correct.reshape(-1, CYCLES, 2)
    ids = list(map(str, range(len(correct))))
    everyone = trials_dataset(correct, np.full(correct.shape, ITEMS), ids, cycle)
    scale = scale_of(cycle, Bounds(), 0.1)
    return hebb_problem(models.MIXTURE, everyone, scale, correlated=True)[1]


def joint(model, position, problem):
    size = position.member.size

    def by_pair(x):
        if x.ndim and x.shape[-1] >= size:
            return np.moveaxis(x[..., :size].reshape(*x.shape[:-1], PAIRS, -1), -2, 0)
        return np.broadcast_to(x, (PAIRS, *x.shape))

    position, problem = jax.tree.map(
        lambda x: x.astype(np.float32) if x.dtype == float else x, (position, problem)
    )
    return Joint(model, position, jax.tree.map(by_pair, problem), problem)
