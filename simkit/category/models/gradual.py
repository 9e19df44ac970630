"""Some people improve, from the first trial on and ever more slowly.

As in step.py, with progress = 1 - 0.5 ^ ((trial - 1) / (learning trial - 1)).
"""

import math

from simkit.category.models.base import Model, Scale
from simkit.category.models.no_learning import START, unlearned
from simkit.category.models.step import HALFWAY, PLATEAU_EFFECT, SHARE, risen, time_to_halfway
from simkit.hierarchy.curves import Curve, Person, Values, exp
from simkit.hierarchy.model import Members


def improver(person: Person, trial: Values, scale: Scale) -> Curve:
    rate = math.log(0.5) / time_to_halfway(person, scale)
    return risen(person, 1 - exp((trial - 1) * rate), scale)


GRADUAL = Model(
    "gradual",
    unlearned,
    (START,),
    Members(improver, (HALFWAY, PLATEAU_EFFECT), SHARE),
)
