"""Draw people, and their episodes, from a population."""

from typing import Literal, NamedTuple, Protocol

import numpy as np
from scipy.special import logit

from simkit.experiment.episodes import Episodes
from simkit.hierarchy.parameters import Population
from simkit.hierarchy.structure import Structure
from simkit.inference.classes import bridge

Unit = Literal["person", "session", "episode"]


class PersonNoise(Protocol):
    def __call__(self, purpose: str, kind: str, of: Unit = "person") -> np.ndarray:
        """A "normal" or "uniform" number for each episode, the same in all that are `of` one."""


class Drawn(NamedTuple):
    """The people of one experiment. Each array runs over their episodes."""

    effects: dict[str, np.ndarray]
    member: np.ndarray
    shared: dict[str, np.ndarray]  # the likelihood's parameters, as in each one's cell
    noise: PersonNoise  # for anything else in which they differ
    episodes: Episodes


def draw_people(
    structure: Structure,
    population: Population,
    episodes: Episodes,
    columns: dict[str, np.ndarray],
    noise: PersonNoise,
) -> Drawn:
    """`columns` are what the slopes multiply."""
    model = structure.model
    own = {name: values[episodes.cell] for name, values in population.items()}

    def from_slopes(subject: str) -> np.ndarray | int:
        terms = (term for term in structure.slopes if term.subject == subject)
        return sum(own[term.parameter] * columns[term.label] for term in terms)

    effects = {}
    for effect in model.all_effects:
        name, z = effect.name, noise(effect.name, "normal")
        if name in structure.consistent:
            part = own[f"{name}_consistency"]
            rest = noise(
                name, "normal", "session" if name in structure.session_effects else "episode"
            )
            z = np.sqrt(part) * z + np.sqrt(1 - part) * rest
        effects[name] = own[effect.mean.name] + from_slopes(name) + own[effect.sd.name] * z
    member = np.ones(episodes.size, bool)
    if model.members:
        name = model.members.share
        quantile = noise("class", "uniform")
        liability = logit(quantile)
        if name in structure.consistent:
            part = own[f"{name}_consistency"]
            rest = logit(noise("class", "uniform", "episode"))
            liability = bridge(quantile, part, np) + np.sqrt(1 - part) * rest
        member = liability < logit(own[name]) + from_slopes(name)
    return Drawn(effects, member, own, noise, episodes)


def noise_from(rng: np.random.Generator, episodes: Episodes) -> PersonNoise:
    index = {"person": episodes.person, "session": episodes.session, "episode": slice(None)}
    return lambda purpose, kind, of="person": getattr(rng, kind)(size=episodes.size)[index[of]]
