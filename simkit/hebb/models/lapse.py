"""Nobody learns, but some people lapse: the mixture's two classes without its learning.

    most people:      accuracy = logistic(baseline + trend x)
    those who lapse:  accuracy = asymptote logistic(baseline + trend x)

Near ceiling the asymptote alone can make the mixture predict well. This shows whether it does.
"""

from dataclasses import replace

from simkit.hebb.model import Model
from simkit.hebb.models.mixture import non_learner
from simkit.hebb.models.no_learning import BASELINE, TREND
from simkit.hebb.models.onset import ASYMPTOTE, asymptote
from simkit.hebb.scale import Scale
from simkit.hierarchy.curves import Curve, Person, Values
from simkit.hierarchy.model import Members


def lapser(person: Person, x: Values, repeated: bool, scale: Scale) -> Curve:
    return Curve(person.baseline + person.trend * x, asymptote(person, scale))


LAPSE = Model(
    "lapse",
    non_learner,
    (BASELINE, TREND),
    Members(lapser, (replace(ASYMPTOTE, truth=(-0.7, 0.3)),), share="lapse_share", truth=0.3),
    learns=False,
)
