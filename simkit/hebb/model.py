"""What a Hebb model is made of: a curve, a table of effects and hints for the sampler."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from simkit.errors import InputError
from simkit.hebb.scale import Scale, Values, logistic
from simkit.inference.model import Block, Ridge
from simkit.user_code import reporting

SHARE_PRIOR = (1.0, 1.0)
CORRELATION_PRIOR = (1.0, 5.0)
CORRELATION_TRUTH = 0.12

Person = SimpleNamespace  # a person's effects, by name


class Curve(NamedTuple):
    """Accuracy is chance + (asymptote - chance) logistic(logit)."""

    logit: Values
    asymptote: Values = 1.0


CurveFunction = Callable[[Person, Values, bool, Scale], Curve]


@dataclass(frozen=True)
class Unit:
    """An effect as people read it. `convert(person, scale)` must be monotonic in the effect."""

    name: str
    convert: Callable[[Person, Scale], Values]


@dataclass(frozen=True)
class Effect:
    """A parameter that is Normal over people."""

    name: str
    mean_prior: tuple[float, float]  # Normal: location, scale
    sd_prior: float  # HalfNormal: scale
    truth: tuple[float, float]  # the mean and SD to simulate from
    repeated_only: bool = False  # the fillers do not depend on it, which saves time
    unit: Unit | None = None


@dataclass(frozen=True)
class Members:
    """The second class of a mixture: its curve, its further effects, and its share."""

    curve: CurveFunction
    effects: tuple[Effect, ...]
    share: str = "learner_share"
    truth: float = 0.7


@dataclass(frozen=True)
class Model:
    """`curve(person, x, repeated, scale)` gives everyone's accuracy, or that of non-members.

    `x` is the cycle scaled to [0, 1] and `repeated` is a plain bool. `learns` says whether the
    repeated list can differ from the fillers. Effects that trade off belong in one of `blocks`.
    """

    name: str
    curve: CurveFunction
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

    @property
    def all_effects(self) -> tuple[Effect, ...]:
        return self.effects + (tuple(self.members.effects) if self.members else ())

    @property
    def priors(self) -> dict[str, tuple[float, ...]]:
        """The default prior of every population parameter."""
        table: dict[str, tuple[float, ...]] = (
            {self.members.share: SHARE_PRIOR} if self.members else {}
        )
        table["item_correlation"] = CORRELATION_PRIOR
        table |= {f"{effect.name}_mean": effect.mean_prior for effect in self.all_effects}
        return table | {f"{effect.name}_sd": (effect.sd_prior,) for effect in self.all_effects}

    @property
    def truth(self) -> dict[str, float]:
        """The default truth of every population parameter."""
        table = {self.members.share: self.members.truth} if self.members else {}
        table["item_correlation"] = CORRELATION_TRUTH
        table |= {f"{effect.name}_mean": effect.truth[0] for effect in self.all_effects}
        return table | {f"{effect.name}_sd": effect.truth[1] for effect in self.all_effects}

    def curve_of(
        self, effects: Mapping[str, Values], member: Values, x: Values, repeated: bool, scale: Scale
    ) -> Curve:
        """Each person's curve, whichever class they are in."""

        def person(table: tuple[Effect, ...]) -> Person:
            # A curve never sees an effect that the sampler believes it does not use.
            return Person(
                **{e.name: effects[e.name] for e in table if repeated or not e.repeated_only}
            )

        with reporting(f"The curve of model {self.name!r}"):
            outside = Curve(*self.curve(person(self.effects), x, repeated, scale))
            if not self.members:
                return outside
            inside = Curve(*self.members.curve(person(self.all_effects), x, repeated, scale))
        where: Any = jnp.where if isinstance(member, jax.Array) else np.where
        return Curve(
            *(a if a is b else where(member, a, b) for a, b in zip(inside, outside, strict=True))
        )

    def accuracy(
        self, effects: Mapping[str, Values], member: Values, cycles: np.ndarray, scale: Scale
    ) -> np.ndarray:
        """(..., person) effects -> (..., person, cycle, 2): fillers, then the repeated list."""
        columns = {name: np.asarray(x, float)[..., None] for name, x in effects.items()}
        sides = []
        for repeated in (False, True):
            logit, asymptote = self.curve_of(
                columns, member[..., None], scale.x(cycles), repeated, scale
            )
            accuracy = scale.chance + (asymptote - scale.chance) * logistic(logit)
            sides.append(np.broadcast_to(np.asarray(accuracy, float), (*member.shape, len(cycles))))
        return np.stack(sides, -1)

    def in_units(self, effects: Mapping[str, Values], scale: Scale) -> dict[str, np.ndarray]:
        person = Person(**effects)
        units = [effect.unit for effect in self.all_effects if effect.unit]
        with reporting(f"A unit of model {self.name!r}"):
            return {unit.name: np.asarray(unit.convert(person, scale), float) for unit in units}

    def of_members(self) -> set[str]:
        """The effects and units that only members have."""
        effects = self.members.effects if self.members else ()
        return {e.name for e in effects} | {e.unit.name for e in effects if e.unit}
