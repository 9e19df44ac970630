"""Set people's reports of noticing the repetition against the fit."""

import numpy as np
import pandas as pd

from simkit.hierarchy.estimation import Fit
from simkit.hierarchy.summaries import summarised

MIN_RELIABILITY = 0.05  # at which the intervals already fill the whole range


def awareness_table(fit: Fit, rng: np.random.Generator) -> pd.DataFrame:
    """Each statistic is computed in every draw, so who learned and when stay uncertain.

    People get Bayesian-bootstrap weights (Rubin 1981), which add the uncertainty of sampling them.
    The fit never sees the reports, so it draws everyone towards the average, whatever they said;
    each statistic is corrected for that attenuation (Spearman 1904). A quantity that the data
    cannot give, such as a mean over nobody, is left out.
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

    of_class = _reliability(learner.astype(float), np.ones_like(learner))

    def share_of_learners(who: np.ndarray) -> np.ndarray:
        # A Beta posterior: the bootstrap is certain of a share when all of a few people agree.
        learners = (learner & who).sum(1, keepdims=True)
        share = rng.beta(0.5 + learners, 0.5 + who.sum() - learners) * (1 if who.any() else np.nan)
        overall = learner.mean(1, keepdims=True)
        return np.clip(overall + (share - overall) / of_class, 0, 1)

    shares = share_of_learners(aware), share_of_learners(unaware)
    draws = {
        "learner_share_aware": shares[0],
        "learner_share_unaware": shares[1],
        "learner_share_difference": shares[0] - shares[1],
    }
    if fit.model.onset:
        onset = fit.model.in_units(fit.effects, fit.scale)["onset_cycle"]
        both = learner & aware
        of_onset = _reliability(onset, learner)
        overall = mean(onset, learner)
        for name, who in (("aware", both), ("unaware", learner & unaware)):
            restored = overall + (mean(onset, who) - overall) / of_onset
            draws[f"onset_cycle_{name}"] = np.clip(restored, *fit.trials.cycle.values[[0, -1]])
        draws["onset_cycle_difference"] = draws["onset_cycle_aware"] - draws["onset_cycle_unaware"]
        if (report > 1).any():  # cycles, not yes and no
            lag = draws["onset_cycle_aware"] - mean(report, both)
            a, b = onset - mean(onset, both), report - mean(report, both)
            spread = np.sqrt(mean(a**2, both) * mean(b**2, both))
            spread = np.where(spread > 1e-9, spread, np.nan)
            correlation = np.clip(mean(a * b, both) / spread / of_onset, -1, 1)
            # Attenuation also scatters people's lags, by an amount that the correlation tells.
            variance = np.maximum(mean(a**2 + b**2, both) - 2 * correlation * spread, 0)
            scatter = np.sqrt(variance / (mean((a - b) ** 2, both) + 1e-9))
            lags = lag + (a - b) * np.nan_to_num(scatter, nan=1)
            draws["cycles_from_awareness_to_onset"] = lag
            draws["share_aware_before_onset"] = mean(lags >= 0, both)
            draws["onset_awareness_correlation"] = correlation
    defined = {name: x[np.isfinite(x)] for name, x in draws.items() if np.isfinite(x).mean() > 0.5}
    return summarised(defined, "quantity")


def _reliability(values: np.ndarray, counts: np.ndarray) -> float:
    """The share of the variance over people that two distant draws have in common."""
    other = np.roll(values, len(values) // 2, 0)
    both = counts & np.roll(counts, len(values) // 2, 0)
    people = np.maximum(both.sum(1, keepdims=True), 1)
    a, b = (both * (x - (both * x).sum(1, keepdims=True) / people) for x in (values, other))
    total = (a**2).sum()
    return float(np.clip((a * b).sum() / total, MIN_RELIABILITY, 1)) if total else 1.0
