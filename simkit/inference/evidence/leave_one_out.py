"""How well a fitted model predicts a new person."""

from typing import NamedTuple

import numpy as np
from arviz_stats.base import array_stats
from scipy.special import logsumexp, softmax

from simkit.inference import chains
from simkit.inference.evidence.integrals import Integrals, inner_error
from simkit.inference.sampled_model import Position


class LeaveOneOut(NamedTuple):
    elpd: np.ndarray  # (person,)
    pareto_k: np.ndarray
    reliable: np.ndarray
    effective_parameters: float
    inner_error: float  # from the importance points
    outer_error: float  # from the posterior draws


def every_other(kept: Position) -> Position:
    """Half of the kept draws, with all chains still interleaved."""
    index = np.arange(len(kept.member)).reshape(-1, chains.CHAINS)[::2].ravel()
    return chains.thinned(kept, index)


def leave_one_out(integrals: Integrals) -> LeaveOneOut:
    """Pareto-smoothed importance sampling over people (Vehtari, Gelman & Gabry 2017)."""
    log_likelihood, relative = integrals
    by_chain = log_likelihood.reshape(-1, chains.CHAINS, log_likelihood.shape[-1]).T
    elpd, pareto_k, _ = array_stats.loo(by_chain)
    weight = softmax(-log_likelihood, axis=0)
    # Rounds that hold a posterior draw are not in `relative`, and would flatter the fit.
    fitted = logsumexp(log_likelihood, 0, relative.mean(0) / len(weight))
    return LeaveOneOut(
        elpd,
        pareto_k,
        pareto_k < min(1 - 1 / np.log10(len(weight)), 0.7),
        float((fitted - elpd).sum()),
        inner_error(relative, weight),
        float(np.sqrt(len(weight)) * weight.sum(1).std()),
    )
