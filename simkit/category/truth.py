"""The population that simulated category learners are drawn from."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal

from pydantic import Field

from simkit.base.errors import InputError, unknown
from simkit.base.limits import MAX_TRIALS
from simkit.base.seeds import stream
from simkit.base.settings import Proportion, Settings
from simkit.category.models import MODELS
from simkit.category.task import FEATURES
from simkit.hierarchy.floors import USUAL_FLOOR, Floor
from simkit.hierarchy.truth import BaseTruth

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


class Truth(LearnerSettings, BaseTruth):
    """Simulated learners; or, with a `model` or a fit as the `pilot`, that model's population."""

    learners: Literal["stages", "hypothesis-testing", "incremental"] = "stages"
    trials: Annotated[int, Field(ge=1, le=MAX_TRIALS)] = 240
    """The full session, at whose end the label is given. A shorter design is its beginning."""
    pilot: Any = None
    """Trials or their analysis, to which each replication's learners are fitted; or a fit."""
    min_removed: Floor = USUAL_FLOOR
    """The least share of their errors that someone who improves gets rid of, in a model."""
    world: str = "as-assumed"
    """A way in which the experiment departs from that model."""

    def model_post_init(self, context: Any) -> None:
        if self.model is None and self.pilot is None:
            self.refuse_model()

    @classmethod
    def own_fields(cls) -> set[str]:
        """Those that no other paradigm's truth has."""
        return cls.model_fields.keys() - BaseTruth.model_fields.keys()

    def refuse_model(self) -> None:
        """Refuse what only the population of a model has."""
        known = ["learners", "trials", "groups", "pilot", *LearnerSettings.model_fields]
        if name := next((x for x in self.given() if x not in (*known, "model")), None):
            if name in type(self).model_fields or any(name in x.names for x in MODELS.values()):
                raise InputError(f"The truth {name} needs a truth.model, such as plateau.")
            raise unknown("setting", name, known)

    def refuse_learners(self) -> None:
        if foreign := self.given().keys() & {"learners", *LearnerSettings.model_fields}:
            name = min(foreign)
            hint = " Its share is improver_share." if name == "learner_share" else ""
            raise InputError(
                f"The truth {name} belongs to simulated learners, but a study of fits, like any "
                f"with a truth.model, draws its people from a model.{hint}"
            )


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
    truth.refuse_model()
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
