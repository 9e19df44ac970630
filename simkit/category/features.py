"""The features and the label for early detection (Abolfazli et al. 2020, Table 1)."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import xarray as xr

from simkit.category.analysis import Analysis
from simkit.category.performance import Tally, by_block, by_trial, session_lengths
from simkit.errors import TooLittleData


class Features(NamedTuple):
    scores: np.ndarray  # (person, block, coefficient)
    groups: np.ndarray  # (person, factor), as text

    def of(self, people: np.ndarray) -> "Features":
        return Features(self.scores[people], self.groups[people])

    def up_to(self, blocks: int) -> "Features":
        return Features(self.scores[:, :blocks], self.groups)

    @property
    def numbers(self) -> np.ndarray:
        return self.scores.reshape(len(self.scores), -1)


class Labelled(NamedTuple):
    features: Features
    label: np.ndarray  # 1, 0 or NaN
    late_accuracy: np.ndarray | None  # where the label is derived from it
    cuts: np.ndarray  # the last trial of each block
    factors: list[str]

    def names(self, blocks: int) -> list[str]:
        spans = zip(np.r_[0, self.cuts] + 1, self.cuts[:blocks], strict=False)
        return [f"{kind}_{a}_to_{b}" for a, b in spans for kind in ("sens", "spec")] + self.factors


def labelled(trials: xr.Dataset, analysis: Analysis, groups: Mapping[str, np.ndarray]) -> Labelled:
    tally, present, late_accuracy = (
        by_trial(trials, analysis.timeouts),
        trials.target.notnull().values,
        None,
    )
    if "learner" in trials and trials.learner.notnull().any() and not analysis.derive_label:
        label = trials.learner.values.astype(float)
    else:
        lengths = session_lengths(present)
        late = trials.trial.values > (lengths - analysis.label_trials)[:, None]
        late_accuracy = Tally(*(x.sum(1) for x in tally.only(late))).score.mean(-1)
        late_accuracy[2 * (lengths - analysis.label_trials) < analysis.feature_block] = np.nan
        label = label_at(late_accuracy, analysis.label_threshold)
        tally, present = tally.only(~late), present & ~late
    scores = by_block(tally, present, analysis.feature_block).score
    if not scores.shape[1]:
        raise TooLittleData(
            f"Too few trials are left for a block of {analysis.feature_block} (--feature-block)."
        )
    cuts = np.minimum(
        analysis.feature_block * np.arange(1, scores.shape[1] + 1), session_lengths(present).max()
    )
    text = np.array(list(groups.values()), object).reshape(len(groups), len(label)).T
    return Labelled(Features(scores, text), label, late_accuracy, cuts, list(groups))


def label_at(accuracy: np.ndarray, threshold: float) -> np.ndarray:
    # Rounding must not put an accuracy that equals the threshold below it.
    return np.where(np.isnan(accuracy), np.nan, accuracy >= threshold - 1e-9)
