"""The model of plateau.py, with every learner reaching mastery within one cycle of their onset."""

from simkit.hebb.model import Model
from simkit.hebb.models.no_learning import TOGETHER, UNLEARNED, unlearned
from simkit.hebb.models.onset import ONSET_EFFECT
from simkit.hebb.models.plateau import PLATEAU_EFFECT, rising
from simkit.hebb.scale import Scale
from simkit.hierarchy.curves import Curve, Person, Values
from simkit.hierarchy.model import Members


def learner(person: Person, x: Values, repeated: bool, scale: Scale) -> Curve:
    if not repeated:
        return unlearned(person, x, repeated, scale)
    return rising(person, x, repeated, scale, mastered_in=1 / scale.span)


STEP = Model(
    "step",
    unlearned,
    UNLEARNED,
    Members(learner, (ONSET_EFFECT, PLATEAU_EFFECT)),
    blocks=(TOGETHER, ("onset",), ("plateau",)),
)
