"""The settings that any hierarchical analysis has."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from simkit.base.settings import Settings


def _numbers(value: Any) -> Any:
    if isinstance(value, str):
        return value.split(",")
    return [value] if isinstance(value, int | float) else value


PriorNumbers = Annotated[
    tuple[Annotated[float, Field(ge=-1e6, le=1e6)], ...], BeforeValidator(_numbers)
]

FIT_TABLES = (
    "learning",
    "population",
    "natural",
    "participants",
    "contrasts",
    "priors",
    "score_weights",
    "sensitivity",
    "convergence",
)
COMPARISON_TABLES = ("learning", "comparison")


class BaseSelection(Settings):
    """Which people enter an analysis, and in which groups."""

    group: str | None = None
    """The column of a between-person condition: means and the share then differ by group."""
    exclude: Any = None
    """MODULE:FUNCTION, which takes the trials and returns true for each person to exclude."""


class SamplingSettings(BaseSelection):
    likelihood: Any = "beta-binomial"
    """beta-binomial; binomial, which takes errors within a list for independent; or MODULE:OBJECT
    for your own."""
    priors: dict[str, PriorNumbers] = Field(default_factory=dict)
    """PARAMETER=NUMBERS: a mean's location and scale, an SD's scale, or a share's two shapes."""
    sampler: Literal["blocked", "nuts"] = "blocked"
    """NUTS is a far slower second opinion."""
    max_draws: Annotated[int, Field(ge=250, le=1_000_000)] | None = None
    """Give up after so many draws of each chain (40,000; with NUTS 20,000)."""
    min_ess: Annotated[int, Field(ge=400)] = 400
    """Run on until every parameter has this effective sample size."""

    @property
    def fitted_models(self) -> list[Any]:
        return []


class BaseFitSettings(SamplingSettings):
    model: Any = None
    """One of the paradigm's models, or MODULE:OBJECT for your own."""
    sensitivity: bool = False
    """Also show how the answers move under other priors and rival models."""

    @property
    def fitted_models(self) -> list[Any]:
        return [self.model]


class BaseCompareSettings(SamplingSettings):
    models: Annotated[list[Any], Field(min_length=2)]
    """The models to compare. Your own count as more complex the more parameters they have."""
    bayes_factors: bool = False
    """Also estimate marginal likelihoods."""
    points: Annotated[int, Field(ge=1000, le=100_000)] = 4000
    """Importance points for each person's integral."""

    @property
    def fitted_models(self) -> list[Any]:
        return self.models
