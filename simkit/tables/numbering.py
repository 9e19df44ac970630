"""The numbers of cycles and trials: refuse those that would shift or stretch a session."""

import re

import numpy as np
import pandas as pd

from simkit.base.errors import InputError
from simkit.base.limits import MAX_PADDED_TRIALS, MAX_TRIALS
from simkit.tables.table import Table, levels

RENUMBER = "To count each person's in their order, add --renumber."
MIN_NEIGHBOURS = 0.25  # of the steps from one trial to the next, the share that are steps of 1
MIN_USED = 0.7  # of the numbers in the range, the share that anyone has


def read_numbers(table: Table, name: str) -> np.ndarray:
    return table.complete(name, table.whole_numbers(name, 0, MAX_TRIALS)).astype(int)


def read_trials(table: Table, person: np.ndarray) -> np.ndarray:
    """The column `trial`, counted from 1 through each session."""
    trial = read_numbers(table, "trial")
    if blocks := table.reading.trial_within:
        trial = _over_blocks(table, blocks, trial, person)
    trial = counted_from_one(table, "trial", trial, person)
    refuse_gaps(table, "trial", trial, person)
    return trial


def in_row_order(person: np.ndarray) -> np.ndarray:
    """From 0."""
    return pd.Series(person).groupby(person).cumcount().to_numpy()


def counted_from_one(
    table: Table, name: str, numbers: np.ndarray, person: np.ndarray
) -> np.ndarray:
    if table.reading.renumber:
        table.notes.append(f"Each person's {name}s were numbered 1, 2, 3, ... in their order.")
        return pd.Series(numbers).groupby(person).rank(method="dense").to_numpy(int)
    refuse_strays(table, name, numbers, person)
    _refuse_other_starts(table, name, numbers, person)
    return numbers + (numbers.min() == 0)


def refuse_gaps(table: Table, name: str, numbers: np.ndarray, person: np.ndarray) -> None:
    """A counter of screens, or one of blocks in hundreds, would pass for many lost trials."""
    steps = np.diff(np.unique(person * 2 * (numbers.max() + 1) + numbers))
    steps = steps[steps <= numbers.max()]  # not from one person to the next
    used = np.unique(numbers)
    too_sparse = len(steps) > 1 and (steps == 1).mean() < MIN_NEIGHBOURS
    if too_sparse or len(used) < MIN_USED * (np.ptp(used) + 1):
        after_gap = np.isin(numbers, used[1:][np.diff(used) > 1])
        fault = (
            "follows a gap, as many numbers in this column do, so it may count screens or blocks"
        )
        rows = after_gap if after_gap.any() else numbers > numbers.min()
        table.refuse(rows, name, fault, RENUMBER, renumber=True)


def refuse_strays(table: Table, name: str, numbers: np.ndarray, person: np.ndarray) -> None:
    remedy = "Correct it, or delete the row."
    table.refuse(_beyond_gap(numbers, person), name, f"lies far after the other {name}s", remedy)
    table.refuse(_beyond_gap(-numbers, person), name, f"lies far before the other {name}s", remedy)


def _beyond_gap(numbers: np.ndarray, person: np.ndarray) -> np.ndarray:
    """The rows of a few high numbers that an empty stretch parts from the rest."""
    distinct, rows = np.unique(numbers, return_counts=True)
    gaps = np.diff(distinct)
    index = np.arange(len(distinct) - 1)
    if len(gaps) < 3:
        return np.zeros(len(numbers), bool)
    spanned, above = distinct[:-1] - distinct[0], len(gaps) - index
    is_outlying = (gaps > np.median(gaps)) & (index >= 2) & (above <= index / 3 + 1)
    is_rare = (len(numbers) - rows.cumsum()[:-1]) / above < np.median(rows) / 3
    # Past the point where most sessions have ended, a lost trial leaves a gap too.
    usual_end = pd.Series(numbers).groupby(person).max().median()
    is_wide = (distinct[:-1] <= usual_end) | (gaps > spanned / 2)
    stray = is_outlying & ((is_rare & is_wide) | (gaps > 2 * spanned))
    return numbers > (distinct[stray.argmax()] if stray.any() else distinct[-1])


def _refuse_other_starts(table: Table, name: str, numbers: np.ndarray, person: np.ndarray) -> None:
    each = pd.Series(numbers).groupby(person).agg(["min", "max"])
    first, last = each["min"], each["max"]

    def refuse(people: pd.Series, fault: str) -> None:
        firsts = first.where(people).reindex(person).to_numpy()
        table.refuse(numbers == firsts, name, fault, f"Correct it. {RENUMBER}", renumber=True)

    from_zero = first == 0
    if from_zero.mean() < 0.5:
        refuse(from_zero, f"counts from 0, where most people's {name}s count from 1")
    elif from_zero.any():
        shifted = (first == 1) & (last == last[from_zero].max() + 1)
        refuse(shifted, f"counts from 1, where other people's {name}s count from 0")
    runs_on = first > last.quantile(0.5, interpolation="lower")
    refuse(runs_on, f"is a person's first {name}, so the count seems to run on over people")


def _over_blocks(table: Table, name: str, trial: np.ndarray, person: np.ndarray) -> np.ndarray:
    """Put blocks end to end, wherever the numbers of each begin."""
    block, labels = levels(table.complete(name, table.labels(name)))
    if len({re.sub(r"\d+", "", label) for label in labels}) > 1:
        earlier = pd.Series(block).groupby(person).shift().to_numpy()
        remedy = f"Number the blocks in their order, as in --value '{name}:{labels[-1]}=1'."
        table.refuse(block < earlier, name, "has no number, so its place is unclear", remedy)
    if (person.max() + 1) * len(labels) > MAX_PADDED_TRIALS:
        raise InputError(f"Column {name!r} has too many values to be one of blocks.")
    for code in range(len(labels)):
        rows = block == code
        # The checks of a whole session apply to each block.
        refuse_strays(table.subset(rows), "trial", trial[rows], person[rows])
    place = trial - pd.Series(trial).groupby(block).transform("min").to_numpy() + 1
    lengths = pd.Series(place).groupby([person, block]).max().unstack()
    # Where most people have a block's full length, the rest lost trials; otherwise it varies.
    longest = lengths.max()
    is_fixed = (lengths == longest).sum() >= lengths.count() / 2
    lengths = lengths.mask(np.broadcast_to(is_fixed, lengths.shape)).fillna(longest).astype(int)
    return place + (lengths.cumsum(axis=1) - lengths).to_numpy()[person, block]
