"""Some people learn and the rest do not (Musfeld, Souza & Oberauer 2023).

    a learner:      the curve of onset.py
    a non-learner:  accuracy = logistic(baseline + trend x)

A person is a learner with probability learner_share, which the paper calls lambda.
"""

from simkit.hebb.model import Model
from simkit.hebb.models.no_learning import BASELINE, TREND
from simkit.hebb.models.onset import LEARNING, ONSET, learner
from simkit.hebb.scale import Scale
from simkit.hierarchy.curves import Curve, Person, Values
from simkit.hierarchy.model import Members


def non_learner(person: Person, x: Values, repeated: bool, scale: Scale) -> Curve:
    return Curve(person.baseline + person.trend * x)


MIXTURE = Model(
    "mixture",
    non_learner,
    (BASELINE, TREND),
    Members(learner, LEARNING, share="learner_share", truth=0.7),
    blocks=ONSET.blocks,
    ridge=ONSET.ridge,
)
