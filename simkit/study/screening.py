"""Decide replications from fits that are stopped early, wherever that leaves no doubt."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import xarray as xr

from simkit.inference.chains import CHAINS, SEGMENT
from simkit.results.stacking import stack
from simkit.study.findings import has_result, joined
from simkit.study.job import AnyJob
from simkit.study.outcomes import outcomes
from simkit.study.rules.base import Rule
from simkit.study.rules.posterior_rules import GradedRule
from simkit.study.runner import Rounds

DRAWS_TO_ONE = 4  # at the least, so many draws are taken to be worth one independent draw
LIMIT_TO_MEAN = 2  # the Monte Carlo error of an interval's limit, over that of the mean
BEYOND_DOUBT = 2  # Monte Carlo errors
SCREENS = 2  # of the hurried fits, before a plain one


class Decided(NamedTuple):
    table: pd.DataFrame
    records: xr.Dataset


def can_hurry(rule: Rule, job: AnyJob) -> bool:
    return isinstance(rule, GradedRule) and bool(job.hurried)


def graded(rule: Rule, job: AnyJob, records: xr.Dataset) -> pd.DataFrame:
    """The outcomes with their `margin`, and its Monte Carlo error if the fit was stopped early."""
    assert isinstance(rule, GradedRule)
    table = outcomes(rule, job, records)
    good = has_result(table).to_numpy()
    table["margin"] = rule.margin(table) if good.any() else np.nan
    if job.analysis.brief:
        table["margin_mcse"] = np.nan
    if job.analysis.brief and good.any():
        draws = rule.draws(job, records.isel(replication=good))
        means = draws.reshape(len(draws), -1, CHAINS).mean(1)
        # Of one over the effective sample size: so few chains may agree by luck.
        least = DRAWS_TO_ONE / (CHAINS * SEGMENT * job.analysis.brief.segments)
        own = means.var(1, ddof=1) / CHAINS / (draws.var(1) + 1e-300)
        table.loc[good, "margin_mcse"] = LIMIT_TO_MEAN * np.sqrt(np.maximum(own, least))
    return table


def screened(
    rule: Rule, job: AnyJob, numbers: list[int], *, hurry: bool, matter: Any = None
) -> Rounds[Decided]:
    """A fit that is in doubt is repeated at greater length, if its number is one that `matter`s."""
    tables, records = [], []
    for own in [*(job.hurried[:SCREENS] if hurry and can_hurry(rule, job) else []), job]:
        (found,) = yield [(own, numbers)]
        if not own.analysis.brief:
            table = outcomes(rule, own, found)
            is_settled = np.ones(len(numbers), bool)
        else:
            table = graded(rule, own, found)
            is_settled = _is_clear(rule, table)
            is_settled |= matter is not None and ~np.isin(numbers, matter)
        tables.append(table[is_settled].drop(columns=["margin", "margin_mcse"], errors="ignore"))
        records.append(found.isel(replication=is_settled))
        if not (numbers := [int(x) for x in np.array(numbers)[~is_settled]]):
            break
    if len(tables) == 1:
        return Decided(tables[0], records[0])
    table = joined(x for x in tables if len(x)).sort_values("replication", ignore_index=True)
    whole = stack([x for x in records if x.sizes["replication"]], "replication")
    return Decided(table, whole.sortby("replication"))


def _is_clear(rule: Rule, table: pd.DataFrame) -> np.ndarray:
    assert isinstance(rule, GradedRule)
    if table.margin.isna().all():
        return np.zeros(len(table), bool)
    return np.array(rule.clearance(table) > BEYOND_DOUBT * table.margin_mcse)


def stopped_early(tables: Sequence[pd.DataFrame]) -> list[str]:
    """A sentence, if any of these fits were."""
    count = sum(int(table.stopped_early.sum()) for table in tables if "stopped_early" in table)
    if not count:
        return []
    return [
        f"{count:,} of {sum(map(len, tables)):,} fits were stopped early, once their decision was "
        "beyond doubt; --verify runs them all to convergence."
    ]
