"""Some people improve, each as abruptly or as slowly as they do.

As in step.py, with

    progress  = 1 / (1 + ((learning trial - 1) / (trial - 1)) ^ steepness)
    steepness = 1 + exp(-slowness)

At a steepness of 1 the curve rises from the first trial, ever more slowly. A high one is a step.
"""

from simkit.category.models.base import Model, Scale
from simkit.category.models.no_learning import START, unlearned
from simkit.category.models.step import HALFWAY, PLATEAU_EFFECT, SHARE, risen, time_to_halfway
from simkit.hierarchy.curves import MAX_LOGIT, Curve, Person, Values, exp, log, logistic
from simkit.hierarchy.model import Effect, Members
from simkit.hierarchy.parameters import Unit

STEEPEST = 1e9
NO_TIME = 1e-30  # before the first trial


def improver(person: Person, trial: Values, scale: Scale) -> Curve:
    ahead = log(time_to_halfway(person, scale)) - log(trial - 1 + NO_TIME)
    steepness = 1 / (logistic(person.slowness) + 1 / STEEPEST)
    against = exp((ahead * steepness).clip(-MAX_LOGIT, MAX_LOGIT))
    return risen(person, 1 / (1 + against), scale)


def rise_trials(person: Person, scale: Scale) -> Values:
    """From a tenth of the way up to nine tenths."""
    ratio = 9 ** logistic(person.slowness)
    return time_to_halfway(person, scale) * (ratio - 1 / ratio)


SLOWNESS = Effect(
    "slowness",
    mean_prior=(-1.5, 1.5),
    sd_prior=1,
    truth=(-2, 0.6),
    unit=Unit("rise_trials", rise_trials),
    one_sided=True,
)
PLATEAU = Model(
    "plateau",
    unlearned,
    (START,),
    Members(improver, (HALFWAY, SLOWNESS, PLATEAU_EFFECT), SHARE),
    blocks=(
        ("halfway", "slowness", "plateau"),
        ("halfway",),
        ("slowness",),
        ("plateau",),
    ),
)
