"""The looks of a sequential experiment, and what stopping at one of them does."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import optimize, stats

from simkit.base.errors import InputError
from simkit.base.settings import Settings
from simkit.experiment.design import People
from simkit.study import metrics
from simkit.study.findings import FALSE_POSITIVES, joined
from simkit.study.outcomes import successes
from simkit.study.rules.base import Rule

MAX_LOOKS = 50
RESAMPLES = 200
FURTHEST = 3  # times the last look, beyond which no fixed design is extrapolated to


class Looks(Settings):
    """Each counts people in a group, or in one of weight 1 in `allocation`."""

    first: People
    step: People
    last: People

    def model_post_init(self, context: Any) -> None:
        if self.first >= self.last:
            raise InputError("sequential.first must be below sequential.last.")
        if len(self.sizes) > MAX_LOOKS:
            raise InputError(
                f"[sequential] has {len(self.sizes):,} looks; the limit is {MAX_LOOKS}."
            )

    @property
    def sizes(self) -> list[int]:
        return [*range(self.first, self.last, self.step), self.last]


def stops(table: pd.DataFrame) -> np.ndarray:
    """At a yes, or at evidence against. A look that gives no result is passed over."""
    return np.array((table.decision == 1) | (table.get("against", 0) == 1))


def at_stop(sizes: list[int], each: list[pd.DataFrame]) -> pd.DataFrame:
    """From a table for each look: every replication's row at the look where it ends."""
    ends = np.array(list(map(stops, each)))
    ends[-1] = True
    look = ends.argmax(0)
    rows = (
        table[look == index].assign(look=index + 1, participants=size)
        for index, (size, table) in enumerate(zip(sizes, each, strict=True))
    )
    final = joined(x for x in rows if len(x)).sort_values("replication", ignore_index=True)
    failed = np.array([table.decision.isna() for table in each])
    final["failed_looks"] = (failed & (np.arange(len(each))[:, None] < look)).sum(0)
    if "against" not in final:
        final["against"] = 0 * final.decision
    return final


def by_look(
    sizes: list[int], each: list[pd.DataFrame], final: pd.DataFrame
) -> list[dict[str, Any]]:
    """The distribution of the final size, beside the power of a fixed design of each."""
    rows = []
    for size, table in zip(sizes, each, strict=True):
        here = (final.participants == size).where(final.decision.notna())
        rows.append(
            {"participants": size}
            | metrics.proportion("ends", here)
            | metrics.proportion("ends_with_yes", here * final.decision)
            | metrics.proportion("fixed_power", successes(table))
        )
    return rows


def equal_fixed_design(
    sizes: list[int], each: list[pd.DataFrame], final: pd.DataFrame
) -> dict[str, float]:
    """The size at which one look has the same power. Its error is from resampled replications."""
    fixed = np.array(list(map(successes, each)), float)
    own = successes(final).to_numpy(float)
    rng, roots = np.random.default_rng(0), np.sqrt(sizes)

    def probit(yes: np.ndarray) -> np.ndarray:
        return np.asarray(
            stats.norm.ppf((np.nansum(yes, -1) + 0.5) / (np.isfinite(yes).sum(-1) + 1))
        )

    def size(index: np.ndarray) -> float:
        curve = optimize.isotonic_regression(probit(fixed[:, index])).x
        wanted = probit(own[index])
        if wanted <= curve[-1]:
            return float(np.interp(wanted, curve + 1e-9 * roots, roots) ** 2)
        slope = np.polyfit(roots, curve, 1)[0]
        return float((roots[-1] + (wanted - curve[-1]) / max(slope, 1e-9)) ** 2)

    found = size(np.arange(len(own)))
    # Where all but a few replications agree, any large design would do as well.
    if found > FURTHEST * sizes[-1] or min(np.nansum(own), np.nansum(1 - own)) < 3:
        return dict.fromkeys(["fixed_participants", "fixed_participants_mcse"], np.nan)
    again = [size(rng.integers(len(own), size=len(own))) for _ in range(RESAMPLES)]
    error = np.ptp(np.quantile(again, stats.norm.cdf([-1, 1]))) / 2
    return {"fixed_participants": np.ceil(found), "fixed_participants_mcse": error}


def safe_setting(rule: Rule, twin: list[pd.DataFrame]) -> dict[str, float]:
    """The rule's setting that holds false positives to 5% over all looks, with a 95% interval."""
    if not rule.bar_setting or np.isnan(rule.zero()) or twin[-1].decision.isna().all():
        return {}
    decided = twin[-1].decision.notna().to_numpy()
    usable = [table[decided] for table in twin if table.decision.notna().any()]
    evidence = np.nan_to_num(np.array(list(map(rule.evidence, usable)), float), nan=0)
    # A yes comes at any bar that the evidence passes before it has fallen as far below 0.
    against = np.maximum.accumulate(-evidence) if rule.can_deny else 0 * evidence
    bars = np.unique(np.r_[0, np.abs(evidence).ravel()])
    rates = np.array([((evidence > bar) & (against <= bar)).any(0).mean() for bar in bars])
    worst_from_here = np.maximum.accumulate(rates[::-1])[::-1]
    margin = 1.96 * np.sqrt(FALSE_POSITIVES * (1 - FALSE_POSITIVES) / decided.sum())
    middle, *limits = (
        rule.setting_for(bars[(worst_from_here <= max(FALSE_POSITIVES + shift, 0)).argmax()])
        for shift in (0, -margin, margin)
    )
    name = f"{rule.bar_setting}_for_5_percent"
    return {name: middle, f"{name}_lower": min(limits), f"{name}_upper": max(limits)}
