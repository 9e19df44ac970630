"""The stages of the analysis, each computed when first asked for."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import pandas as pd
import xarray as xr

from simkit.category import (
    contrasts,
    early,
    features,
    hidden_markov,
    performance,
    saturation,
    states,
)
from simkit.category.analysis import Analysis
from simkit.category.binomial_mixture import binomial_states
from simkit.category.performance import COEFFICIENTS, Tally
from simkit.data.category import USUAL_GROUPS
from simkit.data.table import levels
from simkit.errors import TooLittleData
from simkit.sample import excluded_by, stream


class Pipeline:
    """A stage that the data cannot carry raises TooLittleData."""

    def __init__(
        self, trials: xr.Dataset, analysis: Analysis, seed: int, replication: int = 1
    ) -> None:
        count = trials.target.notnull().values.sum(1)
        unanswered = (trials.target.notnull() & trials.response.isnull()).values.sum(1)
        out = (count < analysis.min_trials) | (unanswered > analysis.max_timeouts * count)
        out |= excluded_by(analysis.exclude, trials)
        if out.all():
            raise TooLittleData("The exclusion rules leave nobody.")
        # People go in the order of their IDs, so that the folds do not depend on the input's.
        order = np.argsort(
            levels(trials.participant.values.astype(str).astype(object))[0], kind="stable"
        )
        self.trials = trials.isel(participant=order[~out[order]]).assign_attrs(
            excluded=int(out.sum())
        )
        self.analysis, self.seed = analysis, int(stream(seed, replication, "folds").integers(2**31))
        names = (
            [n for n in USUAL_GROUPS if n in trials] if analysis.groups is None else analysis.groups
        )
        self.groups = {name: self.trials[name].values.astype(str).astype(object) for name in names}
        self.present = self.trials.target.notnull().values
        self.lengths = performance.session_lengths(self.present)
        self.tally = performance.by_trial(self.trials, analysis.timeouts)
        self.blocks = performance.by_block(self.tally, self.present, analysis.block_size)
        self._markov: hidden_markov.Decoded | None = None

    @cached_property
    def gaussian(self) -> list[states.States | TooLittleData]:
        """By coefficient: one may have states while the other, say always perfect, has none."""
        found: list[states.States | TooLittleData] = []
        for name, scores in zip(COEFFICIENTS, np.moveaxis(self.blocks.score, -1, 0), strict=True):
            try:
                found.append(states.gaussian_states(scores, self.analysis.states))
            except TooLittleData as error:
                found.append(TooLittleData(f"For {name}, {error}"))
        return found

    @cached_property
    def gaussian_state(self) -> np.ndarray:
        """(person, block, coefficient), from 0; -1 for none."""
        nothing = np.full(self.blocks.right.shape[:2], -1)
        return np.stack(
            [x.state if isinstance(x, states.States) else nothing for x in self.gaussian], -1
        )

    @cached_property
    def binomial(self) -> list[tuple[np.ndarray, pd.DataFrame]]:
        right, counted = self.blocks
        return [
            binomial_states(right[..., i], counted[..., i], self.analysis.states) for i in range(2)
        ]

    @property
    def markov(self) -> hidden_markov.Decoded:
        if self._markov is None:
            fit_markov_together([self])
        assert self._markov
        return self._markov

    def block_states(self, by_trial: np.ndarray) -> np.ndarray:
        """Average (person, trial, coefficient) probabilities within blocks, and cut them."""
        present = np.broadcast_to(self.present[..., None], by_trial.shape)
        mean = performance.by_block(
            Tally(by_trial * present, 1 * present), self.present, self.analysis.block_size
        )
        return self.cut(np.where(self.blocks.counted > 0, mean.score, np.nan))

    def cut(self, probability: np.ndarray) -> np.ndarray:
        limits = (self.analysis.middle_from, self.analysis.high_from)
        return np.where(np.isnan(probability), -1, np.digitize(probability, limits))

    def rival_states(self) -> dict[str, np.ndarray]:
        return {
            "binomial": self.cut(np.stack([expected for expected, _ in self.binomial], -1)),
            "hmm": self.block_states(self.markov.occupancy @ self.markov.model.rates),
        }

    @cached_property
    def high_shares(self) -> np.ndarray:
        state = self.gaussian_state
        return contrasts.high_shares(np.where(state < 0, np.nan, state == self.analysis.states - 1))

    def contrasts(self) -> pd.DataFrame:
        return contrasts.mann_whitney_table(self.high_shares, self.groups)

    def saturation(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        return saturation.saturation_tables(
            self.tally, self.lengths, self.blocks.score, self.analysis.block_size, self.groups
        )

    @cached_property
    def labelled(self) -> features.Labelled:
        return features.labelled(self.trials, self.analysis, self.groups)

    def detection(self, shuffled: bool = False) -> early.Detection:
        data = self.labelled
        if shuffled:
            data = data._replace(label=np.random.default_rng(self.seed).permutation(data.label))
        return early.detect(data, self.analysis, self.seed)


def fit_markov_together(pipelines: Sequence[Pipeline]) -> None:
    for pipeline, decoded in zip(
        pipelines, hidden_markov.fit([p.tally for p in pipelines]), strict=True
    ):
        pipeline._markov = decoded
