"""The rows that a `--where` keeps."""

import re

import numpy as np
import pandas as pd

from simkit.tables.cells import NUMBER, cell_number

RANGE = re.compile(r"(-?\d+(?:\.\d+)?)?\.\.(-?\d+(?:\.\d+)?)?")


def is_range(wanted: str) -> bool:
    return wanted != ".." and bool(RANGE.fullmatch(wanted))


def in_ranges(text: np.ndarray, ranges: list[str]) -> np.ndarray:
    """Each includes its ends, and may leave one open."""
    codes, distinct = pd.factorize(text)
    numbers = np.array([cell_number(x) if NUMBER.fullmatch(x) else np.nan for x in distinct])
    inside = np.zeros(len(distinct), bool)
    for low, _, high in (one.partition("..") for one in ranges):
        inside |= (numbers >= float(low or "-inf")) & (numbers <= float(high or "inf"))
    return np.asarray(inside[codes])
