"""Each move must leave the posterior invariant.

Parameters drawn from the prior are an exact posterior draw for data simulated from them. So over
many independent pairs, a correct move changes no statistic's mean.
"""

from functools import cache

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from scipy import stats
from scipy.special import logit

from simkit.hebb import models
from simkit.hebb.reading.table import trials_dataset
from simkit.hebb.scale import scale_of
from simkit.hebb.settings import Bounds
from simkit.hebb.task import TASK
from simkit.hierarchy.likelihoods.base import Lists
from simkit.hierarchy.likelihoods.beta_binomial import BETA_BINOMIAL
from simkit.hierarchy.problem import for_sampling
from simkit.hierarchy.task import Summed
from simkit.inference.blocked import (
    algorithm,
    metropolis,
    person_moves,
    population_moves,
    ridge_move,
    tuning,
)
from simkit.inference.blocked.frames import PseudoLikelihood
from simkit.inference.priors import Beta
from simkit.inference.sampled_model import Position, applies, log_likelihood, z_score
from tests import oracle
from tests.support import hebb_problem

PAIRS, REPEATS, CYCLES, ITEMS = 3000, 8, 5, 3
GROUPS = np.array([[1, 1, 0, 0, 0], [0, 0, 1, 1, 0]], np.float32)  # the fifth person is padding
PEOPLE = GROUPS.shape[1]
MODEL = for_sampling(
    TASK, models.MIXTURE, Summed(BETA_BINOMIAL, (Beta(1, 1),), Lists(ITEMS, equal=True))
)
MOVES = {move.name: move for move in algorithm.sweep(MODEL)}
FALSE_ALARMS = 1e-3  # over all statistics of all moves


@cache
def joint_draws():
    rng = np.random.default_rng(0)
    mean = rng.normal(oracle.MEAN_LOCATION, oracle.MEAN_SCALE, (PAIRS, 2, 5)).transpose(2, 0, 1)
    sd = np.abs(rng.normal(0, oracle.SD_SCALE, (PAIRS, 5))).T
    share, correlation = rng.uniform(size=(PAIRS, 2)), rng.beta(1, 5, PAIRS)
    effects = rng.normal(mean @ GROUPS, sd[..., None])
    member = rng.uniform(size=(PAIRS, PEOPLE)) < share @ GROUPS
    cycle = np.arange(1, CYCLES + 1)
    p = oracle.theta(
        effects[..., None, None],
        member[..., None, None],
        cycle[:, None],
        np.array([0, 1]),
        CYCLES,
        0.1,
    )
    total = (1 / correlation - 1)[:, None, None, None]
    correct = rng.binomial(ITEMS, rng.beta(p * total, (1 - p) * total)).astype(float)
    correct[:, -1] = np.nan
    correct = correct.reshape(-1, CYCLES, 2)
    everyone = trials_dataset(
        correct, np.full(correct.shape, ITEMS), list(map(str, range(len(correct)))), cycle
    )
    _, whole = hebb_problem(
        models.MIXTURE, everyone, scale_of(cycle, Bounds(), 0.1), correlated=True
    )

    def by_pair(x):
        if x.ndim and x.shape[-1] >= len(correct):
            return np.moveaxis(x[..., : len(correct)].reshape(*x.shape[:-1], PAIRS, PEOPLE), -2, 0)
        return np.broadcast_to(x, (PAIRS, *x.shape))

    def named(values):
        return dict(zip(oracle.EFFECTS, values.astype(np.float32), strict=True))

    shared = {"item_correlation": logit(correlation).astype(np.float32)}
    position = Position(
        named(effects), member, named(mean), named(sd), logit(share).astype(np.float32), shared
    )
    return (
        position,
        jax.tree.map(by_pair, whole._replace(groups=GROUPS)),
        whole._replace(groups=GROUPS),
    )


def arbitrary_tuning():
    """Any tuning must do, so the guesses about people are simply made up."""
    position, _, one = joint_draws()
    tuned = tuning.first_tuning(MODEL, one, position)

    def made_up(block, strength):
        precision = strength * (np.eye(len(block)) + 0.5)[..., None] * np.linspace(0.2, 1.5, PEOPLE)
        return PseudoLikelihood(precision, np.full((len(block), PEOPLE), -0.3 * strength))

    return tuned._replace(
        pseudo={block: made_up(block, 1.0) for block in tuned.pseudo},
        wide={block: made_up(block, 0.5) for block in tuned.wide},
        ridge_range=np.array([-3.0, 1.2]),
        steps=jax.tree.map(lambda x: np.full_like(x, 0.7), tuned.steps),
    )


