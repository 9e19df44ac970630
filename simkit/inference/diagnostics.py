"""Whether chains have converged, by the rank-normalised diagnostics of Vehtari et al. (2021)."""

from typing import NamedTuple

import numpy as np
from arviz_stats.base import array_stats

MAX_RHAT = 1.01
MIN_ESS = 400


class Diagnostics(NamedTuple):
    """One value for each parameter."""

    ess_bulk: np.ndarray
    ess_tail: np.ndarray
    rhat: np.ndarray

    @property
    def min_ess(self) -> float:
        return float(np.min([self.ess_bulk, self.ess_tail]))

    @property
    def max_rhat(self) -> float:
        return float(self.rhat.max())

    def meet(self, min_ess: float) -> bool:
        """Whether the chains have converged, at this effective sample size."""
        return self.max_rhat < MAX_RHAT and self.min_ess >= min_ess


def diagnose(draws: np.ndarray) -> Diagnostics:
    """Diagnose draws given as (parameter, chain, draw)."""
    tail = array_stats.ess(draws, method="tail", prob=(0.05, 0.95))
    return Diagnostics(array_stats.ess(draws, method="bulk"), tail, array_stats.rhat(draws))


def split_rhat(draws: np.ndarray) -> np.ndarray:
    """R-hat without ranks, which is far cheaper: a first look before `diagnose`."""
    half = draws.shape[-1] // 2
    halves = np.concatenate([draws[..., :half], draws[..., -half:]], axis=-2)
    within = halves.var(-1, ddof=1).mean(-1)
    return np.sqrt((half - 1) / half + halves.mean(-1).var(-1, ddof=1) / (within + 1e-300))
