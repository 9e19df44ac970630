"""Find the sample size at which power reaches a target, from yeses and noes at chosen sizes.

Near the answer N*, probit(power) = probit(target) + slope (sqrt(N / N*) - 1), as for any estimate
whose error falls with the root of N. The posterior of (N*, slope) is kept on a grid, and each round
of replications goes to where N* probably lies.
"""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np
from scipy.special import log_ndtr, ndtri, softmax

OPENING_SIZES, OPENING_REPLICATIONS, PER_SIZE = 4, 5, 10
LADDER = 1.04  # sizes are rounded to its powers, so that a changed target can reuse them
REACH = 0.7  # results this far from the answer, in log N, count for less: the curve is only local
SURE = 0.995
SLOPES = np.geomspace(0.3, 60, 48)
# In logs. A two-sided test at 5% with power 0.8 has a slope of 2.8.
SLOPE_PRIOR = -0.5 * (np.log(SLOPES / 3) / 0.9) ** 2


@dataclass
class Search:
    low: int
    high: int
    target: float
    results: dict[int, list[bool]] = field(default_factory=dict)
    undecided: Counter[int] = field(default_factory=Counter)  # neither yeses nor noes

    @property
    def spent(self) -> int:
        return sum(map(len, self.results.values())) + self.undecided.total()

    def add(self, size: int, outcomes: np.ndarray) -> None:
        """Each outcome is 1, 0 or NaN."""
        self.results.setdefault(size, []).extend(outcomes[~np.isnan(outcomes)] == 1)
        self.undecided[size] += int(np.isnan(outcomes).sum())

    def undecided_near_answer(self) -> float:
        """The share of the replications that bear on the answer which gave none."""
        if not any(self.results.values()):
            return 1.0
        sizes = np.array(list(self.results))
        weight = bearing(sizes, np.clip(self.quantiles(0.5)[0], self.low, self.high))
        undecided = np.array([self.undecided[size] for size in self.results])
        decided = np.array(list(map(len, self.results.values())))
        return float(weight @ undecided / (weight @ (undecided + decided) + 1e-300))

    def next_sizes(self) -> list[tuple[int, int]]:
        """Where to spend how many replications; nowhere, once the answer is surely out of range."""
        if not self.results:
            return [
                (self._rung(n), OPENING_REPLICATIONS)
                for n in np.geomspace(self.low, self.high, OPENING_SIZES)
            ]
        if not any(self.results.values()):
            return []
        surely_above, first, second, surely_below = self.quantiles(1 - SURE, 0.3, 0.7, SURE)
        # Only results at the edge itself may end the search, and not a curve drawn out to it.
        for edge, beyond in (
            (self.high, surely_above > self.high),
            (self.low, surely_below < self.low),
        ):
            if beyond and len(self.results.get(edge, ())) >= 4 * PER_SIZE:
                return []
        return [(self._rung(n), PER_SIZE) for n in (first, second)]

    def quantiles(self, *levels: float) -> np.ndarray:
        """Of the posterior of N*, which may lie up to four times beyond the range."""
        answers = np.geomspace(self.low / 4, self.high * 4, 1200)
        sizes = np.array(list(self.results))
        yes, total = np.array([(sum(x), len(x)) for x in self.results.values()]).T
        z = ndtri(self.target) + SLOPES[:, None, None] * (np.sqrt(sizes / answers[:, None]) - 1)
        # A floor of 1% each way keeps one odd result far from the answer from ruling it out.
        log_yes, log_no = (np.logaddexp(np.log(0.01), np.log(0.98) + log_ndtr(x)) for x in (z, -z))
        each = yes * log_yes + (total - yes) * log_no
        weight = np.ones(len(sizes))
        for _ in range(3):
            cumulative = softmax(each @ weight + SLOPE_PRIOR[:, None]).sum(0).cumsum()
            centre = np.clip(np.interp(0.5, cumulative, answers), self.low, self.high)
            weight = bearing(sizes, centre)
        return np.interp(levels, cumulative, answers)

    def _rung(self, size: float) -> int:
        return rung(size, self.low, self.high)


def rung(size: float, low: int, high: int) -> int:
    if low < size < high:
        size = LADDER ** round(np.log(size) / np.log(LADDER))
    return int(np.clip(round(size), low, high))


def bearing(sizes: np.ndarray, answer: float) -> np.ndarray:
    """How much results at these sizes count."""
    return np.exp(-0.5 * (np.log(sizes / answer) / REACH) ** 4)
