"""Main effects, interactions and simple effects, as weights on the cells of a layout."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from simkit.experiment.layout import Layout


class Pair(NamedTuple):
    factor: str
    level: str
    minus: str


class Contrast(NamedTuple):
    """The difference within the last pair; then its difference within the one before, and so on.

    It is taken at the levels in `at`, and averaged over the levels of all other factors.
    """

    pairs: tuple[Pair, ...]
    at: tuple[tuple[str, str], ...] = ()  # factors and their levels

    def weights(self, layout: Layout) -> np.ndarray:
        found = np.ones(len(layout.cells))
        for factor, level, minus in self.pairs:
            found *= 1.0 * layout.is_at(factor, level) - layout.is_at(factor, minus)
        for factor, level in self.at:
            found *= layout.is_at(factor, level)
        return found * 2 ** len(self.pairs) / np.abs(found).sum()

    @property
    def labels(self) -> dict[str, str]:
        """Its columns in contrasts.csv."""
        (_, level, minus), *inner = self.pairs
        of = f"{_in_words(inner)} in " if inner else ""
        factor = ":".join(pair.factor for pair in self.pairs)
        return {"factor": factor + self._where, "group": of + level, "minus": of + minus}

    def __str__(self) -> str:
        return (_in_words(self.pairs) + self._where).strip()

    @property
    def _where(self) -> str:
        return f" at {', '.join(level for _, level in self.at)}" if self.at else ""


def _in_words(pairs: Sequence[Pair]) -> str:
    if not pairs:
        return ""
    (_, level, minus), *inner = pairs
    if not inner:
        return f"{level} minus {minus}"
    return f"({_in_words(inner)} in {level}) minus ({_in_words(inner)} in {minus})"


def contrasts_of(layout: Layout) -> list[Contrast]:
    """Each level minus each earlier one: main effects, interactions, and then simple effects."""
    pairs = [
        [Pair(name, level, minus) for minus, level in itertools.combinations(levels, 2)]
        for name, _, levels in layout.factors
    ]
    found = [
        Contrast(chosen)
        for size in range(1, len(pairs) + 1)
        for factors in itertools.combinations(pairs, size)
        for chosen in itertools.product(*factors)
    ]
    if len(pairs) > 1:
        for pair in itertools.chain(*pairs):
            cells = (cell for cell in layout.cells if cell[pair.factor] == pair.level)
            places = (tuple(x for x in cell.items() if x[0] != pair.factor) for cell in cells)
            found += [Contrast((pair,), at) for at in places]
    return found
