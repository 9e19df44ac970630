"""What a fit would estimate, if it could see each person's true effects."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from simkit.experiment.episodes import Episodes
from simkit.hierarchy.parameters import Population
from simkit.hierarchy.people import Drawn, draw_people, noise_from
from simkit.hierarchy.simulator import PopulationSimulator


def of_replications(
    simulator: PopulationSimulator, seed: int, numbers: Sequence[int]
) -> Population:
    """As (replication, cell), from the very people of these replications."""
    truths = [simulator.world.population(seed, number) for number in numbers]
    people = (
        simulator.people_of(truth, partial(simulator.noise, seed, number))
        for truth, number in zip(truths, numbers, strict=True)
    )
    return stacked([_realised(simulator, *pair) for pair in zip(truths, people, strict=True)])


def of_fresh_samples(
    simulator: PopulationSimulator, truths: Population, rng: np.random.Generator
) -> Population:
    """From one sample of each of `truths`, which are (sample, cell). All are drawn at once."""
    own, (count, cells) = simulator.episodes, next(iter(truths.values())).shape
    sample = np.repeat(np.arange(count), own.size)
    cell, person, session = (np.tile(x, count) for x in own[:3])
    first = sample * own.size
    episodes = Episodes(sample * cells + cell, first + person, first + session, {})
    noise = noise_from(rng, episodes)
    structure = simulator.world.structure
    scores = {name: noise(name, "normal") for name in simulator.layout.covariates}
    scores |= {name: np.tile(x, count) for name, x in own.scores.items()}
    columns = structure.columns(episodes._replace(scores=scores), standardised=False)
    flat = {name: x.ravel() for name, x in truths.items()}
    found = _realised(simulator, flat, draw_people(structure, flat, episodes, columns, noise))
    return {name: x.reshape(count, cells) for name, x in found.items()}


def stacked(populations: Sequence[Population]) -> Population:
    return {name: np.stack([one[name] for one in populations]) for name in populations[0]}


def _realised(simulator: PopulationSimulator, truth: Population, people: Drawn) -> Population:
    """Shares and means are the sample's own, and all else is left at its true value."""
    model, cell, member = simulator.world.model, people.episodes.cell, people.member
    if model.onset and model.onset_unit and simulator.last_onset:
        onset = model.in_units(people.effects, simulator.world.scale)[model.onset_unit]
        member = member & (onset <= simulator.last_onset)
    found, everyone = dict(truth), np.ones(len(cell))
    if model.members:
        found[model.members.share] = np.bincount(cell, member) / np.bincount(cell)
    for effect in model.all_effects:
        name = effect.mean.name
        has = member if effect.name in model.of_members() else everyone
        # The true mean counts as one more person, since a cell may have no members.
        total = truth[name] + np.bincount(cell, has * people.effects[effect.name])
        found[name] = total / (1 + np.bincount(cell, has))
    return found
