"""Carry out the search of each design: quickly where that is safe, and else by plain fits."""

import time
from collections.abc import Callable, Sequence

import numpy as np
from rich.console import Console
from rich.progress import Progress

from simkit.compute.workers import SECONDS_BETWEEN_LINES
from simkit.study.planning.plain_search import Log, PlainSearch
from simkit.study.planning.question import Question
from simkit.study.planning.quick_search import Check, QuickSearch
from simkit.study.runner import OutOfTime, Rounds, Runner, together
from simkit.study.screening import can_hurry

THREE_ERRORS = (0.00135, 0.5, 0.99865)


class Searching:
    """For one design. `search` is whichever holds its answer."""

    def __init__(self, question: Question) -> None:
        self.question, self.log = question, Log()
        is_quick = can_hurry(question.rule, question.job_at(question.low))
        self.search = (QuickSearch if is_quick else PlainSearch)(question, self.log)
        self.check: Check | None = None
        self.verified: PlainSearch | None = None
        self.fell_back = self.is_outdone = self.is_finished = False

    @property
    def size(self) -> int:
        """Its answer, or the end of the range that is nearest to that."""
        question = self.question
        if question.is_fixed:
            return question.low
        return int(np.clip(np.ceil(self.search.sizes([0.5])[0]), question.low, question.high))

    def rounds(self, is_outdone: Callable[[Searching], bool]) -> Rounds[None]:
        if isinstance(quick := self.search, QuickSearch):
            yield from self._until_outdone(quick.rounds(), is_outdone)
            if quick.is_answered and not self.is_outdone:
                self.check = yield from quick.check()
            if not quick.is_answered or (self.check and not self.check.agrees):
                self.search = PlainSearch(self.question, self.log)
                self.fell_back = True
        if isinstance(self.search, PlainSearch):
            yield from self.search.rounds()
        self.is_finished = True

    def verification(self) -> Rounds[None]:
        """A plain run at the answer, which takes the search's place if they disagree."""
        size = self.size
        plain = PlainSearch(self.question, self.log, "verify")
        yield from plain.round([(size, self.question.replications)])
        self.verified = plain
        if isinstance(self.search, QuickSearch):
            ours, theirs = (x.power(size, THREE_ERRORS) for x in (self.search, plain))
            if not abs(ours[1] - theirs[1]) < np.hypot(np.ptp(ours), np.ptp(theirs)) / 2:
                self.search, self.fell_back = plain, True

    def _until_outdone(
        self, rounds: Rounds[None], is_outdone: Callable[[Searching], bool]
    ) -> Rounds[None]:
        try:
            wanted = next(rounds)
            while not self.is_outdone:
                wanted = rounds.send((yield wanted))
                self.is_outdone = is_outdone(self)
        except StopIteration:
            return


def carry_on(
    each: Sequence[Searching],
    runner: Runner,
    is_outdone: Callable[[Searching], bool],
    so_far: Callable[[], str],
) -> None:
    """Until all are finished; or until the time is up, once each has some answer."""
    console = Console(stderr=True)
    last_line = time.monotonic()
    rounds = together([one.rounds(is_outdone) for one in each])
    with Progress(console=console, disable=not runner.progress) as bar, runner.quietly():
        row = bar.add_task("Searching", total=len(each))
        try:
            wanted = next(rounds)
            while True:
                if not all(one.search.has_begun for one in each):
                    with runner.whatever_the_time():
                        wanted = rounds.send(runner.collect(wanted))
                    continue
                if runner.progress:
                    done = sum(one.is_finished or min(one.search.done, 0.9) for one in each)
                    bar.update(row, completed=done, description=(text := so_far()))
                    if (
                        not console.is_terminal
                        and time.monotonic() > last_line + SECONDS_BETWEEN_LINES
                    ):
                        console.print(text, markup=False)
                        last_line = time.monotonic()
                wanted = rounds.send(runner.collect(wanted))
        except StopIteration:
            bar.update(row, completed=len(each), description="Searched")
        except OutOfTime:
            return