def statistics(position, data):
    values = [*position.share_logit, position.shared_logit["item_correlation"]]
    values = [jnp.tanh(x / 3) for x in values]
    for name in MODEL.effects:
        z = jnp.where(
            applies(MODEL, name, position) & data.present, z_score(name, position, data), 0
        )
        values += [
            *position.mean[name],
            position.sd[name],
            jnp.tanh(z).sum(),
            jnp.tanh(z**2 / 2).sum(),
        ]
    members = data.total(position.member)
    values += [
        members.sum(),
        (members * position.share_logit).sum(),
        log_likelihood(MODEL, position, data).sum(),
    ]
    return jnp.stack(values + [x**2 for x in values])


@cache
def measured():
    return jax.jit(jax.vmap(statistics))


def drift(name):
    """The largest z score of a change in a statistic, and the states after the move."""
    kernel, tuned = algorithm.build_kernel(MODEL, [MOVES[name]]), arbitrary_tuning()

    def repeat(key, position, data):
        def step(state, key):
            return kernel(key, state, data, tuned)[0], None

        return jax.lax.scan(
            step, algorithm.init(position, MODEL, data), jax.random.split(key, REPEATS)
        )[0]

    position, data, _ = joint_draws()
    state = jax.jit(jax.vmap(repeat))(jax.random.split(jax.random.key(0), PAIRS), position, data)
    after = measured()(state.position, data)
    change = np.asarray(after - measured()(position, data), float)
    assert (np.abs(change).max(1) > 1e-3).mean() > 0.3, "a move that stays put would pass too"
    error = change.std(0) / np.sqrt(PAIRS) + 1e-6
    limit = stats.norm.isf(FALSE_ALARMS / 2 / change.shape[1] / len(MOVES))
    return np.abs(change.mean(0) / error).max() / limit, state, after


@pytest.mark.parametrize("name", MOVES)
def test_move_leaves_the_posterior_invariant(name):
    of_limit, state, after = drift(name)
    assert of_limit < 1
    recomputed = after[:, after.shape[1] // 2 - 1]
    np.testing.assert_allclose(sum(state.terms).sum(1), recomputed, rtol=1e-3, atol=1e-2)


def nothing(*arguments):
    return jnp.zeros(())


def no_proposal_term(place):
    return 0 * place


CARRY_COMMON = "carry baseline trend item_correlation"
REMOVED_TERMS = [
    ("walk trend", metropolis, "log_heavy_tailed", no_proposal_term),
    ("reclassify", person_moves, "jump_density", nothing),
    ("jump asymptote", person_moves, "jump_density", nothing),
    ("jump onset rate", person_moves, "jump_density", nothing),
    ("walk onset rate", metropolis, "log_heavy_tailed", no_proposal_term),
    ("slide", ridge_move, "quantile_jacobian", nothing),
    ("slide", ridge_move, "partner_jacobian", nothing),
    ("slide", ridge_move, "log_heavy_tailed", no_proposal_term),
    ("centred", metropolis, "log_heavy_tailed", no_proposal_term),
    (CARRY_COMMON, metropolis, "anchor_jacobian", nothing),
    (CARRY_COMMON, population_moves, "log_beta_on_logit", nothing),
    ("carry asymptote", population_moves, "carry_jacobian", nothing),
    ("carry onset rate", population_moves, "carry_jacobian", nothing),
    (CARRY_COMMON, metropolis, "log_heavy_tailed", no_proposal_term),
]


def test_every_move_has_a_term_to_remove():
    assert {name for name, *_ in REMOVED_TERMS} == set(MOVES)


@pytest.mark.parametrize(
    ("name", "module", "term", "replacement"),
    REMOVED_TERMS,
    ids=[f"{x[0]}: {x[2]}" for x in REMOVED_TERMS],
)
def test_the_check_fails_without_a_jacobian_or_proposal_term(
    monkeypatch, name, module, term, replacement
):
    monkeypatch.setattr(module, term, replacement)
    assert drift(name)[0] > 1
