"""What a Hebb model is made of: all that a user's own needs can be imported from here."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from simkit.hebb.scale import Scale
from simkit.hierarchy import model as general
from simkit.hierarchy.curves import Curve, Values, logistic
from simkit.hierarchy.model import Members
from simkit.hierarchy.parameters import Unit
from simkit.inference.sampled_model import Ridge

__all__ = ["Curve", "Effect", "Members", "Model", "Ridge", "Unit", "logistic"]


@dataclass(frozen=True)
class Effect(general.Effect):
    repeated_only: bool = False  # the fillers do not depend on it, which saves time


class Model(general.Model):
    """`curve(person, x, repeated, scale)` gives everyone's accuracy, or that of non-members.

    `x` is the cycle scaled to [0, 1], and `repeated` is a plain bool.
    """

    onset_unit = "onset_cycle"

    @property
    def repeated_only(self) -> tuple[str, ...]:
        return tuple(e.name for e in self.all_effects if isinstance(e, Effect) and e.repeated_only)

    @property
    def of_session(self) -> tuple[str, ...]:
        return tuple(e.name for e in self.effects if e.name not in self.repeated_only)

    @property
    def headlines(self) -> list[str]:
        return [
            name for name in super().headlines if name != "baseline_accuracy" or not self.learns
        ]

    def curve_at(
        self,
        effects: Mapping[str, Values],
        member: Values,
        x: Values,
        scale: Scale,
        *,
        repeated: bool,
    ) -> Curve:
        # A curve never sees an effect that the sampler believes it does not use.
        seen = {k: own for k, own in effects.items() if repeated or k not in self.repeated_only}
        return self.curve_of(seen, member, x, repeated, scale)

    def accuracy(
        self,
        effects: Mapping[str, Values],
        member: Values,
        cycles: np.ndarray,
        scale: Scale,
        added: Values = (0.0, 0.0),
    ) -> np.ndarray:
        """(..., person) effects -> (..., person, cycle, 2): fillers, then the repeated list.

        `added` has logits to add, with the same last axis.
        """
        columns = {name: np.asarray(x, float)[..., None] for name, x in effects.items()}
        sides = []
        for repeated in (False, True):
            curve = self.curve_at(
                columns, member[..., None], scale.x(cycles), scale, repeated=repeated
            )
            curve = curve._replace(logit=curve.logit + np.asarray(added)[..., int(repeated)])
            accuracy = np.asarray(curve.accuracy(scale.chance), float)
            sides.append(np.broadcast_to(accuracy, (*member.shape, len(cycles))))
        return np.stack(sides, -1)


def by_list(accuracy: np.ndarray, lists: int) -> np.ndarray:
    """From the two sides to every list of a cycle, of which the last is the repeated one."""
    return accuracy[..., [0] * (lists - 1) + [1]]
