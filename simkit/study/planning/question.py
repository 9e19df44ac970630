"""What a search varies, and what it is to find."""

from collections.abc import Callable
from dataclasses import dataclass

from simkit.study.job import AnyJob
from simkit.study.rules.base import Rule


@dataclass(frozen=True)
class Question:
    """Power rises with a whole number, the size: of the sample, or of the effect's square.

    Where there is only one size, the question is its power.
    """

    job_at: Callable[[int], AnyJob]
    low: int
    high: int
    rule: Rule
    target: float
    replications: int

    @property
    def is_fixed(self) -> bool:
        return self.low == self.high
