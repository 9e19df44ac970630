"""Nobody learns: the repeated list is remembered like any filler.

    accuracy = logistic(baseline + trend x)

Musfeld et al. (2023) write theta for accuracy, alpha for baseline and beta_cycle for trend. Their
cycle is x, which runs from 0 in the first cycle to 1 in the last.
"""

from simkit.hebb.model import Effect, Model
from simkit.hebb.scale import Scale
from simkit.hierarchy.curves import Curve, Person, Values, logistic
from simkit.hierarchy.parameters import Unit


def non_learner(person: Person, x: Values, repeated: bool, scale: Scale) -> Curve:
    return Curve(person.baseline + person.trend * x)


def baseline_accuracy(person: Person, scale: Scale) -> Values:
    """In the first cycle, before any asymptote is applied."""
    return scale.chance + (1 - scale.chance) * logistic(person.baseline)


BASELINE = Effect(
    "baseline",
    mean_prior=(0, 1.5),
    sd_prior=1,
    truth=(0.5, 0.7),
    unit=Unit("baseline_accuracy", baseline_accuracy),
)
TREND = Effect("trend", mean_prior=(0, 0.5), sd_prior=0.5, truth=(0.1, 0.3))

NO_LEARNING = Model("no-learning", non_learner, (BASELINE, TREND), learns=False)
