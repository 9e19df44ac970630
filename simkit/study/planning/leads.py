"""How far the true effects of simulated people favour a yes: a control variate for their fit."""

from collections.abc import Sequence

import numpy as np

from simkit.base.seeds import stream
from simkit.experiment.episodes import sorted_cells
from simkit.hierarchy import realised
from simkit.hierarchy.parameters import Population
from simkit.study.planning.question import Question
from simkit.study.rules.posterior_rules import GradedRule
from simkit.study.scoring import FitJob

SAMPLES, FEWEST_SAMPLES = 3000, 500
EPISODES = 600_000  # of all samples together, unless that leaves too few


class Leads:
    """They are 0 where the truth's model lacks the rule's quantity."""

    def __init__(self, question: Question) -> None:
        assert isinstance(question.rule, GradedRule)
        self._rule, self._job_at = question.rule, question.job_at
        self._pools: dict[int, np.ndarray] = {}
        self._truths: dict[int, Population] = {}  # by the identity of a world

    def of(self, size: int, numbers: Sequence[int]) -> np.ndarray:
        job = self._job_at(size)
        return self._leads(job, realised.of_replications(job.simulator, job.seed, numbers))

    def at(self, size: int) -> np.ndarray:
        """Those of many fresh samples."""
        if size not in self._pools:
            job = self._job_at(size)
            count = max(EPISODES // job.simulator.episodes.size, FEWEST_SAMPLES)
            truths = {name: x[:count] for name, x in self._truths_of(job).items()}
            rng = stream(job.seed, size, "leads")
            samples = realised.of_fresh_samples(job.simulator, truths, rng)
            self._pools[size] = self._leads(job, samples)
        return self._pools[size]

    def _truths_of(self, job: FitJob) -> Population:
        world = job.simulator.world
        if id(world) not in self._truths:
            numbers = range(1, (SAMPLES if world.draws else 1) + 1)
            each = realised.stacked([world.population(job.seed, number) for number in numbers])
            self._truths[id(world)] = {
                name: np.broadcast_to(x, (SAMPLES, x.shape[1])) for name, x in each.items()
            }
        return self._truths[id(world)]

    def _leads(self, job: FitJob, samples: Population) -> np.ndarray:
        """In proportion to z scores."""
        order = sorted_cells(job.simulator.layout)
        found = self._rule.of_population(job, {name: x[:, order] for name, x in samples.items()})
        if found is None:
            return np.zeros(len(next(iter(samples.values()))))
        return np.nan_to_num(self._rule.lead(found)) * np.sqrt(job.simulator.people)
