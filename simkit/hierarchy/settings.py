"""The settings that any hierarchical analysis has."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from simkit.base.errors import InputError
from simkit.base.names import key
from simkit.base.settings import Settings
from simkit.experiment.layout import BETWEEN, COVARIATE, LIST, ORDER, SOME_FACTOR, UNKNOWN, WITHIN
from simkit.hierarchy.formulas import AS_FACTOR, Formula, parsed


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
    "covariates",
    "consistency",
    "priors",
    "score_weights",
    "sensitivity",
    "convergence",
)
COMPARISON_TABLES = ("learning", "comparison")


def _one_or_several(value: Any) -> Any:
    return value[0] if isinstance(value, list | tuple) and len(value) == 1 else value


Several = Annotated[str | list[str] | None, BeforeValidator(_one_or_several)]


def each_of(several: Several) -> list[str]:
    return list(filter(None, [several] if isinstance(several, str) else several or []))


class BaseSelection(Settings):
    """Which people enter an analysis, and in which cells."""

    group: Several = None
    """The column of a between-person factor. Give it again for each further one: factors cross."""
    within: Several = None
    """The column of a within-person factor, such as a condition or a block with a new list. It
    too may be given again."""
    repeated_list: str | None = None
    """The column that tells apart repeated lists which share a cycle."""
    exclude: Any = None
    """MODULE:FUNCTION, which takes the trials and returns true for each person to exclude."""

    @property
    def columns(self) -> dict[str, list[str]]:
        """That are named, by their role."""
        return {
            BETWEEN: each_of(self.group),
            WITHIN: each_of(self.within),
            LIST: each_of(self.repeated_list),
        }

    @property
    def roles(self) -> dict[str, str]:
        """Of the columns that are named."""
        found: dict[str, str] = {}
        for role, names in self.columns.items():
            for name in names:
                if key(name) in map(key, found):
                    raise InputError(f"Column {name!r} is named twice. It can have only one role.")
                found[name] = role
        if ORDER in found.values() and found.get(ORDER, ORDER) in (COVARIATE, UNKNOWN):
            raise InputError("Beside --order, no covariate can be called order. Rename it.")
        return found


class SamplingSettings(BaseSelection):
    covariate: Several = None
    """The column of a person's score. It is standardised, and has a slope on each effect and the
    share. It may be given again."""
    exclude_incomplete: bool = False
    """Exclude people who lack a covariate's value."""
    order: str | None = None
    """The column of each session's place in a person's sequence (1, 2, ...), to allow for
    practice or fatigue."""
    formula: Several = None
    """What one effect depends on, in place of everything, as in 'onset ~ condition + span'. It may
    be given for each effect."""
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

    @property
    def formulas(self) -> tuple[Formula, ...]:
        return tuple(map(parsed, each_of(self.formula)))

    @property
    def columns(self) -> dict[str, list[str]]:
        found = super().columns | {COVARIATE: each_of(self.covariate), ORDER: each_of(self.order)}
        named = {key(name) for names in found.values() for name in names}
        parts = [part for one in self.formulas for term in one.terms for part in term]
        for column, transform in sorted(parts, key=lambda part: part.transform != AS_FACTOR):
            if key(column) not in named:
                named.add(key(column))
                found.setdefault(SOME_FACTOR if transform == AS_FACTOR else UNKNOWN, []).append(
                    column
                )
        return found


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
