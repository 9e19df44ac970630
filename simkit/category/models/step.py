"""Some people improve, each from one trial to the next.

k = k0 + (k1 - k0) progress,  with k0 as in no_learning.py

progress        rises in a straight line over one trial, and is a half at the learning trial
learning trial  1 + (trials - 1) logistic(halfway)
k1              min_removed + (1 - min_removed) max(logistic(plateau), k0)

Were k1 measured from k0, the two would trade off in everyone who learns at once.
"""

from simkit.category.models.base import Model, Scale
from simkit.category.models.no_learning import START, unlearned
from simkit.hierarchy.curves import Curve, Person, Values, logistic
from simkit.hierarchy.model import Effect, Members
from simkit.hierarchy.parameters import Unit

SHARE = "improver_share"
TINY = 1e-9  # so that nothing is divided by 0


def time_to_halfway(person: Person, scale: Scale) -> Values:
    return (scale.trials - 1) * logistic(person.halfway) + TINY


def learning_trial(person: Person, scale: Scale) -> Values:
    return 1 + time_to_halfway(person, scale)


def errors_removed(person: Person, scale: Scale) -> Values:
    unknown_at_plateau = (1 - scale.min_removed) * logistic(-person.plateau)
    return (1 - unknown_at_plateau / (logistic(-person.start) + TINY)).clip(min=scale.min_removed)


def plateau_accuracy(person: Person, scale: Scale) -> Values:
    return scale.balanced(risen(person, 1.0, scale).accuracy())


def risen(person: Person, progress: Values, scale: Scale) -> Curve:
    return Curve(person.start, removed=errors_removed(person, scale) * progress)


def stepped(trial: Values, time: Values) -> Values:
    """`time` counts from the first trial, on which nobody can have learned anything."""
    return ((trial - 0.5 - time).clip(0, 1)) * (trial > 1)


def improver(person: Person, trial: Values, scale: Scale) -> Curve:
    return risen(person, stepped(trial, time_to_halfway(person, scale)), scale)


HALFWAY = Effect(
    "halfway",
    mean_prior=(-1, 1.5),
    sd_prior=1.5,
    truth=(-1.2, 1.2),
    unit=Unit("learning_trial", learning_trial),
)
PLATEAU_EFFECT = Effect(
    "plateau",
    mean_prior=(1, 1.5),
    sd_prior=1.5,
    truth=(2, 0.8),
    unit=Unit("plateau_accuracy", plateau_accuracy),
    more_units=(Unit("errors_removed", errors_removed),),
)
STEP = Model(
    "step",
    unlearned,
    (START,),
    Members(improver, (HALFWAY, PLATEAU_EFFECT), SHARE),
)
