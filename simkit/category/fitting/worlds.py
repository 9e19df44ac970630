"""Ordinary ways in which a category experiment departs from the model that analyses it."""

from dataclasses import dataclass

import numpy as np

from simkit.category.fitting.task import CategoryTask
from simkit.hierarchy.people import PersonNoise
from simkit.hierarchy.world import World


@dataclass(frozen=True)
class Disturbance:
    """What happens to everyone's trials, whether or not they learn."""

    fatigue: float = 0.0  # the share of what they know that people lose by the end, on average
    repeating: float = 0.0  # the share of guesses that repeat the last response
    timeouts: float = 0.0  # the share of guesses that come too late
    in_a_row: int = 0  # right answers, which end a session

    @property
    def alters(self) -> set[str]:
        return {"plateau", "plateau_accuracy", "errors_removed", "start"} if self.fatigue else set()

    def known(self, known: np.ndarray, noise: PersonNoise) -> np.ndarray:
        lost = 2 * self.fatigue * noise("fatigue", "uniform")
        return known * (1 - np.outer(lost, np.linspace(0, 1, known.shape[1])))

    def responses(
        self, response: np.ndarray, guessed: np.ndarray, rng: np.random.Generator
    ) -> np.ndarray:
        if self.repeating:
            is_own = ~guessed | (rng.uniform(size=guessed.shape) >= self.repeating)
            source = np.maximum.accumulate(is_own * np.arange(guessed.shape[1]), axis=1)
            response = np.take_along_axis(response, source, 1)
        is_late = guessed & (rng.uniform(size=guessed.shape) < self.timeouts)
        return np.where(is_late, np.nan, response)

    def is_over(self, right: np.ndarray) -> np.ndarray:
        trial = np.arange(1, right.shape[1] + 1)
        run = trial - np.maximum.accumulate(~right * trial, axis=1)
        met = np.logical_or.accumulate(run >= (self.in_a_row or np.inf), axis=1)
        return np.pad(met[:, :-1], [(0, 0), (1, 0)])


DISTURBANCES = {
    "as-assumed": Disturbance(),
    "fatigue": Disturbance(fatigue=0.15),
    "repeating": Disturbance(repeating=0.4),
    "timeouts": Disturbance(timeouts=0.1),
    "criterion": Disturbance(in_a_row=20),
}
OTHER_PEOPLE = {"head-start": {"start_mean": -0.5}, "base-rates": {"drift_mean": 1.5}}
OTHER_MODELS = ("step", "gradual", "stages")
WORLDS = (*DISTURBANCES, *OTHER_PEOPLE, *OTHER_MODELS)


def with_people_of(name: str, world: World, task: CategoryTask) -> World:
    """With whatever the truth says that this world leaves open."""
    if name in OTHER_MODELS:
        return world.with_model(task.models[name])
    return world.with_values(OTHER_PEOPLE.get(name, {}))
