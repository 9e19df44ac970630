"""Notice sessions that ended because the person had reached a criterion."""

from typing import NamedTuple

import numpy as np

WINDOWS = range(6, 61)  # trials that a criterion may look at
LOWEST_ACCURACY = 0.75
MIN_PEOPLE = 3
MIN_OF_EARLY_ENDS = 1 / 3  # the rest may have dropped out
MIN_OBEYED = 0.9  # of those who met the criterion, the share who stopped there
MAX_TRIALS_SEARCHED = 200_000


class Criterion(NamedTuple):
    right: int
    of: int
    by_block: bool  # looked at only after each `of` trials

    def __str__(self) -> str:
        if self.by_block:
            return f"{self.right} right in a block of {self.of}"
        return (
            f"{self.of} right in a row"
            if self.right == self.of
            else f"{self.right} right of the last {self.of}"
        )

    def met_at_end(self, right: np.ndarray, lengths: np.ndarray) -> np.ndarray:
        """From (person, trial) right answers."""
        counts = _in_windows(right, self.of, by_block=self.by_block)
        return counts[np.arange(len(right)), lengths - 1] >= self.right


def find_criterion(right: np.ndarray, lengths: np.ndarray) -> Criterion | None:
    """The rule that people met for the first time on the very trial on which they stopped."""
    early = lengths < lengths.max()
    # In a large sample some people are enough, evenly spaced by when they stopped.
    step = max(right.size // MAX_TRIALS_SEARCHED, 1)
    some = np.argsort(lengths, kind="stable")[:: min(step, max(len(right) // 30, 1))]
    right, lengths, early = right[some], lengths[some], early[some]
    best = None
    most = max(MIN_PEOPLE, MIN_OF_EARLY_ENDS * early.sum()) - 1e-9
    if early.sum() < MIN_PEOPLE:
        return None
    for window in WINDOWS:
        for by_block in (False, True):
            counts = _in_windows(right, window, by_block=by_block)
            at_end = counts[np.arange(len(right)), lengths - 1][early]
            for needed in range(window, int(np.ceil(LOWEST_ACCURACY * window)) - 1, -1):
                if (at_end >= needed).sum() <= most:
                    continue
                first = _first(counts >= needed)
                stopped, went_on = (first == lengths) & early, (first > 0) & (first < lengths)
                if stopped.sum() > most and stopped.sum() >= MIN_OBEYED * (stopped | went_on).sum():
                    best = Criterion(needed, window, by_block)
                    most = stopped.sum()
    return best


def _in_windows(right: np.ndarray, window: int, *, by_block: bool) -> np.ndarray:
    """The right answers in the window that ends on each trial; 0 where none does."""
    total = np.pad(right.cumsum(1, dtype=np.int32), [(0, 0), (1, 0)])
    counts = np.zeros(right.shape, np.int32)
    counts[:, window - 1 :] = total[:, window:] - total[:, :-window]
    if by_block:
        counts[:, np.arange(1, right.shape[1] + 1) % window > 0] = 0
    return counts


def _first(met: np.ndarray) -> np.ndarray:
    return np.where(met.any(1), met.argmax(1) + 1, 0)
