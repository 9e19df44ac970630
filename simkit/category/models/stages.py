"""Some people improve in two steps: the three states of Abolfazli et al. (2020).

As in step.py, where the learning trial is that of the second step. The first comes after a share
logistic(first) of the time to it, and goes a share logistic(middle) of the way up.
"""

from simkit.category.models import step
from simkit.category.models.base import Model, Scale
from simkit.category.models.no_learning import START, unlearned
from simkit.category.models.step import HALFWAY, PLATEAU_EFFECT, SHARE, stepped
from simkit.hierarchy.curves import Curve, Person, Values, logistic
from simkit.hierarchy.model import Effect, Members
from simkit.hierarchy.parameters import Unit


def first_step_trial(person: Person, scale: Scale) -> Values:
    return 1 + step.time_to_halfway(person, scale) * logistic(person.first)


def middle_accuracy(person: Person, scale: Scale) -> Values:
    return scale.balanced(step.risen(person, logistic(person.middle), scale).accuracy())


def improver(person: Person, trial: Values, scale: Scale) -> Curve:
    time = step.time_to_halfway(person, scale)
    middle = logistic(person.middle)
    first, second = stepped(trial, time * logistic(person.first)), stepped(trial, time)
    return step.risen(person, middle * first + (1 - middle) * second, scale)


FIRST = Effect(
    "first",
    mean_prior=(0, 1),
    sd_prior=1,
    truth=(-0.5, 0.6),
    unit=Unit("first_step_trial", first_step_trial),
)
MIDDLE = Effect(
    "middle",
    mean_prior=(0, 0.7),
    sd_prior=0.5,
    truth=(0.5, 0.3),
    unit=Unit("middle_accuracy", middle_accuracy),
)
STAGES = Model(
    "stages",
    unlearned,
    (START,),
    Members(improver, (HALFWAY, PLATEAU_EFFECT, FIRST, MIDDLE), SHARE),
    blocks=(
        ("halfway", "plateau", "first", "middle"),
        ("halfway", "first"),
        ("middle",),
    ),
)
