"""The equations of Musfeld, Souza & Oberauer (2023), transcribed plainly and sharing no code."""

import numpy as np
from scipy import stats
from scipy.special import expit

EFFECTS = ("baseline", "trend", "onset", "rate", "asymptote")
MEAN_LOCATION = np.array([0, 0, 0, -3, 0])
MEAN_SCALE = np.array([1.5, 0.5, 1.5, 1.5, 1.5])
SD_SCALE = np.array([1, 0.5, 1.5, 1.5, 1.5])


def theta(effects, learner, cycle, repeated, cycles, chance=0.0):
    baseline, trend, onset, rate, asymptote = effects
    x = (cycle - 1) / (cycles - 1)
    start = (cycles - 2) / (cycles - 1) * expit(onset)
    gain = repeated * (3 + 497 * expit(rate)) * np.maximum(0, x - start)
    top = 0.85 + 0.15 * expit(asymptote)
    learning = chance + (top - chance) * expit(baseline + trend * x + gain)
    return np.where(learner, learning, chance + (1 - chance) * expit(baseline + trend * x))


def log_pmf(correct, items, p, correlation=0.0):
    if correlation == 0:
        return stats.binom.logpmf(correct, items, p)
    total = 1 / correlation - 1
    return stats.betabinom.logpmf(correct, items, p * total, (1 - p) * total)
