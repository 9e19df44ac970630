"""The built-in models, one to a file."""

from simkit.hebb.models.gradual import GRADUAL
from simkit.hebb.models.lapse import LAPSE
from simkit.hebb.models.mixture import MIXTURE
from simkit.hebb.models.no_learning import NO_LEARNING
from simkit.hebb.models.onset import ONSET
from simkit.hebb.models.plateau import PLATEAU
from simkit.hebb.models.step import STEP

MODELS = {
    model.name: model for model in (NO_LEARNING, LAPSE, GRADUAL, ONSET, MIXTURE, STEP, PLATEAU)
}
