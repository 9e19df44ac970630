"""The settings of a category-learning analysis."""

from typing import Annotated, Any, Literal

from pydantic import Field

from simkit.base.errors import InputError, refuse_unknown
from simkit.base.settings import Proportion, Settings

CLASSIFIERS = ("catboost", "logistic", "threshold")
LABEL_TRIALS = 40
# The results have columns of these names, beside one for each grouping.
TAKEN = {
    *("participant", "trial", "target", "response", "learner", "replication", "row", "level"),
    *("trials", "people", "coefficient", "sensitivity", "specificity", "status", "lower", "upper"),
    *("learning_trial", "p_learner", "late_accuracy", "stopped_at_criterion", "accuracy_on_all"),
    *("high_share_sensitivity", "high_share_specificity", "high_share_accuracy", "accuracy"),
    *("cumulative_trial", "block_trial", "final_level"),
}
Coefficient = Literal["sensitivity", "specificity"]
Period = Literal["all", "first third", "second third", "last third"]
Count = Annotated[int, Field(ge=1)]


class Judging(Settings):
    """Who counts, and who has learned: alike in every analysis."""

    label_threshold: Proportion = 0.85
    """The true balanced accuracy from which a person has learned. One feature gives 0.833."""
    min_trials: Count = 1
    """Exclude people with fewer trials."""
    max_timeouts: Proportion = 1.0
    """Exclude people who left more than this share of trials unanswered."""


class PredictSettings(Settings):
    stop_below: Proportion = 0.2
    """The probability of learning below which you would end a person's session."""


class AnalyzeSettings(Judging):
    timeouts: Literal["error", "omit", "equations"] = "error"
    """An unanswered trial is an error; is left out; or, as in the paper's equations, is a miss on a
    target and a correct rejection otherwise."""
    groups: list[str] | None = None
    """The columns by which people are compared (configuration, button and group, where present)."""
    coefficient: Coefficient = "specificity"
    """The planned test compares groups on this coefficient's high blocks."""
    period: Period = "all"
    """And in this part of the session."""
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
    """paper: CatBoost's own defaults in place of 60 small trees, a verdict from every cut, and a
    trial of saturation for every curve."""
    folds: Annotated[int, Field(ge=2, le=100)] = 5
    """Of the stratified cross-validation."""
    criterion: Proportion = 0.9
    """The balanced accuracy that early detection is to reach."""
    derive_label: bool = False
    """Derive the learner label from late trials even if there is a learner column."""
    label_trials: Annotated[int, Field(ge=0)] = LABEL_TRIALS
    """Each person's last so many trials say whether they have learned, and no verdict on early
    detection uses them. Give 0 for a learner column that was not made from trials."""
    exclude: Any = None
    """MODULE:FUNCTION, which takes the trials and returns true for each person to exclude."""

    def model_post_init(self, context: Any) -> None:
        refuse_unknown("classifier", self.classifiers, CLASSIFIERS)
        for name in self.groups or ():
            if name in TAKEN or "/" in name or name in ("", "."):
                raise InputError(
                    f"Column {name!r} cannot serve as a grouping: the results cannot hold one of "
                    "that name. Rename it, or give it as --column group=COLUMN."
                )
        if self.groups and len(set(self.groups)) < len(self.groups):
            raise InputError("groups names a column twice.")
        if self.middle_from >= self.high_from:
            raise InputError("middle_from must be below high_from.")

    @property
    def judged_trials(self) -> int:
        """A label of 0 trials is one from elsewhere; the definition then uses the usual number."""
        return self.label_trials or LABEL_TRIALS
