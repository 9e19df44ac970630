"""The settings of a category-learning analysis."""

from typing import Annotated, Any, Literal

from pydantic import Field

from simkit.errors import InputError, unknown
from simkit.settings import Proportion, Settings

CLASSIFIERS = ("catboost", "logistic", "threshold")
Count = Annotated[int, Field(ge=1)]


class Analysis(Settings):
    timeouts: Literal["error", "omit", "equations"] = "error"
    """An unanswered trial is an error; is left out; or, as in the paper's equations, is a miss on a
    target and a correct rejection otherwise."""
    groups: list[str] | None = None
    """The columns by which people are compared (configuration, button and group, where present)."""
    block_size: Annotated[int, Field(ge=2)] = 10
    """Trials in a block, for states. A last block counts if it is at least half full."""
    states: Annotated[int, Field(ge=2, le=10)] = 3
    """Components of the Gaussian mixture that gives the states."""
    middle_from: Proportion = 0.7
    """The hit or correct-rejection probability from which a true or a rival's state is middle."""
    high_from: Proportion = 0.9
    """And from which it is high."""
    feature_block: Count = 40
    """Trials in a block, for early detection. Each block's end is a cut."""
    classifiers: Annotated[list[str], Field(min_length=1)] = Field(
        default_factory=lambda: list(CLASSIFIERS)
    )
    """Of catboost, logistic and threshold. The first gives the headline."""
    preset: Literal["fast", "paper"] = "fast"
    """CatBoost with 60 small trees, or with its own defaults."""
    folds: Annotated[int, Field(ge=2, le=100)] = 5
    """Of the stratified cross-validation."""
    criterion: Proportion = 0.9
    """The balanced accuracy that early detection is to reach."""
    derive_label: bool = False
    """Derive the learner label from late trials even if there is a learner column."""
    label_trials: Count = 40
    """Each person's last so many trials give a derived label, and are kept out of the features."""
    label_threshold: Proportion = 0.75
    """The balanced accuracy in those trials that makes a learner."""
    min_trials: Count = 1
    """Exclude people with fewer trials."""
    max_timeouts: Proportion = 1.0
    """Exclude people who left more than this share of trials unanswered."""
    exclude: Any = None
    """MODULE:FUNCTION, which takes the trials and returns true for each person to exclude."""

    def model_post_init(self, context: Any) -> None:
        for name in set(self.classifiers) - set(CLASSIFIERS):
            raise unknown("classifier", name, CLASSIFIERS)
        if self.middle_from >= self.high_from:
            raise InputError("middle_from must be below high_from.")
