"""Some people learn: from an onset of their own, they get rid of a share of their errors.

    fillers, and a non-learner's repeated list u:  as in no_learning.py
    a learner's repeated list:  u + (1 - u) removed (1 - 0.1 ^ (since the onset / mastery))

    onset    from the first cycle to the second-to-last
    mastery  2 logistic(slowness) sessions
    removed  min_removed + (1 - min_removed) logistic(plateau)

The floor under `removed` is what tells a learner from a non-learner.
"""

import math

from simkit.hebb.model import Effect, Model
from simkit.hebb.models.no_learning import TOGETHER, UNLEARNED, unlearned
from simkit.hebb.models.onset import MASTERY, ONSET_EFFECT, onset, onset_at
from simkit.hebb.scale import Scale
from simkit.hierarchy.curves import Curve, Person, Values, exp, logistic
from simkit.hierarchy.model import Members
from simkit.hierarchy.parameters import Unit
from simkit.inference.sampled_model import Ridge

SLOWEST = 2  # sessions to mastery
FASTEST = 1e-12  # so that nothing is divided by 0


def mastery(person: Person) -> Values:
    return SLOWEST * logistic(person.slowness) + FASTEST


def errors_removed(person: Person, scale: Scale) -> Values:
    return scale.min_removed + (1 - scale.min_removed) * logistic(person.plateau)


def rising(person: Person, x: Values, repeated: bool, scale: Scale, mastered_in: Values) -> Curve:
    curve = unlearned(person, x, repeated, scale)
    since = (x - onset(person, scale)).clip(min=0)
    progress = 1 - exp(since * (math.log(1 - MASTERY) / mastered_in))
    return curve._replace(removed=errors_removed(person, scale) * progress)


def learner(person: Person, x: Values, repeated: bool, scale: Scale) -> Curve:
    if not repeated:
        return unlearned(person, x, repeated, scale)
    return rising(person, x, repeated, scale, mastery(person))


def cycles_to_mastery(person: Person, scale: Scale) -> Values:
    return scale.span * mastery(person)


def asymptote_accuracy(person: Person, scale: Scale) -> Values:
    """At the session's end, had learning run its course."""
    curve = unlearned(person, 1.0, True, scale)
    return curve._replace(removed=errors_removed(person, scale)).accuracy(scale.chance)


SLOWNESS = Effect(
    "slowness",
    mean_prior=(-2.2, 1.5),
    sd_prior=1,
    truth=(-2.7, 0.6),
    repeated_only=True,
    unit=Unit("cycles_to_mastery", cycles_to_mastery),
)
PLATEAU_EFFECT = Effect(
    "plateau",
    mean_prior=(1, 1.5),
    sd_prior=1,
    truth=(1.8, 0.6),
    repeated_only=True,
    unit=Unit("asymptote_accuracy", asymptote_accuracy),
    more_units=(Unit("errors_removed", errors_removed),),
)

# A hint for the sampler. The data say when the curve is this far into its time to mastery, far
# better than when it began or how fast it went.
MIDWAY = 0.35


def time_of_rise(effects: dict[str, Values], observations: Values) -> Values:
    person = Person(**effects)
    return onset(person, observations.scale) + MIDWAY * mastery(person)


def onset_for(time: Values, effects: dict[str, Values], observations: Values) -> Values:
    return onset_at(time - MIDWAY * mastery(Person(**effects)), observations.scale)


PLATEAU = Model(
    "plateau",
    unlearned,
    UNLEARNED,
    Members(learner, (ONSET_EFFECT, SLOWNESS, PLATEAU_EFFECT)),
    blocks=(TOGETHER, ("onset", "slowness", "plateau"), ("onset", "slowness"), ("plateau",)),
    ridge=Ridge("slowness", "onset", time_of_rise, onset_for),
)
