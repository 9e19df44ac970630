"""What the samplers need to know about a participant-level model.

Each person has effects drawn from a Normal population and, in a mixture, is or is not a member
of a class. Per-person arrays keep people on the last axis.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

Numbers = Any  # an array: JAX's inside compiled code, NumPy's outside it
Named = dict[str, Numbers]
Block = tuple[str, ...]


class Position(NamedTuple):
    """One value of every unknown."""

    effects: Named  # (person,); a non-member's member effects are unused
    member: Numbers  # (person,) bool; all true unless the model is a mixture
    mean: Named  # (group,)
    sd: Named  # ()
    share_logit: Numbers  # (group,); unused unless the model is a mixture
    shared_logit: Named  # ()


class Problem(NamedTuple):
    """A dataset and its priors: the arguments of compiled code."""

    observations: Any
    groups: Array  # (group, person) of 0 and 1; padding belongs to no group
    priors: Named  # by parameter: (location, scale), (scale,) or a Beta's two shapes

    @property
    def present(self) -> Array:
        return self.groups.sum(0) > 0

    def each(self, by_group: Array) -> Array:
        """Give every person their group's value: (..., group) -> (..., person)."""
        return by_group if len(self.groups) == 1 else by_group @ self.groups

    def total(self, by_person: Array) -> Array:
        """Add up the people of each group: (..., person) -> (..., group)."""
        return jnp.where(self.groups > 0, by_person[..., None, :], 0.0).sum(-1)


@dataclass(frozen=True)
class Anchor:
    """A hint: one effect that the data pin down once the others are known.

    `guess(position, problem)` returns a centre and a scale for that effect in each person. It may
    use anything but the effect itself and the effects in `ignores`. Every move then keeps the
    effect's standardised place. A poor guess slows the sampler but cannot bias it.
    """

    effect: str
    guess: Callable[[Position, Problem], tuple[Array, Array]]
    ignores: Block = ()


@dataclass(frozen=True)
class Ridge:
    """A hint: an effect that the data often bound on one side only, and the partner it drags along.

    `held(effects, observations)` is the combination of the two that the data do pin down.
    `partner_at(held, effects, observations)` inverts it, giving NaN if no partner fits.
    """

    effect: str
    partner: str
    held: Callable[[Named, Any], Array]
    partner_at: Callable[[Array, Named, Any], Array]


@dataclass(frozen=True)
class Term:
    """One summand of each person's log-likelihood, and the effects it does not use."""

    log_likelihood: Callable[[Named, Array, Named, Any], Array]
    ignores: Block = ()


@dataclass(frozen=True)
class SampledModel:
    """A hierarchical model.

    Each term is called as `log_likelihood(effects, member, shared_logit, observations)`.
    `shared` names proportions that everyone has in common. `share` names the weight of the class,
    if there is one, and `member_effects` are those that only its members have. `blocks`, `anchor`
    and `ridge` are hints: effects that trade off against each other belong in one block.
    """

    effects: Block
    terms: tuple[Term, ...]
    shared: Block = ()
    share: str | None = None
    member_effects: Block = ()
    blocks: tuple[Block, ...] = ()
    anchor: Anchor | None = None
    ridge: Ridge | None = None
    built_in: str | None = None  # a name for its compiled code, if all of that is simkit's own

    @property
    def common_blocks(self) -> tuple[Block, ...]:
        return self._blocks_of(e for e in self.effects if e not in self.member_effects)

    @property
    def member_blocks(self) -> tuple[Block, ...]:
        return self._blocks_of(self.member_effects)

    @property
    def whole_member_blocks(self) -> tuple[Block, ...]:
        """Without those that lie within another, so that each member effect is in one."""
        blocks = self.member_blocks
        return tuple(one for one in blocks if not any(set(one) < set(other) for other in blocks))

    @property
    def free_blocks(self) -> tuple[Block, ...]:
        """Every effect but the anchored one."""
        return self.common_blocks + self.member_blocks

    @property
    def free_effects(self) -> Block:
        return tuple(dict.fromkeys(name for block in self.free_blocks for name in block))

    @property
    def population_blocks(self) -> tuple[Block, ...]:
        """Effects whose populations move together, and shared parameters that move with them.

        What the data pin down best can share one move, and so one evaluation of the likelihood.
        """
        first, *others = self.common_blocks or ((),)
        first = ((self.anchor.effect,) if self.anchor else ()) + first + self.shared
        return (first, *others, *self.member_blocks)

    def _blocks_of(self, effects: Iterable[str]) -> tuple[Block, ...]:
        free = [e for e in effects if not self.anchor or e != self.anchor.effect]
        hinted = [tuple(e for e in block if e in free) for block in self.blocks]
        rest = tuple(e for e in free if not any(e in block for block in hinted))
        return tuple(block for block in (rest, *hinted) if block)


def term_value(term: Term, position: Position, problem: Problem) -> Array:
    effects = {name: x for name, x in position.effects.items() if name not in term.ignores}
    return term.log_likelihood(
        effects, position.member, position.shared_logit, problem.observations
    )


def log_likelihood(model: SampledModel, position: Position, problem: Problem) -> Array:
    """Each person's log-likelihood."""
    return sum((term_value(term, position, problem) for term in model.terms), jnp.zeros(()))


def z_score(name: str, position: Position, problem: Problem) -> Array:
    return (position.effects[name] - problem.each(position.mean[name])) / position.sd[name]


def log_population(names: Iterable[str], position: Position, problem: Problem) -> Array:
    """Each person's log density of the named effects, without the factor of 2 pi."""
    density = jnp.zeros(position.member.shape)
    for name in names:
        density -= z_score(name, position, problem) ** 2 / 2 + jnp.log(position.sd[name])
    return density


def log_prior(names: Iterable[str], position: Position, problem: Problem) -> Array:
    """The unnormalised prior of the named effects' means and SDs."""
    density = jnp.zeros(())
    for name in names:
        location, scale = problem.priors[f"{name}_mean"]
        density -= (((position.mean[name] - location) / scale) ** 2).sum() / 2
        density -= (position.sd[name] / problem.priors[f"{name}_sd"][0]) ** 2 / 2
    return density


def log_beta_on_logit(logit: Array, shapes: Array) -> Array:
    """The unnormalised density of the logit of a Beta variable."""
    return shapes[0] * logit - (shapes[0] + shapes[1]) * jax.nn.softplus(logit)


def applies(model: SampledModel, name: str, position: Position) -> Array:
    """Who has this effect."""
    return position.member if name in model.member_effects else jnp.ones_like(position.member)
