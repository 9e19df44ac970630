"""Everyone learns, each from an onset of their own: the learner of Musfeld et al. (2023)."""

import jax.numpy as jnp
import numpy as np

from simkit.hebb.model import Curve, Effect, Model, Person, Unit
from simkit.hebb.models.no_learning import BASELINE, TREND
from simkit.hebb.scale import Scale, Values, logistic
from simkit.inference.model import Ridge


def onset(person: Person, scale: Scale) -> Values:
    return scale.last_onset * logistic(person.onset)


def rate(person: Person, scale: Scale) -> Values:
    return scale.min_rate + (scale.max_rate - scale.min_rate) * logistic(person.rate)


def asymptote(person: Person, scale: Scale) -> Values:
    room = scale.max_asymptote - scale.min_asymptote
    return scale.min_asymptote + room * logistic(person.asymptote)


def learner(person: Person, x: Values, repeated: bool, scale: Scale) -> Curve:
    logit = person.baseline + person.trend * x
    if repeated:
        logit = logit + rate(person, scale) * (x - onset(person, scale)).clip(min=0)
    # As published, the asymptote scales a learner's fillers too.
    return Curve(logit, asymptote(person, scale))


def onset_cycle(person: Person, scale: Scale) -> Values:
    return scale.first_cycle + scale.span * onset(person, scale)


def cycles_to_mastery(person: Person, scale: Scale) -> Values:
    """From the onset until 90% of the way from baseline to asymptote, leaving the trend aside."""
    return scale.span * np.log1p(9 / logistic(person.baseline)) / rate(person, scale)


# A hint for the sampler. The data say when the curve has risen by about this many logits, far
# better than when it began or how fast it went.
RISE = 1.1


def time_of_rise(effects: dict[str, Values], observations: Values) -> Values:
    person, scale = Person(**effects), observations.scale
    return onset(person, scale) + RISE / rate(person, scale)


def onset_for(time: Values, effects: dict[str, Values], observations: Values) -> Values:
    start = time - RISE / rate(Person(**effects), observations.scale)
    return jnp.log(start / (observations.scale.last_onset - start))


ASYMPTOTE = Effect(
    "asymptote", (0, 1.5), 1.5, (1.0, 0.8), unit=Unit("asymptote_accuracy", asymptote)
)
LEARNING = (
    Effect("onset", (0, 1.5), 1.5, (-0.5, 1.1), True, Unit("onset_cycle", onset_cycle)),
    Effect("rate", (-3, 1.5), 1.5, (-3.2, 1.0), True, Unit("cycles_to_mastery", cycles_to_mastery)),
    ASYMPTOTE,
)

ONSET = Model(
    "onset",
    learner,
    (BASELINE, TREND, *LEARNING),
    blocks=(("asymptote",), ("onset", "rate")),
    ridge=Ridge("rate", "onset", time_of_rise, onset_for),
)
