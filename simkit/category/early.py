"""How early can learners be told from non-learners? (Abolfazli et al. 2020, Q3.)"""

import contextlib
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import stats
from sklearn.model_selection import StratifiedKFold

from simkit.base.errors import TooLittleData
from simkit.category.classifiers import train
from simkit.category.features import Labelled
from simkit.category.settings import AnalyzeSettings

COLUMNS = [
    "classifier",
    "trials",
    "balanced_accuracy",
    "lower",
    "upper",
    "recall_learners",
    "recall_non_learners",
    "learners",
    "non_learners",
    "in_verdict",
]
DESIGN_EFFECT = 1.6  # from simulation: without it, CatBoost's intervals cover about 89%
SWEEP = (-0.1, -0.05, 0, 0.05, 0.1)  # around the label's threshold


class Detection(NamedTuple):
    early: pd.DataFrame
    importance: pd.DataFrame
    # CatBoost's scores of those it had not seen, by count of blocks.
    held_out: dict[int, np.ndarray]


def recalls(label: np.ndarray, called: np.ndarray) -> np.ndarray:
    """Of learners and of non-learners. Their mean is the balanced accuracy (Eq. 6)."""
    return np.array([called[label].mean(), (~called[~label]).mean()])


def detect(
    data: Labelled, analysis: AnalyzeSettings, seed: int, *, last_cut_only: bool = False
) -> Detection:
    """At each cut every classifier gets the same folds, and figures are means over them."""
    possible = usable_cuts(data, analysis.folds)
    rows, ranked, held_out = [], [], {}
    for name in dict.fromkeys(analysis.classifiers):
        for blocks in possible[-1:] if last_cut_only else possible:
            space, label = data.at(blocks)
            cut = data.cuts[blocks - 1]
            sizes = np.array([label.sum(), (~label).sum()])
            splitter = StratifiedKFold(analysis.folds, shuffle=True, random_state=seed)
            folds = list(splitter.split(label, label))
            models = [
                train(name, space.of(fit), label[fit], analysis.preset, seed) for fit, _ in folds
            ]
            scores = np.zeros(len(label))
            for model, (_, test) in zip(models, folds, strict=True):
                scores[test] = model.scores(space.of(test))
            recall = np.mean([recalls(label[test], scores[test] > 0) for _, test in folds], 0)
            in_verdict = analysis.preset == "paper" or not data.reaches_end[blocks - 1]
            rows.append(
                [name, cut, recall.mean(), *interval(recall, sizes), *recall, *sizes, in_verdict]
            )
            if name == "catboost":
                held_out[blocks] = scores
                weights = np.mean([model.importance for model in models], 0)
                ranked += [[cut, *pair] for pair in zip(data.names(blocks), weights, strict=True)]
    importance = pd.DataFrame(ranked, columns=["trials", "feature", "importance"])
    importance = importance.sort_values(
        ["trials", "importance"], ascending=[True, False], ignore_index=True
    )
    return Detection(pd.DataFrame(rows, columns=COLUMNS), importance, held_out)


def usable_cuts(data: Labelled, folds: int) -> list[int]:
    """The cuts, counted from 1, at which each class has a person for every fold."""
    sizes = np.array([(data.label == code) @ (1 * data.taking_part) for code in (1, 0)])
    if not (enough := sizes.min(0) >= folds).any():
        raise TooLittleData(
            f"{folds}-fold cross-validation needs {folds} people in each class; at trial "
            f"{data.cuts[0]} there are {sizes[0, 0]} learners and {sizes[1, 0]} non-learners."
        )
    return [int(index) + 1 for index in np.flatnonzero(enough)]


def interval(recall: np.ndarray, sizes: np.ndarray) -> tuple[float, float]:
    """95% limits for the mean of two recalls, from exact limits for each (Newcombe's method).

    Cross-validated calls are not independent, so each person counts for less than one.
    """
    sizes = sizes / DESIGN_EFFECT
    right = recall * sizes
    lower = np.where(
        right > 1e-9, stats.beta.ppf(0.025, np.maximum(right, 1e-9), sizes - right + 1), 0
    )
    upper = np.where(
        sizes - right > 1e-9, stats.beta.ppf(0.975, right + 1, np.maximum(sizes - right, 1e-9)), 1
    )
    below = np.hypot(*(recall - lower)) / 2
    above = np.hypot(*(upper - recall)) / 2
    return recall.mean() - below, recall.mean() + above


def earliest(cuts: np.ndarray, accuracy: np.ndarray, criterion: float) -> np.ndarray:
    """The first cut from which the criterion holds at every later one; NaN for "cannot tell".

    A cut without an accuracy is passed over.
    """
    fails = accuracy < criterion - 1e-9
    holds = np.logical_and.accumulate(~fails[..., ::-1], -1)[..., ::-1] & np.isfinite(accuracy)
    return np.where(holds.any(-1), cuts[holds.argmax(-1)], np.nan)


def verdicts(early: pd.DataFrame, criterion: float) -> pd.DataFrame:
    def first(rows: pd.DataFrame, figure: str) -> float:
        figures = rows[figure].where(rows.in_verdict).to_numpy()
        return float(earliest(rows.trials.to_numpy(), figures, criterion))

    return pd.DataFrame(
        {
            "classifier": name,
            "criterion": criterion,
            "earliest_trial": first(rows, "balanced_accuracy"),
            "earliest_by_lower_limit": first(rows, "lower"),
        }
        for name, rows in early.groupby("classifier", sort=False)
    )


def label_sweep(
    data: Labelled, label_at: Callable[[float], np.ndarray], analysis: AnalyzeSettings, seed: int
) -> pd.DataFrame:
    """How much hangs on where a derived label draws its line, at the last cut."""
    first = analysis.replace(classifiers=analysis.classifiers[:1])
    rows = []
    for threshold in np.round(analysis.label_threshold + np.array(SWEEP), 6):
        label = label_at(threshold)
        row = {
            "threshold": threshold,
            "learners": (label == 1).sum(),
            "non_learners": (label == 0).sum(),
        }
        with contextlib.suppress(TooLittleData):
            found = detect(data._replace(label=label), first, seed, last_cut_only=True)
            row |= found.early.iloc[0, :5].to_dict()
        rows.append(row)
    return pd.DataFrame(rows)
