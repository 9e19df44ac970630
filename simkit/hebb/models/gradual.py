"""The classic account: everyone gains a little with each repetition, from the first.

It is no_learning.py, with `gain x` added to the repeated list's logit.
"""

from simkit.hebb.model import Effect, Model
from simkit.hebb.models.no_learning import TOGETHER, UNLEARNED, unlearned
from simkit.hebb.scale import Scale
from simkit.hierarchy.curves import Curve, Person, Values
from simkit.hierarchy.parameters import Unit


def gradual(person: Person, x: Values, repeated: bool, scale: Scale) -> Curve:
    logit = unlearned(person, x, repeated, scale).logit
    return Curve(logit + person.gain * x if repeated else logit)


def gain_per_cycle(person: Person, scale: Scale) -> Values:
    """In logits."""
    return person.gain / scale.span


GAIN = Effect(
    "gain",
    mean_prior=(0, 1.5),
    sd_prior=1,
    truth=(1.5, 0.7),
    repeated_only=True,
    unit=Unit("gain_per_cycle", gain_per_cycle),
)

GRADUAL = Model("gradual", gradual, (*UNLEARNED, GAIN), blocks=((*TOGETHER, "gain"),))
