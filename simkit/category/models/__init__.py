"""The models of category learning, one to a file.

A model's curve is what a person knows, k: the share of trials on which they need not guess. Their
guesses follow their own preference among the responses, so that

    P(response r) = k [r is right] + (1 - k) preference[r]
    balanced accuracy = k + (1 - k) / categories
"""

from simkit.category.models.gradual import GRADUAL
from simkit.category.models.no_learning import NO_LEARNING
from simkit.category.models.plateau import PLATEAU
from simkit.category.models.stages import STAGES
from simkit.category.models.step import STEP

MODELS = {model.name: model for model in (NO_LEARNING, GRADUAL, STEP, PLATEAU, STAGES)}
