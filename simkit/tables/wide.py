"""From one row for each person to one for each cycle or trial."""

import re
from collections.abc import Iterable

import pandas as pd

from simkit.base.errors import InputError


def series_of(columns: Iterable[str]) -> dict[str, dict[int, str]]:
    """Columns whose names differ only in a last number, by the rest of the name."""
    found: dict[str, dict[int, str]] = {}
    for column in columns:
        if (end := re.search(r"[\W_]*(\d{1,6})$", column)) and end.start():
            found.setdefault(column[: end.start()], {})[int(end[1])] = column
    return {stem: dict(sorted(own.items())) for stem, own in found.items() if len(own) > 1}


def stacked(frame: pd.DataFrame, counter: str) -> pd.DataFrame:
    if not (series := series_of(frame.columns)):
        raise InputError("--wide needs columns whose names end in numbers, as in score_1, score_2.")
    numbered = [column for own in series.values() for column in own.values()]
    common = frame.drop(columns=[*numbered, *series, counter], errors="ignore")
    return pd.concat(
        common.assign(
            **{counter: number},
            **{stem: frame[own[number]] for stem, own in series.items() if number in own},
        )
        for number in sorted({number for own in series.values() for number in own})
    )
