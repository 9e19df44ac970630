"""Refuse factors and covariates whose effects the data cannot tell apart."""

import itertools

import numpy as np
import pandas as pd
import xarray as xr

from simkit.base.errors import TooLittleData
from simkit.experiment.episodes import Episodes, episodes_of, layout_of
from simkit.experiment.layout import BETWEEN, LIST, WITHIN, Layout
from simkit.report.text import count, listed

OPTIONS = {BETWEEN: "--group", WITHIN: "--within", LIST: "--repeated-list"}
MISSING_CODES = (-9999, -999, -99, -9, -1, 99, 999, 9999)
FAR = 6  # SDs of everyone else's scores


def check_layout(trials: xr.Dataset) -> None:
    layout = layout_of(trials)
    episodes = episodes_of(trials)
    _check_factors(layout, episodes)
    for name in (*layout.covariates, *layout.in_formulas):
        _check_scores(name, episodes.scores[name], trials.participant.values)
    if layout.order and not _varies(episodes.scores[layout.order], episodes.person):
        raise TooLittleData(
            f"The order {layout.order!r} does not change within anyone. It must give each "
            "session's place in a person's sequence: 1, 2, and so on. If it names a "
            f"counterbalancing group, use --group '{layout.order}'."
        )
    _check_rank(layout, episodes)


def _varies(values: np.ndarray, among: np.ndarray) -> bool:
    return bool((pd.Series(values).groupby(among).nunique() > 1).any())


def _check_factors(layout: Layout, episodes: Episodes) -> None:
    each = pd.DataFrame(layout.cells).iloc[episodes.cell] if layout.factors else {}
    for name, role, levels in layout.factors:
        if len(levels) < 2:
            what = "groups" if role == BETWEEN else "levels"
            raise TooLittleData(f"Column {name!r} has 1 {what[:-1]}; it needs 2 {what} or more.")
        if role != BETWEEN and not _varies(each[name].to_numpy(), episodes.person):
            raise TooLittleData(
                f"Column {name!r} does not vary within anyone, as {OPTIONS[role]} needs. If people "
                f"differ in it, use --group '{name}'. If each person has several IDs, give them "
                "one."
            )
    for one, other in itertools.permutations(each, 2):
        if not _varies(each[one].to_numpy(), each[other].to_numpy()):
            raise TooLittleData(
                f"The factors {one!r} and {other!r} are confounded: each level of {other!r} comes "
                f"with only one level of {one!r}, which leaves empty cells. Leave one of them out."
            )
    if empty := sorted(set(range(len(layout.cells))) - set(episodes.cell)):
        cell = listed(f"{name} = {level}" for name, level in layout.cells[empty[0]].items())
        raise TooLittleData(
            f"The cell with {cell} is empty. Leave out a level with --where; or put the "
            "combinations that you ran into one column, and use that as the factor."
        )


def _check_scores(name: str, scores: np.ndarray, ids: np.ndarray) -> None:
    if len(lacking := pd.unique(ids[np.isnan(scores)])):
        raise TooLittleData(
            f"The covariate {name!r} is missing for {count(len(lacking), 'person', 'people')}: "
            f"{', '.join(map(str, lacking[:10]))}. Fill it in, or leave them out with "
            "--exclude-incomplete."
        )
    if not np.ptp(scores):
        raise TooLittleData(f"The covariate {name!r} is the same for everyone. Leave it out.")
    for code in np.intersect1d(scores, MISSING_CODES):
        others = scores[scores != code]
        if len(set(others)) > 2 and abs(code - others.mean()) > FAR * others.std():
            raise TooLittleData(
                f"The covariate {name!r} is {code:g} for participant {ids[scores == code][0]!r}, "
                f"far from everyone else. If that stands for a missing value, add --value "
                f"'{name}:{code:g}=NA' --exclude-incomplete."
            )


def _check_rank(layout: Layout, episodes: Episodes) -> None:
    columns = np.eye(len(layout.cells))[episodes.cell]
    earlier = [factor.name for factor in layout.factors]
    for name, scores in episodes.scores.items():
        columns = np.column_stack([columns, (scores - scores.mean()) / scores.std()])
        if np.linalg.matrix_rank(columns, tol=1e-5) < columns.shape[1]:
            why = "Did everyone have the same order? " if name == layout.order else ""
            raise TooLittleData(
                f"{name!r} is confounded with {listed(map(repr, earlier))}: its values follow "
                f"from theirs, so its own effect cannot be told. {why}Leave it out."
            )
        earlier.append(name)
