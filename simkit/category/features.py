"""The features for early detection (Abolfazli et al. 2020, Table 1), and who has them."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from simkit.base.errors import TooLittleData
from simkit.category.performance import Tally

EVEN_BLOCKS = 24  # after these, each cut is twice the last, or the work would grow as a square


class Features(NamedTuple):
    scores: np.ndarray  # (person, block, coefficient)
    groups: np.ndarray  # (person, factor), as text

    def of(self, people: np.ndarray) -> Features:
        return Features(self.scores[people], self.groups[people])

    def up_to(self, blocks: int) -> Features:
        return Features(self.scores[:, :blocks], self.groups)

    @property
    def numbers(self) -> np.ndarray:
        return self.scores.reshape(len(self.scores), -1)


class Labelled(NamedTuple):
    features: Features
    label: np.ndarray  # 1, 0 or NaN
    cuts: np.ndarray  # the last trial of each block
    taking_part: np.ndarray  # (person, cut)
    reaches_end: np.ndarray  # (cut,): it holds trials that the label may have been made from
    factors: list[str]

    def names(self, blocks: int) -> list[str]:
        spans = zip(np.r_[0, self.cuts] + 1, self.cuts[:blocks], strict=False)
        kinds = ("sens", "spec") if self.features.scores.shape[-1] == 2 else ("accuracy",)
        return [f"{kind}_{a}_to_{b}" for a, b in spans for kind in kinds] + self.factors

    def people_at(self, blocks: int) -> np.ndarray:
        return self.taking_part[:, blocks - 1] & np.isfinite(self.label)

    def at(self, blocks: int) -> tuple[Features, np.ndarray]:
        """The features and labels of the people at the cut after so many blocks."""
        people = self.people_at(blocks)
        return self.features.up_to(blocks).of(people), self.label[people] == 1


def labelled(
    tally: Tally,
    label: np.ndarray,
    groups: Mapping[str, np.ndarray],
    block: int,
    *,
    open_until: np.ndarray,
    lengths: np.ndarray,
    to_the_end: bool,
) -> Labelled:
    """After trial `open_until`, a person's trials give their label away.

    They take no part in later cuts, since a missing block would give it away too. Cuts past that
    point for most people are made only `to_the_end`, and then marked.
    """
    cuts = _cuts(int((lengths if to_the_end else open_until).max()), block)
    taking_part = open_until[:, None] >= cuts
    reaches_end = np.zeros(len(cuts), bool)
    if to_the_end:
        there = lengths[:, None] >= (np.r_[0, cuts[:-1]] + cuts) / 2
        running = lengths[:, None] >= cuts
        reaches_end = np.logical_or.accumulate(2 * taking_part.sum(0) < running.sum(0))
        taking_part = np.where(reaches_end, there, taking_part)
    found = features_of(tally, groups, cuts)
    return Labelled(found, label, cuts, taking_part, reaches_end, list(groups))


def features_of(tally: Tally, groups: Mapping[str, np.ndarray], cuts: np.ndarray) -> Features:
    starts = np.r_[0, cuts[:-1]]
    scores = Tally(*(np.add.reduceat(x[:, : cuts[-1]], starts, axis=1) for x in tally)).score
    text = np.array(list(groups.values()), object).reshape(len(groups), len(scores)).T
    return Features(scores, text)


def _cuts(last: int, block: int) -> np.ndarray:
    """A last block counts if it is at least half of `block`."""
    cuts = list(range(block, min(last, EVEN_BLOCKS * block) + 1, block))
    while len(cuts) >= EVEN_BLOCKS and 2 * cuts[-1] <= last:
        cuts.append(2 * cuts[-1])
    if 2 * (last - max(cuts, default=0)) >= block:
        cuts.append(last)
    if not cuts:
        raise TooLittleData(f"Too few trials are left for a block of {block} (--feature-block).")
    return np.array(cuts)
