"""Who has learned, and from when. Each person is judged on their own trials alone.

A person has *learned* if their true balanced accuracy at the end of their session is at least the
threshold, 0.85 by default. A perfect rule on one feature gives 0.833, so a count of right answers
cannot tell the two apart; the kind of error can. So each person is in a state, a pair of true
sensitivity and specificity, that now and then gives way to a new one from the prior. Their trials
then give the probability of every state, and so of having learned.
"""

import numpy as np
from scipy.special import softmax

from simkit.category.performance import Tally

SWITCH = 0.002  # the chance of a new state on each trial
MIN_ANSWERS = 10  # for a label
STATES_AT_ONCE = 2_000_000  # people x states

# The prior has three parts: any pair of rates; knowing the category; and a rule on one of its two
# features, which takes a third of the other tones for targets. The last two come with a share of
# random answers, from none to all, so that no accuracy just beside the threshold is favoured.
RATES = (np.arange(22) + 0.5) / 22
LAPSES = (np.arange(20) + 0.5) / 20
MEAN_LAPSE = 1 / 6
LAPSE_PRIOR = softmax(-LAPSES / MEAN_LAPSE)
STATES = np.concatenate(  # (state, coefficient)
    [
        np.stack(np.meshgrid(RATES, RATES), -1).reshape(-1, 2),
        np.outer(1 - LAPSES, [1, 1]) + LAPSES[:, None] / 2,
        np.outer(1 - LAPSES, [1, 2 / 3]) + LAPSES[:, None] / 2,
    ]
)
PRIOR = np.r_[np.full(RATES.size**2, 0.05 / RATES.size**2), 0.7 * LAPSE_PRIOR, 0.25 * LAPSE_PRIOR]
ACCURACY = STATES.mean(1)
# The chance of each event in each state: no answer, hit, correct rejection, miss, false alarm.
CHANCES = np.vstack([np.ones(len(STATES)), STATES.T, 1 - STATES.T])


def events_of(tally: Tally) -> np.ndarray:
    """(person, trial), as rows of CHANCES."""
    outcomes = np.concatenate([tally.right, tally.counted - tally.right], -1)
    return (outcomes @ np.arange(1, 5)).astype(np.int8)


def last_events(events: np.ndarray, lengths: np.ndarray, count: int) -> np.ndarray:
    """Each person's last `count` trials, with no answer before their first."""
    index = lengths[:, None] - np.arange(min(count, events.shape[1]), 0, -1)
    return np.where(index >= 0, np.take_along_axis(events, index.clip(min=0), 1), 0)


def final_states(events: np.ndarray) -> np.ndarray:
    """(person, state): the probabilities after these events. NaN where they are too few."""
    belief = np.tile(PRIOR, (len(events), 1))
    for event in events.T:
        belief = _after(event, belief)
        belief /= belief.sum(1, keepdims=True)
    has_both = np.isin(events, (1, 3)).any(1) & np.isin(events, (2, 4)).any(1)
    enough = has_both & ((events > 0).sum(1) >= MIN_ANSWERS)
    return np.where(enough[:, None], belief, np.nan)


def p_learned(final: np.ndarray, threshold: float) -> np.ndarray:
    return (final * (threshold <= ACCURACY)).sum(1).clip(0, 1)


def learning_trials(events: np.ndarray, lengths: np.ndarray, threshold: float) -> np.ndarray:
    """For people who end as learners, the median of the trial from which they have been."""
    step = max(STATES_AT_ONCE // max(len(STATES), events.shape[1]), 1)
    parts = [
        _learning_trials(events[start : start + step], lengths[start : start + step], threshold)
        for start in range(0, len(events), step)
    ]
    return np.concatenate([np.zeros(0), *parts])


def _learning_trials(events: np.ndarray, lengths: np.ndarray, threshold: float) -> np.ndarray:
    """The weight of trial t: unlearned before it, and in learned states from it on.

    Its prior is 1 / t, since learning at trial 10 or at 20 is as likely as at 100 or at 200.
    """
    is_learned = min(threshold, ACCURACY.max()) <= ACCURACY
    log_weight = np.full(events.shape, np.log(PRIOR @ ~is_learned + 1e-300))
    belief, log_so_far = np.tile(PRIOR, (len(events), 1)), np.zeros(len(events))
    for trial, event in enumerate(events.T):
        if trial:
            log_weight[:, trial] = log_so_far + np.log(belief @ ~is_learned / (trial + 1) + 1e-300)
        belief = _after(event, belief)
        log_so_far += np.log(belief.sum(1))
        belief /= belief.sum(1, keepdims=True)

    prior, chances = PRIOR[is_learned], CHANCES[:, is_learned]
    rest, log_rest = np.ones((len(events), len(prior))), np.zeros(len(events))
    for trial in reversed(range(events.shape[1])):
        rest = rest * chances[events[:, trial]]
        entering = rest @ prior
        log_rest += np.log(entering)
        log_weight[:, trial] += log_rest
        rest = (1 - SWITCH) * rest / entering[:, None] + SWITCH

    log_weight[np.arange(events.shape[1]) >= lengths[:, None]] = -np.inf
    cumulative = np.exp(log_weight - log_weight.max(1, keepdims=True)).cumsum(1)
    return 1.0 + (cumulative >= cumulative[:, -1:] / 2).argmax(1)


def _after(event: np.ndarray, belief: np.ndarray) -> np.ndarray:
    """Each person's belief one trial on, not yet normalised."""
    return ((1 - SWITCH) * belief + SWITCH * PRIOR) * CHANCES[event]
