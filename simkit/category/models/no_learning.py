"""Nobody learns. A person may know something from the start.

k = logistic(start)
"""

from simkit.category.models.base import Model, Scale
from simkit.hierarchy.curves import Curve, Person, Values, logistic
from simkit.hierarchy.model import Effect
from simkit.hierarchy.parameters import Unit


def unlearned(person: Person, trial: Values, scale: Scale) -> Curve:
    return Curve(person.start)


def start_accuracy(person: Person, scale: Scale) -> Values:
    return scale.balanced(logistic(person.start))


START = Effect(
    "start",
    mean_prior=(-3, 1.5),
    sd_prior=1,
    truth=(-4, 0.5),
    unit=Unit("start_accuracy", start_accuracy),
    one_sided=True,
)
NO_LEARNING = Model("no-learning", unlearned, (START,), learns=False)
