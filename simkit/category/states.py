"""States of performance: a Gaussian mixture of block scores (Abolfazli et al. 2020, Q1)."""

import warnings
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn.exceptions import ConvergenceWarning
from sklearn.mixture import GaussianMixture

from simkit.base.errors import TooLittleData

MAX_COMPONENTS = 10
REG_COVAR = 1e-6  # scikit-learn's default, which holds up the spike on perfect blocks
START_VARIANCE = 1e-3  # added to every other start, so that no common score draws a spike
ELBOW = 0.1
# The likelihood is highest with a second spike, on whichever score is commonest, and has several
# other peaks. Starting from the paper's own low, middle and perfect gives states of one meaning.
PUBLISHED_CUTS = (0.6, 1.0)


class States(NamedTuple):
    state: np.ndarray  # (person, block): from 0, the lowest; -1 where there is no score
    table: pd.DataFrame


def state_names(count: int) -> list[str]:
    middle = ["middle"] if count == 3 else [f"middle {i}" for i in range(1, count - 1)]
    return ["low", *middle, "high"]


def gaussian_states(scores: np.ndarray, count: int) -> States:
    seen = np.isfinite(scores)
    if len(np.unique(scores[seen])) < count:
        raise TooLittleData(f"{count} states need at least {count} different block scores.")
    values = np.sort(scores[seen])
    runs = np.split(values, np.searchsorted(values, PUBLISHED_CUTS))
    if count != 3 or not len(runs[2]) or min(len(np.unique(run)) for run in runs[:2]) < 2:
        runs = _likeliest_runs(values, count)
    mixture = _fitted(runs)
    order = np.argsort(mixture.means_[:, 0])
    state = np.full(scores.shape, -1)
    state[seen] = np.argsort(order)[mixture.predict(scores[seen, None])]
    figures = {
        "mean": mixture.means_[order, 0],
        "variance": mixture.covariances_[order],
        "weight": mixture.weights_[order],
    }
    return States(state, pd.DataFrame({"state": state_names(count)} | figures))


def bic_table(scores: np.ndarray) -> pd.DataFrame:
    """The standard BIC, and the paper's (its Eq. 5), which takes n for the number of people."""
    values = np.sort(scores[np.isfinite(scores)])
    people = np.isfinite(scores).any(1).sum()
    count = np.arange(1, MAX_COMPONENTS + 1)
    distinct = len(np.unique(values))
    fits = [
        len(values) * _fitted(_likeliest_runs(values, int(k))).score(values[:, None])
        for k in count[:distinct]
    ]
    # Once each distinct score has a component, further ones can only repeat them.
    log_likelihood = np.pad(fits, (0, len(count) - len(fits)), "edge")
    bic = np.log(len(values)) * (3 * count - 1) - 2 * log_likelihood
    gain = np.r_[-np.diff(bic), 0]
    return pd.DataFrame(
        {
            "components": count,
            "log_likelihood": log_likelihood,
            "bic": bic,
            "bic_paper": np.log(people) * 3 * count - 2 * log_likelihood,
            # The first count at which one more gains under a tenth of what all before it gained.
            "elbow": count == count[np.argmax(gain <= ELBOW * (bic[0] - bic))],
        }
    )


def _fitted(runs: list[np.ndarray]) -> GaussianMixture:
    """EM from one start that the scores alone decide, so neither their order nor luck matters."""
    values = np.concatenate(runs)
    mixture = GaussianMixture(
        len(runs),
        covariance_type="spherical",
        reg_covar=REG_COVAR,
        init_params="random_from_data",  # the cheapest; all that it sets is overridden
        random_state=0,
        weights_init=[len(run) / len(values) for run in runs],
        means_init=[[run.mean()] for run in runs],
        precisions_init=[1 / (run.var() + _floor(run[0])) for run in runs],
    )
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return mixture.fit(values[:, None])


def _floor(lowest: np.ndarray) -> np.ndarray:
    return np.where(lowest == 1, REG_COVAR, START_VARIANCE)


def _likeliest_runs(ordered: np.ndarray, count: int) -> list[np.ndarray]:
    """The likeliest split of sorted scores into runs, each Gaussian, by dynamic programming."""
    edges = np.r_[np.unique(ordered, return_index=True)[1], len(ordered)]
    edges = edges[np.unique(np.linspace(0, len(edges) - 1, 200).round().astype(int))]
    n, total, squares = (
        x[edges] - x[edges, None] for x in (np.r_[0, np.cumsum(ordered**k)] for k in (0, 1, 2))
    )
    size = np.maximum(n, 1)
    variance = np.maximum(squares / size - (total / size) ** 2, 0)
    lowest = ordered[np.minimum(edges, len(ordered) - 1), None]
    cost = np.where(n > 0, size * (np.log(variance + _floor(lowest)) / 2 - np.log(size)), np.inf)
    best = cost[0]
    previous = []
    for _ in range(count - 1):
        previous.append((best[:, None] + cost).argmin(0))
        best = (best[:, None] + cost).min(0)
    cuts = [len(edges) - 1]
    for before in reversed(previous):
        cuts.append(before[cuts[-1]])
    return np.split(ordered, edges[cuts[:0:-1]])
