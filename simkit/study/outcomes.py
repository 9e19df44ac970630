"""Apply a decision rule to records, and count what it finds."""

from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from simkit.experiment.exclusions import observable
from simkit.study import metrics
from simkit.study.findings import STATUS, has_result, status
from simkit.study.job import AnyJob
from simkit.study.rules.base import Rule


def outcomes(rule: Rule, job: AnyJob, records: xr.Dataset) -> pd.DataFrame:
    """One row for each replication. One that failed or did not converge is undecided: NaN."""
    table = status(records)
    good = has_result(table).to_numpy()
    if not good.any():
        return table.assign(decision=np.nan)
    records = records.isel(replication=good)
    unseen = job.analysis.side_figures.keys() - STATUS
    found = rule.decide(job, observable(records).drop_vars(unseen, errors="ignore"))
    found = found.astype({name: float for name in ("decision", "against") if name in found})
    if (truth := rule.judge(job, records)) is not None:
        found["false_yes"] = found.decision * truth.pop("would_be_false")
        found = found.join(truth)
        found["decision"] = found.decision.where(found.false_yes.notna())
    table = table.join(found.set_axis(table.index[good]))
    undecided = good & table.decision.isna()
    return table.assign(
        converged=table.converged & ~undecided,
        error=table.error.mask(undecided, rule.why_undecided),
    )


def successes(table: pd.DataFrame) -> pd.Series:
    """What power counts: 1 for a yes that is not known to be false; NaN for undecided."""
    return table.decision - table.get("false_yes", 0)


def rate(table: pd.DataFrame) -> dict[str, Any]:
    found = successes(table)
    yes = int(found.sum())
    decided = int(found.count())
    total = len(table)
    lower, upper = metrics.wilson(yes, decided)
    return metrics.proportion("power", found) | {
        "failed": total - decided,
        "lower": lower,
        "upper": upper,
        "power_if_failed_no": yes / total,
        "power_if_failed_yes": (yes + total - decided) / total,
        "replications": total,
    }


def extras(job: AnyJob, records: xr.Dataset) -> dict[str, Any]:
    """What a design costs besides power."""
    figures: dict[str, Any] = {"people": job.seen.people}
    for name in job.analysis.side_figures:
        if name in records:
            figures |= metrics.mean(name, records[name])
    return figures | {"extrapolates": bool(job.simulator.extrapolations())}


def errors(job: AnyJob, rule: Rule, table: pd.DataFrame) -> dict[str, float]:
    figures: dict[str, float] = {}
    if "against" in table:
        figures |= metrics.proportion("against", table.against) | metrics.proportion(
            "undecided", 1 - table.against - table.decision
        )
    if "estimate" not in table:
        return figures
    if "true_effect" not in table:
        numbers, estimates = table.replication.to_numpy(), table.estimate.to_numpy()
        table["true_effect"] = rule.true_effect(job, numbers, estimates)
    true, estimate = table.true_effect - rule.zero(), table.estimate - rule.zero()
    found = (table.decision == 1) & (true.abs() > 1e-12)
    return (
        {"true_effect": table.true_effect.mean()}
        | figures
        | metrics.mean("estimate", table.estimate)
        | metrics.proportion("sign_error", (np.sign(estimate) != np.sign(true))[found])
        | metrics.ratio("exaggeration", estimate[found].abs(), true[found].abs())
    )
