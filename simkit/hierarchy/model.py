"""What a hierarchical model is made of: a curve, a table of effects and hints for the sampler."""

import itertools
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar

import jax
import jax.numpy as jnp
import numpy as np

from simkit.base.errors import InputError
from simkit.base.user_code import reporting
from simkit.hierarchy.curves import AnyScale, Curve, Person, Values
from simkit.hierarchy.likelihoods.base import Likelihood
from simkit.hierarchy.parameters import Parameter, Parameters, Unit
from simkit.inference.priors import Beta, HalfNormal, Normal
from simkit.inference.sampled_model import Block, Ridge

SHARE_PRIOR = Beta(1, 1)


@dataclass(frozen=True)
class Effect:
    """Something that is Normal over people."""

    name: str
    mean_prior: tuple[float, float]  # Normal: location, scale
    sd_prior: float  # HalfNormal: scale
    truth: tuple[float, float]  # the mean and SD to simulate from
    unit: Unit | None = field(default=None, kw_only=True)
    more_units: tuple[Unit, ...] = field(default=(), kw_only=True)
    # A model without it takes it to be 0 in everyone, and so does a pilot of such a model.
    zero_if_absent: bool = field(default=False, kw_only=True)
    # A hint for the sampler: a person's data often say only that it is below some value, or above.
    one_sided: bool = field(default=False, kw_only=True)

    @property
    def units(self) -> tuple[Unit, ...]:
        return (self.unit, *self.more_units) if self.unit else ()

    @property
    def mean(self) -> Parameter:
        prior = Normal(*self.mean_prior)
        return Parameter(
            f"{self.name}_mean", prior, self.truth[0], self.unit, by_group=True, effect=self.name
        )

    @property
    def sd(self) -> Parameter:
        prior = HalfNormal(self.sd_prior)
        return Parameter(f"{self.name}_sd", prior, self.truth[1], effect=self.name)


@dataclass(frozen=True)
class Members:
    """The second class of a mixture: its curve, its further effects, and its share."""

    curve: Callable[..., Curve]
    effects: tuple[Effect, ...]
    share: str = "learner_share"
    truth: float = 0.7

    def __post_init__(self) -> None:
        object.__setattr__(self, "effects", tuple(self.effects))


@dataclass(frozen=True)
class Model:
    """`curve(person, ...)` gives everyone's accuracy, or that of non-members.

    The paradigm says what else a curve is given. `learns` says whether choosing this model is a
    claim of learning. Effects that trade off belong in one of `blocks`.
    """

    onset_unit: ClassVar[str | None] = None  # the paradigm's name for when learning begins

    name: str
    curve: Callable[..., Curve]
    effects: tuple[Effect, ...]
    members: Members | None = None
    learns: bool = True
    blocks: tuple[Block, ...] = ()
    ridge: Ridge | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "effects", tuple(self.effects))
        object.__setattr__(self, "blocks", tuple(map(tuple, self.blocks)))
        names = [effect.name for effect in self.all_effects]
        if not self.effects or len(set(names)) < len(names):
            raise InputError(f"Model {self.name!r} needs effects, each with a name of its own.")
        for one, other in itertools.combinations(map(set, self.blocks), 2):
            if one & other and not (one < other or other < one):
                raise InputError(
                    f"Two blocks of model {self.name!r} overlap. One may only lie within the other."
                )

    @property
    def all_effects(self) -> tuple[Effect, ...]:
        return self.effects + (self.members.effects if self.members else ())

    @property
    def onset(self) -> Effect | None:
        """Whatever its name and form, the effect that says when a person begins to learn."""
        with_unit = (e for e in self.all_effects if e.unit and e.unit.name == self.onset_unit)
        return next(with_unit, None)

    @property
    def of_session(self) -> tuple[str, ...]:
        """The effects that episodes have in common when they are interleaved in one session."""
        return ()

    @property
    def share_of_learners(self) -> str | None:
        return self.members.share if self.members and self.learns else None

    @property
    def units(self) -> dict[str, Effect]:
        """The name of each natural unit, and the effect that it is a reading of."""
        return {unit.name: effect for effect in self.all_effects for unit in effect.units}

    @property
    def headlines(self) -> list[str]:
        """The quantities that answer who learns, when and how fast."""
        units = [k for k in self.units if k in self.of_members() or not self.members]
        return [*filter(None, [self.share_of_learners]), *units]

    @property
    def names(self) -> set[str]:
        """Of its own parameters and its units."""
        moments = (x.name for effect in self.all_effects for x in (effect.mean, effect.sd))
        return {*moments, *self.units, *([self.members.share] if self.members else [])}

    @property
    def absent_values(self) -> dict[str, float]:
        """What its parameters come to where another model was fitted or simulated without them."""
        optional = (effect for effect in self.all_effects if effect.zero_if_absent)
        return {x.name: 0.0 for effect in optional for x in (effect.mean, effect.sd)}

    def parameters(self, likelihood: Likelihood) -> Parameters:
        listed = [*likelihood.parameters, *(effect.mean for effect in self.all_effects)]
        listed += [effect.sd for effect in self.all_effects]
        if self.members:
            share = Parameter(self.members.share, SHARE_PRIOR, self.members.truth, by_group=True)
            listed.insert(0, share)
        named = {parameter.name: parameter for parameter in listed}
        if len(named) < len(listed):
            raise InputError(
                f"Model {self.name!r} and likelihood {likelihood.name!r} have parameters of one "
                "name."
            )
        return named

    def curve_of(self, effects: Mapping[str, Values], member: Values, *where: Any) -> Curve:
        """Each person's curve, whichever class they are in. It sees only the effects given."""

        def person(table: tuple[Effect, ...]) -> Person:
            return Person(**{e.name: effects[e.name] for e in table if e.name in effects})

        with reporting(f"The curve of model {self.name!r}"):
            outside = Curve(*self.curve(person(self.effects), *where))
            if not self.members:
                return outside
            inside = Curve(*self.members.curve(person(self.all_effects), *where))
        choose: Any = jnp.where if isinstance(member, jax.Array) else np.where
        return Curve(
            *(a if a is b else choose(member, a, b) for a, b in zip(inside, outside, strict=True))
        )

    def in_units(self, effects: Mapping[str, Values], scale: AnyScale) -> dict[str, np.ndarray]:
        person = Person(**effects)
        units = [unit for effect in self.all_effects for unit in effect.units]
        with reporting(f"A unit of model {self.name!r}"):
            return {unit.name: np.asarray(unit.convert(person, scale), float) for unit in units}

    def of_members(self) -> set[str]:
        """The effects and units that only members have."""
        effects = self.members.effects if self.members else ()
        return {e.name for e in effects} | {unit.name for e in effects for unit in e.units}
