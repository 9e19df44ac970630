"""The settings of a Hebb analysis."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from simkit.errors import InputError
from simkit.settings import Proportion, Settings

MODELS = ("no-learning", "gradual", "onset", "mixture")


def _numbers(value: Any) -> Any:
    if isinstance(value, str):
        return value.split(",")
    return [value] if isinstance(value, int | float) else value


Prior = Annotated[tuple[Annotated[float, Field(ge=-1e6, le=1e6)], ...], BeforeValidator(_numbers)]
Chance = Annotated[float, Field(ge=0, lt=1)]


class Bounds(Settings):
    min_rate: Annotated[float, Field(ge=0)] = 3.0
    """The slowest learning, in logits over the whole experiment."""
    max_rate: float = 500.0
    """The fastest learning."""
    min_asymptote: Proportion = 0.85
    """The lowest accuracy at which a learner may level off."""
    max_asymptote: Proportion = 1.0
    """The highest such accuracy."""

    def model_post_init(self, context: Any) -> None:
        if self.min_rate >= self.max_rate:
            raise InputError("min_rate must be below max_rate.")
        if self.min_asymptote > self.max_asymptote:
            raise InputError("min_asymptote must not be above max_asymptote.")

    def check_chance(self, chance: float) -> None:
        if chance >= self.min_asymptote:
            raise InputError(f"chance must be below min_asymptote ({self.min_asymptote}).")


class Selection(Settings):
    """Which people and trials enter an analysis."""

    group: str | None = None
    """The column of a between-person condition: means and the share then differ by group."""
    sham: bool = False
    """Replace the repeated list with a random filler, so that nobody can have learned."""
    min_filler_accuracy: Proportion = 0.0
    """Exclude people below this accuracy on the fillers."""
    max_filler_accuracy: Proportion = 1.0
    """Exclude people above this accuracy on the fillers."""
    min_trials: Annotated[int, Field(ge=1)] = 1
    """Exclude people with fewer trials."""
    exclude: Any = None
    """MODULE:FUNCTION, which takes the trials and returns true for each person to exclude."""


class Analysis(Bounds, Selection):
    likelihood: Literal["beta-binomial", "binomial"] = "beta-binomial"
    """The binomial is the published one, but takes errors within a list for independent."""
    priors: dict[str, Prior] = Field(default_factory=dict)
    """PARAMETER=NUMBERS, as in rate_mean=-3,1.5 or onset_sd=1 or learner_share=2,2."""
    chance: Chance | None = None
    """The accuracy of guessing, for recognition and forced choice (0 unless the data store it)."""
    sampler: Literal["blocked", "nuts"] = "blocked"
    """NUTS is a far slower second opinion."""
    max_draws: Annotated[int, Field(ge=250, le=1_000_000)] | None = None
    """Give up after so many draws of each chain (40,000; with NUTS 20,000)."""
    min_ess: Annotated[int, Field(ge=400)] = 400
    """Run on until every parameter has this effective sample size."""


class FitSettings(Analysis):
    model: Any = "mixture"
    """no-learning, gradual, onset, mixture, lapse, or MODULE:OBJECT for your own."""
    awareness: str | None = None
    """A column with each person's yes or no, or the cycle in which they noticed the repetition."""
    awareness_is: Literal["cycle"] | None = None
    """Say that the numbers in that column are cycles, where they could be ratings or codes."""
    begun_by: list[int] | None = None
    """The cycles by which to give the share who have begun learning (the quartiles)."""

    def check_begun_by(self, first: int, last: int) -> None:
        if not all(first <= cycle <= last for cycle in self.begun_by or ()):
            raise InputError(f"begun_by must lie within the cycles, {first} to {last}.")


class CompareSettings(Analysis):
    models: Annotated[list[Any], Field(min_length=2)] = Field(default_factory=lambda: list(MODELS))
    """The models to compare. Your own count as more complex the more parameters they have."""
    bayes_factors: bool = False
    """Also estimate marginal likelihoods."""
    points: Annotated[int, Field(ge=1000, le=100_000)] = 4000
    """Importance points for each person's integral."""
