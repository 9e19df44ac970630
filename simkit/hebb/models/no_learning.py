"""Nobody learns, though the repeated list may be easier or harder than the fillers.

    filler:         accuracy = logistic(baseline + trend x + bend arch(x))
    repeated list:  accuracy = logistic(baseline + trend x + bend arch(x) + lead)

x runs from 0 in the first cycle to 1 in the last. The arch, 9 x (1 - x) / (1 + 3 x), is 0 at both
ends and 1 a third of the way in. It lets practice be fast at first and level off, which could
otherwise pass for learning.
"""

from simkit.hebb.model import Effect, Model
from simkit.hebb.scale import Scale
from simkit.hierarchy.curves import Curve, Person, Values, logistic
from simkit.hierarchy.parameters import Unit


def unlearned(person: Person, x: Values, repeated: bool, scale: Scale) -> Curve:
    arch = 9 * x * (1 - x) / (1 + 3 * x)
    logit = person.baseline + person.trend * x + person.bend * arch
    return Curve(logit + person.lead if repeated else logit)


def baseline_accuracy(person: Person, scale: Scale) -> Values:
    """Of the fillers in the first cycle, before any asymptote is applied."""
    return scale.chance + (1 - scale.chance) * logistic(person.baseline)


BASELINE = Effect(
    "baseline",
    mean_prior=(0, 1.5),
    sd_prior=1,
    truth=(0.5, 0.7),
    unit=Unit("baseline_accuracy", baseline_accuracy),
)
TREND = Effect("trend", mean_prior=(0, 0.5), sd_prior=0.5, truth=(0.1, 0.3))
BEND = Effect("bend", mean_prior=(0, 0.3), sd_prior=0.2, truth=(0, 0.1), zero_if_absent=True)
LEAD = Effect(
    "lead",
    mean_prior=(0, 0.3),
    sd_prior=0.4,
    truth=(0, 0.2),
    repeated_only=True,
    zero_if_absent=True,
)
UNLEARNED = (BASELINE, TREND, BEND, LEAD)

# A hint for the sampler: given a person's learning, these are all but Gaussian.
TOGETHER = tuple(effect.name for effect in UNLEARNED)

NO_LEARNING = Model("no-learning", unlearned, UNLEARNED, learns=False, blocks=(TOGETHER,))
