"""The stages of the analysis, each computed when first asked for."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import pandas as pd
import xarray as xr

from simkit.base.errors import TooLittleData
from simkit.base.seeds import stream
from simkit.category import (
    contrasts,
    early,
    features,
    hidden_markov,
    learned,
    performance,
    saturation,
    states,
    stopping,
)
from simkit.category.binomial_mixture import binomial_states
from simkit.category.performance import COEFFICIENTS, Tally
from simkit.category.reading.dataset import categories_of
from simkit.category.reading.table import groupings
from simkit.category.settings import AnalyzeSettings
from simkit.experiment.exclusions import excluded_by
from simkit.tables.table import levels


class Pipeline:
    """A stage that the data cannot carry raises TooLittleData.

    With `labelled_later`, the learner variable comes from after the last of these trials.
    """

    def __init__(
        self,
        trials: xr.Dataset,
        analysis: AnalyzeSettings,
        seed: int,
        replication: int = 1,
        *,
        labelled_later: bool = False,
    ) -> None:
        out = performance.falls_short(trials, analysis) | excluded_by(analysis.exclude, trials)
        if out.all():
            raise TooLittleData("The exclusion rules leave nobody.")
        # People go in the order of their IDs, so that the folds do not depend on the input's.
        order = np.argsort(
            levels(trials.participant.values.astype(str).astype(object))[0], kind="stable"
        )
        self.trials = trials.isel(participant=order[~out[order]]).assign_attrs(
            excluded=int(out.sum())
        )
        self.analysis = analysis
        self.seed = int(stream(seed, replication, "folds").integers(2**31))
        names = groupings(trials, analysis.groups)
        self.groups = {name: self.trials[name].values.astype(str).astype(object) for name in names}
        self.present = self.trials.target.notnull().values
        self.lengths = performance.session_lengths(self.present)
        self.coefficients = performance.coefficients_of(trials)
        self._states = learned.states_for(len(categories_of(trials)))
        self.tally = performance.by_trial(self.trials, analysis.timeouts)
        self.blocks = performance.by_block(self.tally, self.present, analysis.block_size)
        if not self.blocks.counted.any():
            raise TooLittleData(
                f"Nobody has answers in half a block of {analysis.block_size} (--block-size)."
            )
        self._labelled_later = labelled_later
        self._markov: hidden_markov.Decoded | None = None

    @cached_property
    def gaussian(self) -> list[states.States | TooLittleData]:
        """By coefficient: one may have states while the other, say always perfect, has none."""
        found: list[states.States | TooLittleData] = []
        for name, scores in zip(
            self.coefficients, np.moveaxis(self.blocks.score, -1, 0), strict=True
        ):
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
            binomial_states(right[..., i], counted[..., i], self.analysis.states)
            for i in range(len(self.coefficients))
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
    def criterion(self) -> stopping.Criterion | None:
        return stopping.find_criterion(self.tally.right.sum(-1), self.lengths)

    @cached_property
    def stopped(self) -> np.ndarray:
        """Whose session ended at the experiment's own criterion."""
        if self.criterion is None:
            return np.zeros(len(self.lengths), bool)
        return self.criterion.met_at_end(self.tally.right.sum(-1), self.lengths)

    @cached_property
    def high_shares(self) -> np.ndarray:
        """The blocks that a person was spared by reaching the criterion count as high."""
        state = self.gaussian_state
        high = np.where(state < 0, np.nan, state == self.analysis.states - 1)
        ends = self.analysis.block_size * np.arange(1, state.shape[1] + 1)
        spared = self.stopped[:, None] & (ends > self.lengths[:, None])
        has_states = (state >= 0).any((0, 1))
        return contrasts.high_shares(
            np.where(spared[..., None] & has_states & (state < 0), 1, high)
        )

    def contrasts(self) -> pd.DataFrame:
        planned: tuple[str, str] = (self.analysis.coefficient, self.analysis.period)
        if "accuracy_on_all" in self.trials:
            # Which group is better at one category can depend on which one is picked.
            planned = ("accuracy", "all")
            measures = {planned: self.trials.accuracy_on_all.values}
        elif self.coefficients != COEFFICIENTS:
            planned = ("accuracy", "all")
            measures = {planned: Tally(*(x.sum((1, 2)) for x in self.tally)).score}
        else:
            measures = contrasts.measures_of(self.high_shares)
        return contrasts.mann_whitney_table(measures, self.groups, planned)

    def saturation(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        """Those who stopped at a criterion go on at its accuracy, or curves would lose the best."""
        tally, present, size = self.tally, self.present, self.analysis.block_size
        if self.criterion:
            spared = self.stopped[:, None] & (self.trials.trial.values > self.lengths[:, None])
            counted = spared[..., None] * tally.counted.sum((0, 1)) / present.sum()
            right = counted * self.criterion.right / self.criterion.of
            tally = Tally(tally.right + right, tally.counted + counted)
            present = present | spared
        return saturation.saturation_tables(
            tally,
            performance.session_lengths(present),
            performance.by_block(tally, present, size).score,
            self.groups,
            coefficients=self.coefficients,
            block_size=size,
            always=self.analysis.preset == "paper",
            rng=stream(self.seed, 1, "saturation"),
        )

    @cached_property
    def _events(self) -> np.ndarray:
        """A late answer says nothing of what a person knows, unless silence is itself an answer."""
        timeouts = "equations" if self.analysis.timeouts == "equations" else "omit"
        return learned.events_of(performance.by_category(self.trials, timeouts))

    @cached_property
    def _final_states(self) -> np.ndarray:
        last = learned.last_events(self._events, self.lengths, self.analysis.judged_trials)
        return learned.final_states(last, self._states)

    def p_learned(self, threshold: float) -> np.ndarray:
        p = learned.p_learned(self._final_states, threshold, self._states)
        return np.where(self.stopped, 1.0, p)

    def has_learned(self, threshold: float) -> np.ndarray:
        """By the one definition: 1, 0, or NaN with too few answers to judge."""
        p = self.p_learned(threshold)
        return np.where(np.isnan(p), np.nan, p > 0.5)

    def learning_trials(self) -> np.ndarray:
        threshold = self.analysis.label_threshold
        found = np.full(len(self.lengths), np.nan)
        who = self.has_learned(threshold) == 1
        found[who] = learned.learning_trials(
            self._events[who], self.lengths[who], threshold, self._states
        )
        return found

    def late_accuracy(self) -> np.ndarray:
        late = self.trials.trial.values > (self.lengths - self.analysis.judged_trials)[:, None]
        return Tally(*(x.sum(1) for x in self.tally.only(late))).score.mean(-1)

    @property
    def derives_label(self) -> bool:
        return derives_label(self.trials, self.analysis)

    @cached_property
    def label(self) -> np.ndarray:
        if self.derives_label:
            return self.has_learned(self.analysis.label_threshold)
        return self.trials.learner.values.astype(float)

    @cached_property
    def labelled(self) -> features.Labelled:
        held_back = 0 if self._labelled_later else self.analysis.label_trials
        if self.derives_label:
            held_back = self.analysis.judged_trials
        return features.labelled(
            self.tally,
            self.label,
            self.groups,
            self.analysis.feature_block,
            # Reaching a criterion is an event, and may be foretold up to the trial before.
            open_until=self.lengths - np.where(self.stopped, 1, held_back),
            lengths=np.where(self.stopped, self.lengths - 1, self.lengths),
            to_the_end=not self.derives_label,
        )

    def detection(self, *, shuffled: bool = False) -> early.Detection:
        data = self.labelled
        if shuffled:
            data = data._replace(label=np.random.default_rng(self.seed).permutation(data.label))
        return early.detect(data, self.analysis, self.seed)


def fit_markov_together(pipelines: Sequence[Pipeline]) -> None:
    for pipeline, decoded in zip(
        pipelines, hidden_markov.fit([p.tally for p in pipelines]), strict=True
    ):
        pipeline._markov = decoded


def derives_label(trials: xr.Dataset, settings: AnalyzeSettings) -> bool:
    has_column = "learner" in trials and bool(trials.learner.notnull().any())
    return settings.derive_label or not has_column
