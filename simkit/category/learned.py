"""Who has learned, and from when. Each person is judged on their own trials alone.

A person has *learned* if their true balanced accuracy at the end of their session is at least the
threshold, 0.85 by default. A perfect rule on one feature gives 0.833, so a count of right answers
cannot tell the two apart; the kind of error can. So each person is in a state, a pair of true
sensitivity and specificity, that now and then gives way to a new one from the prior. Their trials
then give the probability of every state, and so of having learned. With more than two categories, a
state has a rate for each.
"""

from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from simkit.category.performance import Tally

SWITCH = 0.002  # the chance of a new state on each trial
MIN_ANSWERS = 10  # for a label
STATES_AT_ONCE = 2_000_000  # people x states

RATES = (np.arange(22) + 0.5) / 22
LAPSES = (np.arange(20) + 0.5) / 20
MEAN_LAPSE = 1 / 6
LAPSE_PRIOR = softmax(-LAPSES / MEAN_LAPSE)
FAVOURED = 0.8  # of the guesses of someone who has a favourite among several answers


class States(NamedTuple):
    rates: np.ndarray  # (state, category): the chance of a right answer
    prior: np.ndarray

    @property
    def accuracy(self) -> np.ndarray:
        return self.rates.mean(1)

    @property
    def chances(self) -> np.ndarray:
        """(event, state): no answer; a right one to each category; and then a wrong one."""
        return np.vstack([np.ones(len(self.prior)), self.rates.T, 1 - self.rates.T])


@cache
def states_for(categories: int) -> States:
    """Each kind of state comes with a share of random answers, from none to all.

    So no accuracy just beside the threshold is favoured.
    """
    known = 1 - LAPSES[:, None]
    if categories == 2:
        # Any pair of rates; knowing the category; and a rule on one of its two features, which
        # takes a third of the other tones for targets.
        pairs = np.stack(np.meshgrid(RATES, RATES), -1).reshape(-1, 2)
        rules = [known * rule + (1 - known) / 2 for rule in ([1, 1], [1, 2 / 3])]
        prior = np.r_[np.full(len(pairs), 0.05 / len(pairs)), 0.7 * LAPSE_PRIOR, 0.25 * LAPSE_PRIOR]
        return States(np.concatenate([pairs, *rules]), prior)
    # Half guess evenly, and half have a favourite. Half have few lapses, and half any number.
    even = np.full((1, categories), 1 / categories)
    guesses = np.vstack([even, FAVOURED * np.eye(categories) + (1 - FAVOURED) * even])
    prior = np.outer(np.r_[1, even[0]], LAPSE_PRIOR + 1 / len(LAPSES)).ravel() / 4
    return States(np.concatenate([known + (1 - known) * guess for guess in guesses]), prior)


def events_of(by_category: Tally) -> np.ndarray:
    """(person, trial), as rows of `States.chances`."""
    outcomes = np.concatenate([by_category.right, by_category.counted - by_category.right], -1)
    return (outcomes @ np.arange(1, outcomes.shape[-1] + 1)).astype(np.int8)


def last_events(events: np.ndarray, lengths: np.ndarray, count: int) -> np.ndarray:
    """Each person's last `count` trials, with no answer before their first."""
    index = lengths[:, None] - np.arange(min(count, events.shape[1]), 0, -1)
    return np.where(index >= 0, np.take_along_axis(events, index.clip(min=0), 1), 0)


def final_states(events: np.ndarray, states: States) -> np.ndarray:
    """(person, state): the probabilities after these events. NaN where they are too few."""
    belief = np.tile(states.prior, (len(events), 1))
    chances = states.chances
    for event in events.T:
        belief = _switched(belief, states) * chances[event]
        belief /= belief.sum(1, keepdims=True)
    count = states.rates.shape[1]
    kinds = sum(np.isin(events, (k, k + count)).any(1) for k in range(1, count + 1))
    enough = (kinds >= 2) & ((events > 0).sum(1) >= MIN_ANSWERS)
    return np.where(enough[:, None], belief, np.nan)


def p_learned(final: np.ndarray, threshold: float, states: States) -> np.ndarray:
    return (final * (threshold <= states.accuracy)).sum(1).clip(0, 1)


def learning_trials(
    events: np.ndarray, lengths: np.ndarray, threshold: float, states: States
) -> np.ndarray:
    """For people who end as learners, the median of the trial from which they have been."""
    step = max(STATES_AT_ONCE // max(len(states.prior), events.shape[1]), 1)
    some = (slice(start, start + step) for start in range(0, len(events), step))
    parts = [_learning_trials(events[own], lengths[own], threshold, states) for own in some]
    return np.concatenate([np.zeros(0), *parts])


def _learning_trials(
    events: np.ndarray, lengths: np.ndarray, threshold: float, states: States
) -> np.ndarray:
    """The weight of trial t: unlearned before it, and in learned states from it on.

    Its prior is 1 / t, since learning at trial 10 or at 20 is as likely as at 100 or at 200.
    """
    prior, chances = states.prior, states.chances
    is_learned = min(threshold, states.accuracy.max()) <= states.accuracy
    log_weight = np.full(events.shape, np.log(prior @ ~is_learned + 1e-300))
    belief = np.tile(prior, (len(events), 1))
    log_so_far = np.zeros(len(events))
    for trial, event in enumerate(events.T):
        if trial:
            log_weight[:, trial] = log_so_far + np.log(belief @ ~is_learned / (trial + 1) + 1e-300)
        belief = _switched(belief, states) * chances[event]
        log_so_far += np.log(belief.sum(1))
        belief /= belief.sum(1, keepdims=True)

    prior, chances = prior[is_learned], chances[:, is_learned]
    rest = np.ones((len(events), len(prior)))
    log_rest = np.zeros(len(events))
    for trial in reversed(range(events.shape[1])):
        rest = rest * chances[events[:, trial]]
        entering = rest @ prior
        log_rest += np.log(entering)
        log_weight[:, trial] += log_rest
        rest = (1 - SWITCH) * rest / entering[:, None] + SWITCH

    log_weight[np.arange(events.shape[1]) >= lengths[:, None]] = -np.inf
    cumulative = np.exp(log_weight - log_weight.max(1, keepdims=True)).cumsum(1)
    return 1.0 + (cumulative >= cumulative[:, -1:] / 2).argmax(1)


def _switched(belief: np.ndarray, states: States) -> np.ndarray:
    return (1 - SWITCH) * belief + SWITCH * states.prior
