"""Refuse new trials that come from another task than the analysed ones."""

from collections.abc import Iterable

import numpy as np
import xarray as xr
from scipy import special

from simkit.base.errors import InputError
from simkit.category.reading.dataset import categories_of, counts_of
from simkit.report.text import listed

LONGER = 1.1  # than the longest analysed session
OTHER_SHARE = 0.1  # of a category, where that is beyond chance too
BEYOND_CHANCE = 1e-4


def check_same_task(old: xr.Dataset, new: xr.Dataset, factors: Iterable[str]) -> None:
    """`factors` are variables of both."""

    def refuse(difference: str) -> None:
        raise InputError(f"The new trials are of another task: {difference}.")

    names = categories_of(old)
    if categories_of(new) != names:
        theirs, ours = (listed(categories_of(x)) for x in (new, old))
        refuse(f"their categories are {theirs}, and the analysed ones {ours}")
    if ("accuracy_on_all" in new) > ("accuracy_on_all" in old):
        refuse("people chose among more than two categories, and the analysed ones between two")
    if new.sizes["trial"] > LONGER * old.sizes["trial"]:
        refuse(
            f"a session has {new.sizes['trial']:,} trials, and the analysed ones had at most "
            f"{old.sizes['trial']:,}"
        )
    counts = counts_of(new)
    expected = counts_of(old) / counts_of(old).sum()
    shares = counts / max(counts.sum(), 1)
    tails = (
        special.bdtr(counts, counts.sum(), expected),
        special.bdtrc(counts - 1, counts.sum(), expected),
    )
    differs = (np.abs(shares - expected) > OTHER_SHARE) & (np.minimum(*tails) < BEYOND_CHANCE)
    if differs.any():
        code = np.flatnonzero(differs)[-1]
        refuse(
            f"{names[code]!r} is the right answer on {shares[code]:.0%} of them, and on "
            f"{expected[code]:.0%} of the analysed ones"
        )
    for name in factors:
        known = sorted(set(map(str, old[name].values)))
        if strangers := set(map(str, new[name].values)) - set(known):
            refuse(f"their {name} is {min(strangers)!r}, and the analysed ones had {listed(known)}")
