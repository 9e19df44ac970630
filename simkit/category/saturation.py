"""Cumulative curves, and where performance stops rising (Abolfazli et al. 2020, Q2)."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from scipy.optimize import isotonic_regression

from simkit.category.performance import COEFFICIENTS, Tally, cumulative, mean_of

TOLERANCE = 0.05


def saturation_tables(
    tally: Tally,
    lengths: np.ndarray,
    blocks: np.ndarray,
    block_size: int,
    groups: Mapping[str, np.ndarray],
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Mean curves for each combination of the groups, and the trial at which each saturates."""
    trial = np.arange(1, tally.right.shape[1] + 1)
    curves = cumulative(tally).only(trial <= lengths[:, None]).score
    people = pd.DataFrame(dict(groups), range(len(lengths)))
    cells = people.groupby(list(groups)) if groups else [((), people)]
    tables, rows = [], []
    for labels, members in cells:
        cell, curve = dict(zip(groups, labels, strict=True)), mean_of(curves[members.index])
        tables.append(
            pd.DataFrame(cell | {"trial": trial} | dict(zip(COEFFICIENTS, curve.T, strict=True)))
        )
        for name, own, by_block in zip(
            COEFFICIENTS, curve.T, mean_of(blocks[members.index]).T, strict=True
        ):
            rising = _rising(by_block)
            rows.append(
                cell
                | {
                    "coefficient": name,
                    "people": len(members),
                    "cumulative_trial": settles_at(own) + 1,
                }
                | {
                    "block_trial": settles_at(rising) * block_size + 1,
                    "final_level": np.nanmax(rising) if np.isfinite(rising).any() else np.nan,
                }
            )
    return pd.concat(tables, ignore_index=True), pd.DataFrame(rows)


def settles_at(curve: np.ndarray) -> float:
    """The index from which the curve stays within the tolerance of where it ends."""
    known = np.flatnonzero(np.isfinite(curve))
    if not len(known):
        return np.nan
    away = np.flatnonzero(np.abs(curve[known] - curve[known[-1]]) > TOLERANCE)
    return float(known[away[-1] + 1 if len(away) else 0])


def _rising(scores: np.ndarray) -> np.ndarray:
    """The best non-decreasing fit, its last sixth averaged so that no lucky block ends it."""
    known, fitted = np.isfinite(scores), scores.copy()
    if known.any():
        smooth = isotonic_regression(scores[known]).x
        fitted[known] = np.minimum(smooth, smooth[-max(len(smooth) // 6, 1) :].mean())
    return fitted
