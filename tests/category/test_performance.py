"""Equations 1 to 6 of Abolfazli et al. (2020) against plain loops."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.metrics import balanced_accuracy_score

from simkit.category import contrasts, early, performance, saturation, states
from simkit.category.reading.dataset import trials_dataset

sessions = st.lists(
    st.tuples(st.sampled_from([0, 1]), st.sampled_from([0, 1, None])), min_size=5, max_size=60
)
timeouts = st.sampled_from(["error", "omit", "equations"])


def looped(trials, rule):
    hits = targets = rejections = others = 0
    for target, response in trials:
        if response is None and rule == "omit":
            continue
        if target:
            targets += 1
            hits += response == 1
        else:
            others += 1
            rejections += response == 0 or (response is None and rule == "equations")
    return [hits / targets if targets else math.nan, rejections / others if others else math.nan]


def tally_of(session, rule):
    target, response = np.array(session, float).T
    return performance.by_trial(trials_dataset(target[None], response[None], ["a"]), rule)


@given(sessions, timeouts, st.integers(2, 10))
def test_block_scores(session, rule, size):
    blocks = [session[start : start + size] for start in range(0, len(session), size)]
    expected = [looped(block, rule) for block in blocks if len(block) >= size / 2]
    found = performance.by_block(tally_of(session, rule), np.ones((1, len(session)), bool), size)
    np.testing.assert_allclose(found.score[0], expected)


@given(sessions, timeouts)
def test_cumulative_scores_count_the_trials_before(session, rule):
    expected = [looped(session[: i - 1], rule) for i in range(1, len(session) + 1)]
    np.testing.assert_allclose(performance.cumulative(tally_of(session, rule)).score[0], expected)


@given(st.integers(0, 100), st.integers(3, 12))
def test_bic(seed, people):
    scores = np.random.default_rng(seed).integers(0, 9, (people, 12)) / 8
    table, fitted = states.bic_table(scores), states.gaussian_states(scores, 2).table
    log_likelihood = 0
    for score in scores.ravel():
        log_likelihood += math.log(
            sum(
                c.weight * stats.norm.pdf(score, c.mean, math.sqrt(c.variance))
                for c in fitted.itertuples()
            )
        )
    assert table.bic_paper[1] == pytest.approx(math.log(people) * 6 - 2 * log_likelihood)
    assert table.bic[1] == pytest.approx(math.log(scores.size) * 5 - 2 * log_likelihood)
    assert list(table.components) == list(range(1, 11))


@given(st.lists(st.tuples(st.booleans(), st.booleans()), max_size=40))
def test_balanced_accuracy(pairs):
    pairs = [(True, True), (False, False), *pairs]
    tp = sum(label and called for label, called in pairs)
    tn = sum(not label and not called for label, called in pairs)
    positives = sum(label for label, _ in pairs)
    label, called = np.array(pairs).T
    found = early.recalls(label, called)
    assert found.mean() == pytest.approx(tp / positives / 2 + tn / (len(pairs) - positives) / 2)
    assert found.mean() == pytest.approx(balanced_accuracy_score(label, called))
    lower, upper = early.interval(found, np.array([positives, len(pairs) - positives]))
    assert 0 <= lower <= found.mean() <= upper <= 1


def test_the_earliest_trial_needs_every_later_cut_too():
    accuracy = np.array([[0.95, 0.8, 0.9, 0.99], [0.95, 0.95, 0.95, 0.89]])
    np.testing.assert_array_equal(
        early.earliest(np.array([40, 80, 120, 160]), accuracy, 0.9), [120, np.nan]
    )


def test_holm():
    np.testing.assert_allclose(
        contrasts.holm(np.array([0.04, 0.01, 0.03, 0.6])), [0.09, 0.04, 0.09, 0.6]
    )


def test_the_effect_size_is_wins_minus_losses():
    a, b = np.array([1, 2, 5, 7.0]), np.array([2, 3, 4.0])
    assert contrasts.mann_whitney(a, b)[1] == pytest.approx(np.sign(a[:, None] - b).mean())


def test_a_curve_settles_where_it_last_enters_the_band():
    assert saturation.settles_at(np.array([np.nan, 0.9, 0.5, 0.8, 0.87, 0.9])) == 4
