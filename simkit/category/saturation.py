"""Cumulative curves, and where performance stops rising (Abolfazli et al. 2020, Q2)."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats
from scipy.optimize import isotonic_regression

from simkit.category.performance import Tally, cumulative, mean_of

TOLERANCE = 0.05
MIN_PEOPLE = 5
MIN_BLOCKS = 6
RESAMPLES = 400
MAX_POINTS = 48  # of a curve whose shape is judged; longer ones are averaged down
ONE_SIDED = 0.025
FOR_SATURATION = 0.005  # stricter, as there are two ways to show it, and a table has many curves
LATEST_BEND, LAST_THIRD = 5 / 6, 2 / 3  # of the way along a curve
EVERYONE = "all"


def saturation_tables(
    tally: Tally,
    lengths: np.ndarray,
    blocks: np.ndarray,
    groups: Mapping[str, np.ndarray],
    *,
    coefficients: Sequence[str],
    block_size: int,
    always: bool,
    rng: np.random.Generator,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Mean curves for each combination of the groups, and whether and when each saturates.

    With `always`, a curve gets a trial even where it is not shown to have levelled off.
    """
    trial = np.arange(1, tally.right.shape[1] + 1)
    curves = cumulative(tally).only(trial <= lengths[:, None]).score
    people = pd.DataFrame(dict(groups), range(len(lengths)))
    cells = list(people.groupby(list(groups))) if groups else []
    tables, rows = [], []
    for labels, members in [*cells, ([EVERYONE] * len(groups), people)]:
        cell = dict(zip(groups, labels, strict=True))
        curve = mean_of(curves[members.index])
        if members is not people or not groups:
            by_name = dict(zip(coefficients, curve.T, strict=True))
            tables.append(pd.DataFrame(cell | {"trial": trial} | by_name))
        for index, name in enumerate(coefficients):
            found = _saturation(blocks[members.index, :, index], block_size, rng)
            found["cumulative_trial"] = settles_at(curve[:, index]) + 1
            if found["status"] != "saturated" and not always:
                found |= dict.fromkeys(
                    ["cumulative_trial", "block_trial", "lower", "upper"], np.nan
                )
            rows.append(cell | {"coefficient": name, "people": len(members)} | found)
    return pd.concat(tables, ignore_index=True), pd.DataFrame(rows)


def settles_at(curve: np.ndarray) -> float:
    """The index from which the curve stays within the tolerance of where it ends."""
    known = np.flatnonzero(np.isfinite(curve))
    if not len(known):
        return np.nan
    away = np.flatnonzero(np.abs(curve[known] - curve[known[-1]]) > TOLERANCE)
    return float(known[away[-1] + 1 if len(away) else 0])


def _saturation(scores: np.ndarray, block_size: int, rng: np.random.Generator) -> dict[str, Any]:
    """From (person, block) scores. People are resampled with Bayesian-bootstrap weights."""
    rising = _rising(mean_of(scores))
    found = {
        "status": "cannot tell",
        "cumulative_trial": np.nan,
        "block_trial": settles_at(rising) * block_size + 1,
        "lower": np.nan,
        "upper": np.nan,
        "final_level": np.nanmax(rising) if np.isfinite(rising).any() else np.nan,
    }
    # The few whose sessions are longest cannot stand for everyone.
    seen = np.isfinite(scores)
    covered = np.flatnonzero(seen.sum(0) >= max(MIN_PEOPLE, len(scores) / 4))
    if len(covered) < MIN_BLOCKS:
        return found
    scores, seen = scores[:, covered], seen[:, covered]
    weights = np.vstack([np.ones(len(scores)), rng.exponential(size=(RESAMPLES, len(scores)))])
    means = weights @ np.nan_to_num(scores) / (weights @ seen)
    trials = covered[[int(settles_at(_rising(curve))) for curve in means]] * block_size + 1
    lower, upper = np.quantile(trials[1:], [ONE_SIDED, 1 - ONE_SIDED], method="nearest")
    return found | {
        "status": _status(scores, means),
        "block_trial": trials[0],
        "lower": min(lower, trials[0]),
        "upper": max(upper, trials[0]),
        "final_level": _rising(means[0])[-1],
    }


def _status(scores: np.ndarray, means: np.ndarray) -> str:
    """Every curve comes within the tolerance of its end at last, so that alone is no saturation.

    `means` holds the mean curve, and then its resamples.
    """
    x = np.arange(1.0, scores.shape[1] + 1)
    if not _gain(scores, np.log(x)) > 0:
        return "no clear rise"
    last_third = slice(-max(len(x) // 3, 2), None)
    if _gain(scores[:, last_third], x[last_third]) > TOLERANCE:
        return "still rising"
    # A curve may level off at a sharp bend, late or early; or slow down without one.
    bends = _bends(means)
    bends_flat = np.quantile(bends[1:], 1 - FOR_SATURATION) <= LATEST_BEND
    slows = _gain(scores - _line(x, means[0]), np.log(x) - _line(x, np.log(x)), FOR_SATURATION) > 0
    ends_flat = np.ptp(_line(x[last_third], means[0, last_third])) <= TOLERANCE
    if bends_flat or (slows and ends_flat):
        return "saturated"
    return "still rising" if bends[0] > LAST_THIRD and not slows else "cannot tell"


def _line(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    return np.polyval(np.polyfit(x, y, 1), x)


def _gain(scores: np.ndarray, x: np.ndarray, level: float = ONE_SIDED) -> float:
    """The mean rise over the range of `x`; but 0 unless a t test over people shows one."""
    centred = np.where(np.isfinite(scores), x, np.nan)
    centred -= mean_of(centred, 1)[:, None]
    spread = np.nansum(centred**2, 1)
    slopes = np.nansum(centred * scores, 1)[spread > 0] / spread[spread > 0]
    if len(slopes) < MIN_PEOPLE:
        return 0.0
    margin = stats.t.isf(level, len(slopes) - 1) * slopes.std(ddof=1) / np.sqrt(len(slopes))
    return float(slopes.mean() * np.ptp(x)) if slopes.mean() > margin + 1e-12 else 0.0


def _bends(curves: np.ndarray) -> np.ndarray:
    """The last bend of the best fit of flat, straight rise, flat; as a share of the curve."""
    pieces = np.array_split(curves, min(curves.shape[1], MAX_POINTS), axis=1)
    curves = np.stack([piece.mean(1) for piece in pieces], 1)
    x = np.arange(len(pieces))
    start, end = np.triu_indices(len(x), 1)
    shapes = ((x - start[:, None]) / (end - start)[:, None]).clip(0, 1)
    shapes -= shapes.mean(1, keepdims=True)
    shapes /= np.linalg.norm(shapes, axis=1, keepdims=True)
    return end[(curves @ shapes.T).argmax(1)] / x[-1]


def _rising(scores: np.ndarray) -> np.ndarray:
    """The best non-decreasing fit, its last sixth averaged so that no lucky block ends it."""
    known, fitted = np.isfinite(scores), scores.copy()
    if known.any():
        smooth = isotonic_regression(scores[known]).x
        fitted[known] = np.minimum(smooth, smooth[-max(len(smooth) // 6, 1) :].mean())
    return fitted
