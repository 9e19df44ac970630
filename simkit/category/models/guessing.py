"""How a person guesses: their preferences among the responses, which every model has.

Preferences are the softmax of one effect for each response; with two, one effect is enough. Over
the session they may drift towards the commoner categories, which raises the share of right answers
without any learning:

    preference[t] = (1 - g) softmax(own) + g softmax(own + drift log frequency)
    g = 5 x / (1 + 4 x),  where x runs from 0 to 1 over the session
"""

import dataclasses
from collections.abc import Mapping
from functools import cache

from simkit.category.models.base import Model, Scale
from simkit.hierarchy.curves import Values, exp, log
from simkit.hierarchy.model import Effect

DRIFT = Effect("drift", mean_prior=(0, 0.75), sd_prior=0.5, truth=(0, 0.2))


@cache
def for_categories(model: Model, count: int) -> Model:
    """With the effects of guessing among so many responses, in place of any that it has."""
    own = [x for x in model.effects if not x.name.startswith("preference") and x != DRIFT]
    scale = 1 if count == 2 else 0.7
    preferences = [
        Effect(name, (0, scale), scale, truth=(0, 0.5 * scale)) for name in _names(count)
    ]
    return dataclasses.replace(model, effects=(*own, *preferences, DRIFT))


def preferences(effects: Mapping[str, Values], trial: Values, scale: Scale) -> list[Values]:
    """The chance of each response in a guess."""
    own = [effects[name] for name in _names(len(scale.frequencies))]
    own = [-own[0] / 2, own[0] / 2] if len(own) == 1 else own
    pairs = zip(own, scale.frequencies, strict=True)
    first, last = _softmax(own), _softmax([x + effects["drift"] * log(f) for x, f in pairs])
    x = ((trial - 1) / (scale.trials - 1)).clip(max=1)
    drifted = 5 * x / (1 + 4 * x)
    return [a + drifted * (b - a) for a, b in zip(first, last, strict=True)]


def _names(count: int) -> list[str]:
    return ["preference"] if count == 2 else [f"preference_{n}" for n in range(1, count + 1)]


def _softmax(logits: list[Values]) -> list[Values]:
    """Written out, as it serves NumPy and JAX alike."""
    weights = [exp(x.clip(-40, 40)) for x in logits]
    total = sum(weights)
    return [weight / total for weight in weights]
