"""Ordinary ways in which a Hebb experiment departs from the model that analyses it."""

from dataclasses import dataclass

import numpy as np

from simkit.hebb.models import MIXTURE, PLATEAU
from simkit.hierarchy.people import PersonNoise
from simkit.hierarchy.world import World

LAPSERS = 1 / 3  # of people


@dataclass(frozen=True)
class Disturbance:
    """What happens to everyone's trials, whether or not they learn."""

    lead: float = 0.0  # added to the repeated list, in logits
    lead_spread: float = 0.0  # its SD over people; a few lists are much easier than the rest
    practice: float = 0.0  # logits gained in the long run, by a power law
    lost_lists: float = 0.0  # the share of their lists that those who lapse lose whole
    swaps: bool = False  # no list has exactly one error

    @property
    def alters(self) -> set[str]:
        """Who learns, when and how fast is never among these."""
        names = set()
        if self.lead or self.lead_spread or self.lost_lists:
            names |= {"lead", "asymptote_accuracy"}
        if self.practice or self.lost_lists:
            names |= {"trend", "bend", "asymptote_accuracy"}
        if self.lost_lists:
            names |= {"baseline", "baseline_accuracy", "asymptote", "plateau", "errors_removed"}
        if self.lost_lists or self.swaps:
            names |= {"item_correlation"}
        return names

    def logits(self, cycles: np.ndarray, noise: PersonNoise) -> np.ndarray:
        """(episode, cycle, 2): to add for the fillers, and for the repeated list."""
        skewed = -np.log1p(-noise("list difficulty", "uniform", "episode")) - 1
        lead = (self.lead + self.lead_spread * skewed)[:, None, None] * np.array([0, 1])
        gain = self.practice * 2 * noise("practice", "uniform")
        return lead + np.outer(gain, 1 - cycles**-0.8)[..., None]

    def scores(
        self,
        correct: np.ndarray,
        items: np.ndarray,
        chance: float,
        noise: PersonNoise,
        rng: np.random.Generator,
    ) -> np.ndarray:
        if self.lost_lists:
            rate = self.lost_lists * (noise("lapses", "uniform") < LAPSERS)
            is_lost = rng.uniform(size=correct.shape) < rate[:, None, None]
            correct = np.where(is_lost, rng.binomial(items, chance, correct.shape), correct)
        if self.swaps:
            # As often one more as one fewer, which keeps the mean.
            moved = correct + 2 * rng.integers(2, size=correct.shape) - 1
            correct = np.where((correct == items - 1) & (items > 1), moved, correct)
        return correct


DISTURBANCES = {
    "as-assumed": Disturbance(),
    "easier-list": Disturbance(lead=0.4),
    "harder-list": Disturbance(lead=-0.4),
    "own-lists": Disturbance(lead_spread=0.5),
    "lapses": Disturbance(lost_lists=0.15),
    "curved-practice": Disturbance(practice=1.0),
    "swaps": Disturbance(swaps=True),
}
OTHER_LEARNERS = ("low-plateau", "gradual", "published")
WORLDS = (*DISTURBANCES, *OTHER_LEARNERS)


def with_learners_of(name: str, world: World) -> World:
    """With whatever the truth says that this kind of learner leaves open."""
    if name == "low-plateau":
        return world.with_model(PLATEAU).with_values({"errors_removed": _low(world)})
    if name == "gradual":
        from_the_start = {"onset_mean": -8.0, "onset_sd": 0.0}
        slowly = {"learner_share": 1.0, "cycles_to_mastery": 1.2 * world.scale.span}
        return world.with_model(PLATEAU).with_values(from_the_start | slowly)
    if name == "published":
        # These two have narrower ranges in the published model, so it keeps its own.
        return world.with_model(MIXTURE, dropping=("cycles_to_mastery", "asymptote_accuracy"))
    return world


def _low(world: World) -> float:
    floor: float = world.scale.min_removed
    return floor + 0.25 * (1 - floor)
