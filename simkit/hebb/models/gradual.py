"""The classic account: everyone gains a little with each repetition, from the first."""

from simkit.hebb.model import Curve, Effect, Model, Person, Unit
from simkit.hebb.models.no_learning import BASELINE, TREND
from simkit.hebb.scale import Scale, Values


def gradual(person: Person, x: Values, repeated: bool, scale: Scale) -> Curve:
    logit = person.baseline + person.trend * x
    return Curve(logit + person.gain * x if repeated else logit)


def gain_per_cycle(person: Person, scale: Scale) -> Values:
    """In logits."""
    return person.gain / scale.span


GAIN = Effect(
    "gain", (0, 1.5), 1, (1.5, 0.7), repeated_only=True, unit=Unit("gain_per_cycle", gain_per_cycle)
)

GRADUAL = Model("gradual", gradual, (BASELINE, TREND, GAIN), blocks=(("gain",),))
