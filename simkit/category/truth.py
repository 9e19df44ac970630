"""The population that simulated category learners are drawn from."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal

from pydantic import Field

from simkit.base.errors import InputError
from simkit.base.limits import MAX_TRIALS
from simkit.base.seeds import stream
from simkit.base.settings import Proportion, Settings
from simkit.category.task import FEATURES

Positive = Annotated[float, Field(gt=0)]
Spread = Annotated[float, Field(ge=0)]
AGENTS = ("stages", "hypothesis-testing", "incremental")
OWN_SETTINGS = {
    "stages": {"learner_share", "guessing_trials", "one_feature_trials", "stuck_guessing"},
    "hypothesis-testing": {
        "drop_probability",
        "conjunction_share",
        *(f"{feature}_salience" for feature in FEATURES),
    },
    "incremental": {"learning_rate"},
}
NEUTRAL = {"left_preference": 1.0, "rising_preference": 1.0}


class LearnerSettings(Settings):
    """The defaults for `stages` are calibrated to the figures of Abolfazli et al. (2020)."""

    lapse: Proportion = 0.05
    """The median person's chance of answering at random."""
    lapse_sd: Spread = 1.3
    """Over people, in logits."""
    left_preference: Positive = 8.0
    """The odds by which a target on the left button helps; 1 is no preference."""
    rising_preference: Positive = 2.0
    """The odds by which a rising target helps."""
    latency: Positive = 0.9
    """The median response time in seconds, which matters only against the deadline."""
    pace_sd: Spread = 2.6
    """How much people differ in log stage length. The other learners take a part of it."""

    learner_share: Proportion = 0.94
    """stages: the share who would reach the conjunction, before the preferences."""
    guessing_trials: Positive = 2.0
    """stages: the median length of guessing."""
    one_feature_trials: Positive = 5.0
    """stages: the median length of the one-feature rule."""
    stuck_guessing: Proportion = 0.3
    """stages: of those who never reach the conjunction, the share who never leave guessing."""

    drop_probability: Proportion = 0.8
    """hypothesis-testing: the median chance of dropping a rule that has just been wrong."""
    conjunction_share: Proportion = 0.4
    """hypothesis-testing: the median share of tried rules that join two features."""
    duration_salience: Positive = 3.0
    direction_salience: Positive = 3.0
    loudness_salience: Positive = 1.0
    speed_salience: Positive = 0.5
    frequency_salience: Positive = 2.0

    learning_rate: Positive = 0.15
    """incremental: the median step of the delta rule."""


class Truth(LearnerSettings):
    learners: Literal["stages", "hypothesis-testing", "incremental"] = "stages"
    trials: Annotated[int, Field(ge=1, le=MAX_TRIALS)] = 240
    """The full session, at whose end the label is given. A shorter design is its beginning."""
    groups: dict[str, dict[str, float]] = Field(default_factory=dict)
    """The values in which each group differs."""
    pilot: Any = None
    """Trials, or the folder of their analysis: each replication's truth is fitted to them."""


@dataclass(frozen=True)
class LearnerWorld:
    """A truth made definite."""

    learners: str
    trials: int
    values: dict[str, dict[str, float]]  # what was set, by group; a plain design's group is ""
    draws: list[dict[str, float]] | None = None  # populations fitted to a pilot
    pilot_trials: int | None = None

    def populations(self, seed: int, replication: int) -> list[LearnerSettings]:
        """One for each group."""
        drawn: dict[str, float] = {}
        if self.draws:
            drawn = self.draws[stream(seed, replication, "population").integers(len(self.draws))]
        return [LearnerSettings(**drawn | own) for own in self.values.values()]


def stated_world(truth: Truth) -> LearnerWorld:
    """Without what a pilot adds."""
    common = {name: x for name, x in truth.given().items() if name in LearnerSettings.model_fields}
    values = {
        group: LearnerSettings(**common | own).given()
        for group, own in (truth.groups or {"": {}}).items()
    }
    for kind in OWN_SETTINGS.keys() - {truth.learners}:
        if idle := OWN_SETTINGS[kind] & {name for own in values.values() for name in own}:
            raise InputError(
                f"The truth {min(idle)} belongs to {kind} learners, and would change nothing for "
                f"{truth.learners} learners."
            )
    return LearnerWorld(truth.learners, truth.trials, values)
