"""Set people's reports of noticing the repetition against the fit."""

import numpy as np
import pandas as pd

from simkit.hebb.estimation import Fit
from simkit.hebb.population import has_onset
from simkit.hebb.summaries import summarised


def awareness_table(fit: Fit, rng: np.random.Generator) -> pd.DataFrame:
    """Each statistic is computed in every draw, so who learned and when stay uncertain.

    People get Bayesian-bootstrap weights (Rubin 1981), which add the uncertainty of sampling them.
    A quantity that the data cannot give, such as a mean over nobody, is left out.
    """
    report = fit.trials["awareness"].values
    aware, unaware = report > 0, report == 0
    learner = fit.member & fit.model.learns
    weight = rng.exponential(size=learner.shape)

    def mean(values: np.ndarray, who: np.ndarray) -> np.ndarray:
        total = (weight * who).sum(1, keepdims=True)
        return np.where(who, weight * values, 0).sum(1, keepdims=True) / np.where(
            total > 0, total, np.nan
        )

    def share_of_learners(who: np.ndarray) -> np.ndarray:
        # A Beta posterior: the bootstrap is certain of a share when all of a few people agree.
        learners = (learner & who).sum(1, keepdims=True)
        return rng.beta(0.5 + learners, 0.5 + who.sum() - learners) * (1 if who.any() else np.nan)

    shares = share_of_learners(aware), share_of_learners(unaware)
    draws = {
        "learner_share_aware": shares[0],
        "learner_share_unaware": shares[1],
        "learner_share_difference": shares[0] - shares[1],
    }
    if has_onset(fit.model):
        onset, both = fit.model.in_units(fit.effects, fit.scale)["onset_cycle"], learner & aware
        draws["onset_cycle_aware"] = mean(onset, both)
        draws["onset_cycle_unaware"] = mean(onset, learner & unaware)
        draws["onset_cycle_difference"] = draws["onset_cycle_aware"] - draws["onset_cycle_unaware"]
        if (report > 1).any():  # cycles, not yes and no
            draws["cycles_from_awareness_to_onset"] = mean(onset - report, both)
            draws["share_aware_before_onset"] = mean(report <= onset, both)
            a, b = onset - mean(onset, both), report - mean(report, both)
            spread = np.sqrt(mean(a**2, both) * mean(b**2, both))
            draws["onset_awareness_correlation"] = mean(a * b, both) / np.where(
                spread > 1e-9, spread, np.nan
            )
    defined = {name: x[np.isfinite(x)] for name, x in draws.items() if np.isfinite(x).mean() > 0.5}
    return summarised(defined, "quantity")
