"""The settings of a fit or a comparison of category trials."""

from typing import Annotated, Any

from pydantic import Field

from simkit.base.errors import InputError
from simkit.category.reading.options import MAX_CATEGORIES
from simkit.category.settings import Judging
from simkit.hierarchy.floors import USUAL_FLOOR, Floor
from simkit.hierarchy.settings import BaseCompareSettings, BaseFitSettings, SamplingSettings

COMPARED = ("no-learning", "gradual", "step", "plateau", "stages")
MIN_TRIALS, MAX_TRIALS = 10, 5_000  # of the longest session

Categories = Annotated[int, Field(ge=2, le=MAX_CATEGORIES)]


class ModelSettings(Judging, SamplingSettings):
    min_removed: Floor = USUAL_FLOOR
    """The least share of their errors that someone who improves gets rid of."""
    categories: Categories | None = None
    """How many there are, which the trials say."""
    likelihood: Any = "binomial"
    """Single answers have no other."""

    def model_post_init(self, context: Any) -> None:
        if getattr(self.likelihood, "name", self.likelihood) != "binomial":
            raise InputError("Category trials are single answers, so they take no likelihood.")
        if self.repeated_list:
            raise InputError("Category trials have no repeated list. For conditions, use --within.")


class FitSettings(ModelSettings, BaseFitSettings):
    model: Any = "plateau"
    """plateau, step, gradual, stages or no-learning."""


class CompareSettings(ModelSettings, BaseCompareSettings):
    models: Annotated[list[Any], Field(min_length=2)] = Field(
        default_factory=lambda: list(COMPARED)
    )
    """The models to compare."""
