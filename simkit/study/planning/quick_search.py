"""The search that takes margins from fits stopped early, and checks them by plain fits."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import stats
from scipy.special import ndtr

from simkit.base.seeds import stream
from simkit.study.findings import MAX_FAILED
from simkit.study.planning.leads import Leads
from simkit.study.planning.plain_search import LEVELS, Log, side_figures
from simkit.study.planning.question import Question
from simkit.study.planning.solver import rung
from simkit.study.planning.surrogate import Margins, Surrogate
from simkit.study.runner import Rounds
from simkit.study.screening import graded

PER_ROUND = 10
FEWEST = 30  # fits, before the noise is taken to be known
WORTH = 2.5  # the search ends once it is as precise as this many times `replications` plain ones
CANDIDATES = 4  # replications, of which one is fitted
LONGEST_MOVE = 2.5  # of the size, from one round to the next
ROUGHEST = 0.4  # the typical Monte Carlo error of a margin, beyond which fits are made longer
SURE = 0.001
PLAIN_FITS, FEWEST_PLAIN_FITS = 1 / 40, 4  # of `replications`, for the check
DISAGREE = 3  # standard errors


class Check(NamedTuple):
    """Of plain fits at the answer. The last two are what they could have shown, as shares of it."""

    fits: int
    agrees: bool
    other_decisions: int  # than those of the same fits when stopped early
    of_stopping_early: float
    of_surrogate: float


class QuickSearch:
    """Its path is one that more replications only continue."""

    def __init__(self, question: Question, log: Log) -> None:
        self.question = question
        self._log = log
        self._leads = Leads(question)
        self.surrogate: Surrogate | None = None
        self.is_answered = True
        self._centre = rung(math.sqrt(question.low * question.high), question.low, question.high)
        self._length = 0  # the index of the hurried job
        self._seen: list[pd.DataFrame] = []
        self._spent = 0

    @property
    def has_begun(self) -> bool:
        return self.surrogate is not None

    @property
    def done(self) -> float:
        """How near it is to the precision that is wanted."""
        if not self.surrogate:
            return 0.0
        probits = self.surrogate.probits(self._centre)
        power = ndtr(np.median(probits)).clip(0.02, 0.98)
        density = stats.norm.pdf(stats.norm.ppf(power))
        worth = power * (1 - power) / (density * probits.std() + 1e-9) ** 2
        fits = len(self.surrogate.seen.size)
        return float(min(worth / (WORTH * self.question.replications), fits / FEWEST))

    def sizes(self, levels: Iterable[float] = LEVELS) -> np.ndarray:
        assert self.surrogate
        return np.quantile(self.surrogate.sizes_for(self.question.target), list(levels))

    def power(self, size: int, levels: Iterable[float] = LEVELS) -> np.ndarray:
        assert self.surrogate
        return np.asarray(ndtr(np.quantile(self.surrogate.probits(size), list(levels))))

    @property
    def tried(self) -> list[int]:
        """The sizes for which it can give the power."""
        assert self.surrogate
        return sorted({*map(int, self.surrogate.knots), self._centre})

    def chances(self, size: int, count: int) -> tuple[np.ndarray, ...]:
        """The first replications' numbers, this size, and the chance of a yes from their truths."""
        assert self.surrogate
        margins = self.surrogate.expected(size, self._leads.at(size)[:count])
        yes = ndtr(margins / self.surrogate.noise[:, None]).mean(0)
        return np.arange(1, count + 1), np.full(count, size), yes

    def rounds(self) -> Rounds[None]:
        """It gives up, with no answer, where rough fits fail or say too little."""
        question = self.question
        while self._spent < question.replications and not self._is_over():
            size = self._centre
            numbers, leads = self._chosen(size, min(PER_ROUND, question.replications - self._spent))
            job = question.job_at(size).hurried[self._length]
            (records,) = yield [(job, numbers)]
            table = graded(question.rule, job, records)
            self._log.add(size, "search", table, side_figures(question, records))
            self._spent += len(numbers)
            self._seen.append(table.assign(size=size, lead=leads))
            seen = pd.concat(self._seen)
            usable = seen[np.isfinite(seen.margin)]
            if len(seen) - len(usable) > 1 + MAX_FAILED * len(seen):
                self.is_answered = False
                return
            if (usable.margin_mcse**2).mean() <= ROUGHEST**2:
                self._refit(Margins(*(usable[name].to_numpy() for name in Margins._fields)))
            elif self._length + 1 < len(question.job_at(size).hurried):
                self._length, self._seen = self._length + 1, []
            else:
                self.is_answered = False
                return
        self.is_answered = self.has_begun

    def check(self) -> Rounds[Check]:
        """Fresh replications at the answer, each fitted both ways."""
        question, surrogate, size = self.question, self.surrogate, self._centre
        assert surrogate
        job = question.job_at(size)
        count = max(round(PLAIN_FITS * question.replications), FEWEST_PLAIN_FITS)
        numbers, leads = self._chosen(size, count)
        both = (job, job.hurried[self._length])
        found = yield [(one, numbers) for one in both]
        plain, rough = (graded(question.rule, *pair) for pair in zip(both, found, strict=True))
        self._log.add(size, "check", plain, side_figures(question, found[0]))
        good = np.isfinite(plain.margin - rough.margin).to_numpy()
        if stats.binom.sf((~good).sum() - 1, len(good), MAX_FAILED) < 0.1:
            return Check(len(numbers), False, 0, np.nan, np.nan)
        plain, rough = plain[good], rough[good]
        expected = surrogate.expected(size, leads[good]).mean(1)
        gaps = np.array(
            [(plain.margin - rough.margin).mean(), plain.margin.mean() - expected.mean()]
        )
        errors = np.sqrt(
            [
                (rough.margin_mcse**2).mean() / len(plain),
                (surrogate.noise**2).mean() / len(plain) + expected.var(),
            ]
        )
        visible = (1 + DISAGREE * errors / max(surrogate.growth, 1)) ** 2 - 1
        differing = int((plain.decision != rough.decision).sum())
        return Check(len(numbers), bool((abs(gaps) < DISAGREE * errors).all()), differing, *visible)

    def _is_over(self) -> bool:
        question = self.question
        if not self.surrogate or len(self.surrogate.seen.size) < FEWEST:
            return False
        if not question.is_fixed and self._centre in (question.low, question.high):
            least, most = self.sizes((SURE, 1 - SURE))
            if least > question.high or most < question.low:
                return True
        return self.done >= 1

    def _refit(self, seen: Margins) -> None:
        question = self.question
        self.surrogate = Surrogate(seen, self._leads.at, self._centre, question.low, question.high)
        if (centre := self._next_centre()) != self._centre:
            self._centre = centre
            self.surrogate = Surrogate(seen, self._leads.at, centre, question.low, question.high)

    def _next_centre(self) -> int:
        """It stays where it is while that is within the answer's error."""
        question, centre = self.question, self._centre
        if question.is_fixed:
            return centre
        lower, middle, upper = self.sizes((0.2, 0.5, 0.8))
        if lower <= centre <= upper:
            return centre
        within = np.clip(middle, centre / LONGEST_MOVE, centre * LONGEST_MOVE)
        return rung(within, question.low, question.high)

    def _chosen(self, size: int, count: int) -> tuple[list[int], np.ndarray]:
        """Replications whose people put them near the bar, where a fit tells most; and their leads.

        That biases nothing, as margins are only ever taken given their leads.
        """
        if not self.surrogate:
            numbers = self._log.fresh(count)
            return numbers, self._leads.of(size, numbers)
        numbers = self._log.fresh(CANDIDATES * max(count, PER_ROUND))
        leads = self._leads.of(size, numbers)
        expected = self.surrogate.expected(size, leads).mean(0) / np.median(self.surrogate.noise)
        rng = stream(self.question.job_at(size).seed, numbers[0], "candidates")
        chosen = np.sort(np.argsort(expected**2 / 2 - rng.gumbel(size=len(leads)))[:count])
        return [numbers[index] for index in chosen], leads[chosen]
