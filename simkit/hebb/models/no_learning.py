"""Nobody learns: the repeated list is remembered like any filler."""

from simkit.hebb.model import Curve, Effect, Model, Person, Unit
from simkit.hebb.scale import Scale, Values, logistic


def non_learner(person: Person, x: Values, repeated: bool, scale: Scale) -> Curve:
    return Curve(person.baseline + person.trend * x)


def baseline_accuracy(person: Person, scale: Scale) -> Values:
    """In the first cycle, before any asymptote is applied."""
    return scale.chance + (1 - scale.chance) * logistic(person.baseline)


BASELINE = Effect(
    "baseline", (0, 1.5), 1, (0.5, 0.7), unit=Unit("baseline_accuracy", baseline_accuracy)
)
TREND = Effect("trend", (0, 0.5), 0.5, (0.1, 0.3))

NO_LEARNING = Model("no-learning", non_learner, (BASELINE, TREND), learns=False)
