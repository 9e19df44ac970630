"""The built-in models, one to a file."""

from typing import Any

from simkit.errors import InputError, unknown
from simkit.hebb.model import Model
from simkit.hebb.models.gradual import GRADUAL
from simkit.hebb.models.lapse import LAPSE
from simkit.hebb.models.mixture import MIXTURE
from simkit.hebb.models.no_learning import NO_LEARNING
from simkit.hebb.models.onset import ONSET
from simkit.user_code import load_object

BUILT_IN = {model.name: model for model in (NO_LEARNING, LAPSE, GRADUAL, ONSET, MIXTURE)}


def find(reference: Any) -> Model:
    """A model from its name or from `module:object`; or the model itself."""
    if isinstance(reference, str) and ":" not in reference:
        if reference not in BUILT_IN:
            raise unknown("model", reference, BUILT_IN)
        return BUILT_IN[reference]
    model = load_object(reference)
    if not isinstance(model, Model):
        raise InputError(f"{reference!r} is not a simkit.hebb.Model.")
    return model


def is_built_in(model: Model) -> bool:
    return BUILT_IN.get(model.name) == model
