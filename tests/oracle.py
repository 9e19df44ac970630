"""The models, transcribed plainly and sharing no code. `theta` is Musfeld et al. (2023)."""

import numpy as np
from scipy import optimize, stats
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


PLATEAU_EFFECTS = ("baseline", "trend", "bend", "lead", "onset", "slowness", "plateau")


def plateau(person, learner, cycle, repeated, cycles, chance=0.0, mastery=None):
    """The default model, in cycles. `person` has the effects by name."""
    x = (cycle - 1) / (cycles - 1)
    practice = person["trend"] * x + person["bend"] * 9 * x * (1 - x) / (1 + 3 * x)
    u = chance + (1 - chance) * expit(person["baseline"] + practice + repeated * person["lead"])
    since = np.maximum(cycle - 1 - (cycles - 2) * expit(person["onset"]), 0)
    mastery = mastery or 2 * (cycles - 1) * expit(person["slowness"])
    removed = 0.25 + 0.75 * expit(person["plateau"])
    return u + (1 - u) * repeated * learner * removed * (1 - 0.1 ** (since / mastery))


def weighted_pmf(weights, p, correlation):
    """Of every score: a beta-binomial times the weights, moved so that its mean accuracy is p."""
    scores = np.arange(len(weights))

    def at(centre):
        each = weights * np.exp(log_pmf(scores, scores[-1], expit(centre), correlation))
        return each / each.sum()

    return at(optimize.brentq(lambda centre: at(centre) @ scores / scores[-1] - p, -25, 25))


def chance_of_learning(share_logit, consistency, quantile):
    """For a person at this quantile of the bridge distribution (Wang & Louis 2003)."""
    phi = np.sqrt(1 - consistency)
    bridge = np.log(np.sin(phi * np.pi * quantile) / np.sin(phi * np.pi * (1 - quantile)))
    return expit((share_logit + bridge) / phi)
