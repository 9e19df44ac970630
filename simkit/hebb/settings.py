"""The settings of a Hebb analysis."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field

from simkit.base.errors import InputError
from simkit.base.settings import Proportion, Settings
from simkit.hierarchy.floors import USUAL_FLOOR, Floor
from simkit.hierarchy.settings import (
    BaseCompareSettings,
    BaseFitSettings,
    BaseSelection,
    SamplingSettings,
)

COMPARED = ("no-learning", "gradual", "step", "plateau", "mixture")
PRESETS = {"paper": {"model": "mixture", "likelihood": "binomial"}}

Chance = Annotated[float, Field(ge=0, lt=1)]


class Bounds(Settings):
    min_removed: Floor = USUAL_FLOOR
    """The least share of their errors that a learner gets rid of, in plateau and step."""
    min_rate: Annotated[float, Field(ge=0)] = 3.0
    """The slowest learning in mixture and onset, in logits over the whole experiment."""
    max_rate: float = 500.0
    """The fastest learning."""
    min_asymptote: Proportion = 0.85
    """The lowest accuracy at which a learner may level off in those two."""
    max_asymptote: Proportion = 1.0
    """The highest such accuracy."""

    def model_post_init(self, context: Any) -> None:
        if self.min_rate >= self.max_rate:
            raise InputError("min_rate must be below max_rate.")
        if self.min_asymptote > self.max_asymptote:
            raise InputError("min_asymptote must not be above max_asymptote.")

    def changed(self) -> list[str]:
        """The bounds that are not at their defaults."""
        return [k for k, field in Bounds.model_fields.items() if getattr(self, k) != field.default]


class Selection(BaseSelection):
    sham: bool = False
    """Replace the repeated list with a random filler, so that nobody can have learned."""
    min_filler_accuracy: Proportion = 0.0
    """Exclude people below this accuracy on the fillers."""
    max_filler_accuracy: Proportion = 1.0
    """Exclude people above this accuracy on the fillers."""
    min_trials: Annotated[int, Field(ge=1)] = 1
    """Exclude people with fewer trials."""


class ModelSettings(Bounds, Selection, SamplingSettings):
    chance: Chance | None = None
    """The accuracy of guessing, for recognition and forced choice (0 unless the data store it)."""
    likelihood: Any = "empirical"
    """empirical, whose shape comes from the fillers; beta-binomial; binomial, which takes errors
    within a list for independent; or MODULE:OBJECT for your own."""
    preset: Literal["paper"] | None = None
    """paper: the published analysis, which is the mixture model with the binomial likelihood."""

    def with_preset(self) -> Self:
        """What was given wins over the preset."""
        preset = PRESETS[self.preset] if self.preset else {}
        known = {name: x for name, x in preset.items() if name in type(self).model_fields}
        return self.replace(**known | self.given())


class FitSettings(ModelSettings, BaseFitSettings):
    model: Any = "plateau"
    """plateau, step, gradual, no-learning, mixture, onset, lapse, or MODULE:OBJECT for your own."""
    awareness: str | None = None
    """A column with each person's yes or no, or the cycle in which they noticed the repetition."""
    awareness_is: Literal["cycle"] | None = None
    """Say that the numbers in that column are cycles, where they could be ratings or codes."""
    begun_by: list[int] | None = None
    """The cycles by which to give the share who have begun learning (the quartiles)."""


class CompareSettings(ModelSettings, BaseCompareSettings):
    models: Annotated[list[Any], Field(min_length=2)] = Field(
        default_factory=lambda: list(COMPARED)
    )
    """The models to compare. Your own count as more complex the more parameters they have."""
