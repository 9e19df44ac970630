"""The search that counts the yeses and noes of whole analyses."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
import xarray as xr
from scipy import stats

from simkit.study.findings import MAX_FAILED, joined
from simkit.study.outcomes import outcomes, successes
from simkit.study.planning.question import Question
from simkit.study.planning.solver import PER_SIZE, Search
from simkit.study.runner import Rounds

LEVELS = (0.025, 0.5, 0.975)


class Log:
    """Every replication of one design. Each has a number of its own, and so new people."""

    def __init__(self) -> None:
        self.tables: list[pd.DataFrame] = []
        self.figures: list[xr.Dataset] = []
        self._numbered = 0

    @property
    def table(self) -> pd.DataFrame:
        return joined(self.tables)

    def fresh(self, count: int) -> list[int]:
        self._numbered += count
        return list(range(self._numbered - count + 1, self._numbered + 1))

    def add(self, size: int, purpose: str, table: pd.DataFrame, figures: xr.Dataset) -> None:
        self.tables.append(table.assign(size=size, purpose=purpose))
        self.figures.append(figures)


def side_figures(question: Question, records: xr.Dataset) -> xr.Dataset:
    names = ("converged", *question.job_at(question.low).analysis.side_figures)
    return records[[name for name in names if name in records]]


class PlainSearch:
    """Its path is one that more replications only continue."""

    def __init__(self, question: Question, log: Log, purpose: str = "search") -> None:
        self.question, self._log, self._purpose = question, log, purpose
        self._search = Search(question.low, question.high, question.target)

    @property
    def has_begun(self) -> bool:
        return bool(self._search.spent)

    @property
    def is_answered(self) -> bool:
        return self._search.undecided_near_answer() <= MAX_FAILED

    @property
    def done(self) -> float:
        return self._search.spent / self.question.replications

    def sizes(self, levels: Iterable[float] = LEVELS) -> np.ndarray:
        return self._search.quantiles(*levels)

    def power(self, size: int, levels: Iterable[float] = LEVELS) -> np.ndarray:
        """From the results at that very size, with Jeffreys's limits."""
        results = self._search.results.get(size, [])
        if not results:
            return np.full(len(list(levels)), np.nan)
        yes, no = sum(results), len(results) - sum(results)
        limits = stats.beta.ppf(list(levels), yes + 0.5, no + 0.5)
        return np.where(np.equal(list(levels), 0.5), yes / len(results), limits)

    @property
    def tried(self) -> list[int]:
        return sorted(self._search.results)

    def chances(self, size: int, count: int) -> tuple[np.ndarray, ...]:
        """Replications' numbers, their sizes, and whether they gave a yes."""
        table = self._log.table
        if "stopped_early" in table:
            table = table[~table.stopped_early]
        table = table.assign(yes=successes(table)).dropna(subset="yes")
        return tuple(table[name].to_numpy() for name in ("replication", "size", "yes"))

    def rounds(self) -> Rounds[None]:
        question, search = self.question, self._search
        while (left := question.replications - search.spent) > 0:
            wanted = [(question.low, 2 * PER_SIZE)] if question.is_fixed else search.next_sizes()
            ends = np.minimum(np.cumsum([count for _, count in wanted]), left)
            counts = zip(wanted, np.diff(ends, prepend=0), strict=True)
            if not (within := [(size, int(count)) for (size, _), count in counts if count]):
                return
            yield from self.round(within)

    def round(self, counts: list[tuple[int, int]]) -> Rounds[None]:
        """So many replications at each of these sizes."""
        question = self.question
        found = yield [(question.job_at(size), self._log.fresh(count)) for size, count in counts]
        for (size, _), records in zip(counts, found, strict=True):
            table = outcomes(question.rule, question.job_at(size), records)
            self._search.add(size, successes(table).to_numpy(float))
            self._log.add(size, self._purpose, table, side_figures(question, records))
