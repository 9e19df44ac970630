"""The factors of an experiment, the cells that they cross into, and its covariates."""

import itertools
import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from simkit.base.errors import InputError
from simkit.base.limits import MAX_COVARIATES, MAX_GROUPS

# A factor varies between people, between a person's sessions, or between the lists of a session.
BETWEEN, WITHIN, LIST = FACTOR_ROLES = ("between", "within", "list")
COVARIATE = "covariate"
IN_FORMULAS = "in formulas"  # a covariate that has a slope only where a formula names it
ORDER = "order"
# The roles of a column that only a formula names, until the data say what it is.
UNKNOWN, SOME_FACTOR = "unknown", "some factor"


class Factor(NamedTuple):
    name: str
    role: str
    levels: tuple[str, ...]


@dataclass(frozen=True)
class Layout:
    """Factors stand in the order of FACTOR_ROLES. In the cells, the last one changes fastest."""

    factors: tuple[Factor, ...] = ()
    covariates: tuple[str, ...] = ()
    order: str | None = None  # the name of each session's place in a person's sequence
    in_formulas: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if (cells := math.prod(len(factor.levels) for factor in self.factors)) > MAX_GROUPS:
            names = " x ".join(repr(factor.name) for factor in self.factors)
            raise InputError(f"The factors {names} make {cells} cells; the limit is {MAX_GROUPS}.")
        if len(self.covariates + self.in_formulas) > MAX_COVARIATES:
            raise InputError(f"There are too many covariates; the limit is {MAX_COVARIATES}.")
        if len(set(self.labels)) < len(self.labels):
            raise InputError("Two cells would have one name. Take the commas out of the levels.")

    @cached_property
    def cells(self) -> list[dict[str, str]]:
        names = [factor.name for factor in self.factors]
        every = itertools.product(*(factor.levels for factor in self.factors))
        return [dict(zip(names, levels, strict=True)) for levels in every]

    @property
    def labels(self) -> list[str]:
        """Of the cells, as in "old, silent". The only cell of a plain design is ""."""
        return self.labels_by(*FACTOR_ROLES)

    def labels_by(self, *roles: str) -> list[str]:
        """For each cell, its levels of the factors in these roles."""
        return [", ".join(cell[name] for name in self.names(*roles)) for cell in self.cells]

    def names(self, *roles: str) -> list[str]:
        return [factor.name for factor in self.factors if factor.role in roles]

    def count(self, *roles: str) -> int:
        return math.prod(len(factor.levels) for factor in self.factors if factor.role in roles)

    @property
    def has_episodes(self) -> bool:
        """Whether a person can be in more than one cell."""
        return self.count(WITHIN, LIST) > 1

    def is_at(self, factor: str, level: str) -> np.ndarray:
        """For each cell."""
        return np.array([cell[factor] == level for cell in self.cells])

    def find(self, text: str) -> tuple[str, str] | None:
        """The factor and level that a user means by `old`, or by `age=old`."""
        found = [
            (factor.name, level)
            for factor in self.factors
            for level in factor.levels
            if text in (level, f"{factor.name}={level}")
        ]
        if len(found) > 1:
            raise InputError(
                f"Several factors have a level {text!r}. Say which, as in '{found[0][0]}={text}'."
            )
        return found[0] if found else None


def in_order(factors: list[Factor]) -> tuple[Factor, ...]:
    return tuple(sorted(factors, key=lambda factor: FACTOR_ROLES.index(factor.role)))
