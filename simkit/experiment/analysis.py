"""The one route that trials take, whether they are real or simulated."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Self

import numpy as np
import pandas as pd
import xarray as xr

from simkit.base.errors import TooLittleData
from simkit.base.seeds import stream
from simkit.base.settings import Settings, plain
from simkit.experiment.simulator import Simulator
from simkit.report.drawing import Drawing
from simkit.results.display import table

if TYPE_CHECKING:
    from simkit.report.page import Page


type Outcome[Result] = Result | TooLittleData  # unlucky data fail alone, and spare their batch


class Experiment(NamedTuple):
    """One set of trials."""

    trials: xr.Dataset
    replication: int = 1
    level: str = ""  # of a condition whose levels are analysed apart

    def stream(self, seed: int, purpose: str) -> np.random.Generator:
        return stream(seed, self.replication, purpose, self.level)


class Analysis[S: Settings, Result](ABC):
    """It is made from its settings, which it checks."""

    settings_kind: ClassVar[type[Settings]]
    # Settings that only word the results, so that a change to them computes nothing again.
    wording_only: ClassVar[tuple[str, ...]] = ()
    # Figures of a record that a study averages, each with a sentence for the answer of a plan.
    side_figures: ClassVar[Mapping[str, str]] = {"excluded": ""}

    brief: Any = None  # how early it is stopped, if it is one of `hurried`

    def __init__(self, settings: S) -> None:
        self.given = settings  # which may have the names of a user's code
        self.settings = settings  # which a subclass replaces, to have the code itself

    @property
    def batch_sizes(self) -> tuple[int, int]:
        """The fewest and the most experiments worth analysing together."""
        return 25, 200

    def hurried(self) -> list[Self]:
        """Itself when stopped early, the quickest first. Such records have `stopped_early`."""
        return []

    @abstractmethod
    def run(self, experiments: Sequence[Experiment], seed: int) -> list[Outcome[Result]]: ...

    @abstractmethod
    def record(self, result: Result) -> xr.Dataset:
        """What a study keeps, with `converged` and `excluded` among it."""

    def applied(self, trials: xr.Dataset) -> dict[str, Any]:
        """The settings as they apply to these trials, with every default filled in.

        It refuses trials that they cannot apply to.
        """
        return dict(plain(self.given))

    @abstractmethod
    def methods(self, applied: dict[str, Any]) -> list[str]:
        """Paragraphs that say what is done."""

    def reached(self, status: pd.DataFrame) -> list[str]:
        """Paragraphs that say how it went, from a row with `converged` for each run."""
        return []

    @property
    def spoken_names(self) -> dict[str, str]:
        """The words for its quantities."""
        return {}

    def notices(self) -> list[str]:
        """Sentences that any answer must carry."""
        return []

    def framed(self, answer: str) -> str:
        """With anything that its very first sentence must say."""
        return answer

    def default_truth(self) -> dict[str, Any]:
        """What a study without a pilot simulates, unless told otherwise."""
        return {}

    def planned_for(self, simulator: Simulator) -> Self:
        """With what it takes from a study's design. It refuses a design that it cannot serve."""
        return self

    def observed(self, simulated: xr.Dataset) -> xr.Dataset:
        """Simulated trials as the real experiment would have recorded them."""
        return simulated

    def unlike(self, simulator: Simulator) -> list[str]:
        """How what it assumes differs from the simulated truth."""
        return []

    def check_real(self, trials: xr.Dataset, simulator: Simulator) -> list[str]:
        """Refuse real trials that a study was not planned for, or say how they differ."""
        return []


class Reported[S: Settings, Result](Analysis[S, Result]):
    """An analysis that is a command too: its results become tables, an answer and a report."""

    @abstractmethod
    def tables(self, result: Result, *, in_batch: bool, alone: bool) -> xr.DataTree:
        """A node for each table, and `observed_data`. Unless `alone`, it is joined to others."""

    def after_answer(self, result: Result) -> dict[str, xr.Dataset]:
        """Further nodes, which the answer need not wait for. A batch does without them."""
        return {}

    @abstractmethod
    def main_table(self, tree: xr.DataTree) -> str: ...

    @abstractmethod
    def answer(self, tree: xr.DataTree) -> str: ...

    def is_reliable(self, tree: xr.DataTree) -> bool:
        return True

    def about(self, each: Mapping[Any, xr.DataTree], *, in_batch: bool) -> dict[str, Any]:
        """Further entries for run.json, and for the attributes of the result."""
        return {}

    @abstractmethod
    def paragraph(self, tree: xr.DataTree) -> str:
        """For the Results section of a paper, if the result `is_reliable`."""

    @classmethod
    @abstractmethod
    def drawings(cls, tree: xr.DataTree) -> list[Drawing]:
        """Its figures, the main one first. They need nothing but a result, which may be stored."""

    @abstractmethod
    def describe(self, page: Page, tree: xr.DataTree) -> None:
        """Add the sections about one set of trials."""

    def describe_batch(self, page: Page, result: xr.DataTree, first: xr.DataTree) -> None:
        page.heading("Results")
        caption = "Every replication. A recovery study scores them."
        page.table(table(result, self.main_table(first)), caption)

    @abstractmethod
    def methods_of(self, trees: Sequence[xr.DataTree]) -> list[str]:
        """Paragraphs that say what was done, and how it went."""


def on_each[Before, Result](
    step: Callable[[Before], Result], outcomes: Iterable[Outcome[Before]]
) -> list[Outcome[Result]]:
    """Take each one step further. One that has failed, or fails now, stands as its error."""

    def attempted(outcome: Outcome[Before]) -> Outcome[Result]:
        try:
            return outcome if isinstance(outcome, TooLittleData) else step(outcome)
        except TooLittleData as error:
            return error
        except np.linalg.LinAlgError as error:
            return TooLittleData(f"These data cannot carry the analysis: {error}.")

    return list(map(attempted, outcomes))


def on_all[Before, Result](
    step: Callable[[list[Before]], Iterable[Outcome[Result]]], outcomes: Sequence[Outcome[Before]]
) -> list[Outcome[Result]]:
    """The same for a step that takes them all at once."""
    found = iter(step([one for one in outcomes if not isinstance(one, TooLittleData)]))
    return [one if isinstance(one, TooLittleData) else next(found) for one in outcomes]
