"""A whole paradigm from outside the package: word pairs, tested after each round of study."""

from typing import ClassVar

import numpy as np
import pandas as pd
import xarray as xr

from simkit.hierarchy.curves import Curve
from simkit.hierarchy.design import SessionDesign
from simkit.hierarchy.fitting import Fitting
from simkit.hierarchy.likelihoods.base import simulated_scores
from simkit.hierarchy.model import Effect, Model
from simkit.hierarchy.settings import FIT_TABLES, BaseFitSettings
from simkit.hierarchy.simulator import PopulationSimulator
from simkit.hierarchy.task import Task, padded_scores, padded_steps
from simkit.hierarchy.truth import world_of
from simkit.inference.sampled_model import Term
from simkit.study.hierarchical_paradigm import HierarchicalParadigm
from simkit.study.paradigm import Command
from simkit.tables.table import Table


class Design(SessionDesign):
    rounds: int = 5
    pairs: int = 12

    @property
    def trials_each(self):
        return self.rounds


def practice(person, rounds_done):
    return Curve(person.start + person.speed * rounds_done)


PRACTICE = Model(
    "practice",
    practice,
    effects=(
        Effect("start", mean_prior=(0, 1.5), sd_prior=1, truth=(-1, 0.5)),
        Effect("speed", mean_prior=(0, 1), sd_prior=0.5, truth=(0.5, 0.1)),
    ),
)


class PairsTask(Task):
    models: ClassVar = {"practice": PRACTICE}
    default_model = "practice"

    def observations(self, trials, scale, likelihood):
        correct, items = trials["correct"].values[..., None], trials["items"].values[..., None]
        return padded_steps(trials["round"].values - 1), padded_scores(correct, items, likelihood)

    def terms(self, model, summed):
        def log_likelihood(effects, member, shared_logit, observations):
            rounds_done, scores = observations
            return summed(scores, model.curve_of(effects, member, rounds_done), shared_logit)

        return (Term(log_likelihood),)


class PairsFitting(Fitting):
    task = PairsTask()


class PairsSimulator(PopulationSimulator):
    task = PairsTask()

    def scores(self, people, rng):
        effects = {name: x[:, None] for name, x in people.effects.items()}
        curve = self.world.model.curve_of(
            effects, people.member[:, None], np.arange(self.design.rounds)
        )
        accuracy = curve.accuracy()
        items = np.full(accuracy.shape, self.design.pairs)
        return simulated_scores(self.world.likelihood, accuracy, items, people.shared, rng)

    def as_trials(self, correct, participants):
        dims = ("replication", "participant", "round")
        return xr.Dataset(
            {"correct": (dims, correct), "items": (dims, np.full_like(correct, self.design.pairs))},
            {"participant": participants, "round": np.arange(1, self.design.rounds + 1)},
        )


class Pairs(HierarchicalParadigm):
    name = "pairs"
    title = "Paired associates"
    design = Design
    commands: ClassVar = {"fit": Command(BaseFitSettings, FIT_TABLES)}
    analyses: ClassVar = {"fit": PairsFitting}

    def simulator(self, design, truth):
        return PairsSimulator(design, world_of(truth, PairsTask()))

    def read(self, source, reading, settings, by):
        table = Table(source, ("participant", "round", "correct", "items"), reading)
        person, ids = table.participants()
        rows = pd.DataFrame({name: table.numbers(name) for name in ("correct", "items")})
        index = [
            pd.Index(np.array(ids)[person], name="participant"),
            pd.Index(table.numbers("round"), name="round"),
        ]
        return {"": rows.set_index(index).to_xarray()}

    def to_table(self, trials):
        return trials[["correct", "items"]].to_dataframe().reset_index()


PAIRS = Pairs()
