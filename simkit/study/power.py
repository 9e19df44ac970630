"""Power: how often a design's data meet a decision rule."""

from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import xarray as xr

from simkit.study import metrics, plots
from simkit.study.decisions import in_words, outcomes
from simkit.study.findings import Findings, cell_name, over_cells
from simkit.study.grid import Cell
from simkit.study.rule import Rule

if TYPE_CHECKING:
    from simkit.report.page import Page

CAPTION = (
    "Power is over converged fits, with a 95% Monte Carlo interval. true_effect is what this "
    "design can show. false_positive_rate is the rule's rate when there is nothing to find."
)
DETAILS = (
    "power_if",
    "estimate",
    "sign_error",
    "exaggeration",
    "excluded",
    "failed_under",
    "extrapolates",
)
DETAILS_CAPTION = (
    "The two bounds count failed fits as no and as yes. Among the yeses, sign_error is the share "
    "in the wrong direction, and exaggeration is the estimate's size over the truth's."
)


def findings(
    cells: list[Cell],
    jobs: list[Any],
    rules: list[Rule],
    records: list[xr.Dataset],
    nulls: list[xr.Dataset],
) -> Findings:
    """`nulls` has the records of those cells whose rule has a null."""
    rows, each, null_records = [], [], iter(nulls)
    for job, rule, found in zip(jobs, rules, records, strict=True):
        table = outcomes(rule, job, found)
        row = rate(table) | _errors(job, rule, table)
        if null := rule.null(job):
            decisions = outcomes(rule, null, next(null_records)).decision
            table["decision_under_null"] = decisions
            row |= metrics.mean("false_positive_rate", decisions) | {
                "failed_under_null": int(decisions.isna().sum())
            }
        row |= extras(job, found)
        rows.append([dict(sorted(row.items(), key=lambda item: item[0].startswith(DETAILS)))])
        each.append(table)
    summary = over_cells(cells, rows)

    def sentence(index: int) -> str:
        row, where = summary.iloc[index], cell_name(cells[index].axes)
        return (
            f"{row.power:.0%} (95% interval {row.lower:.0%} to {row.upper:.0%})"
            + f" with {where}" * bool(where)
        )

    if summary.power.isna().all():
        answer = f"No replication could be decided. {each[0].error.iloc[0]}"
    elif len(cells) == 1:
        answer = f"The power is {sentence(0)}."
    elif summary.power.nunique(dropna=False) == 1:
        answer = f"The power is {sentence(0)}, and the same in the other cells."
    else:
        answer = (
            f"The lowest power is {sentence(summary.power.idxmin())}; the highest is "
            f"{sentence(summary.power.idxmax())}."
        )
    described = in_words(rules)
    answer += f" The rule: {described}.{caution(jobs)}"

    def describe(page: "Page") -> None:
        page.heading("Power")
        columns = list(summary.columns[: len(cells[0].axes)])
        axes = sorted(columns, key=lambda name: not name.startswith("participants"))
        if summary.power.notna().any():
            curves = partial(plots.power, summary, axes=axes)
            page.figure("power", "Bars are 95% Monte Carlo intervals.", curves)
        details = [name for name in summary if name.startswith(DETAILS) and name not in columns]
        page.table(summary.drop(columns=details), CAPTION)
        page.table(summary[columns + details], DETAILS_CAPTION)

    methods = (
        f"Power is the share of converged replications in which {described}. Failed fits were "
        "counted and never redrawn."
    )
    return Findings(
        answer,
        {"summary": summary, "replications": over_cells(cells, each)},
        describe,
        [methods, answer],
    )


def rate(table: pd.DataFrame) -> dict[str, Any]:
    yes, decided, total = int(table.decision.sum()), int(table.decision.count()), len(table)
    lower, upper = metrics.wilson(yes, decided)
    return metrics.mean("power", table.decision) | {
        "failed": total - decided,
        "lower": lower,
        "upper": upper,
        "power_if_failed_no": yes / total,
        "power_if_failed_yes": (yes + total - decided) / total,
        "replications": total,
    }


def extras(job: Any, records: xr.Dataset) -> dict[str, Any]:
    """What a design costs besides power."""
    figures = {"people": sum(job.sizes.values())}
    for name in ("excluded", "learners_lost"):
        if name in records:
            figures |= metrics.mean(name, records[name])
    return figures | {"extrapolates": bool(job.extrapolations())}


def caution(jobs: list[Any]) -> str:
    reasons = dict.fromkeys(reason for job in jobs for reason in job.extrapolations())
    return f" This extrapolates: {'; '.join(reasons)}." if reasons else ""


def _errors(job: Any, rule: Rule, table: pd.DataFrame) -> dict[str, float]:
    figures: dict[str, float] = {}
    if "against" in table:
        figures |= metrics.mean("against", table.against) | metrics.mean(
            "undecided", 1 - table.against - table.decision
        )
    if "estimate" not in table:
        return figures
    table["true_effect"] = rule.true_effect(
        job, table.replication.to_numpy(), table.estimate.to_numpy()
    )
    true, estimate = table.true_effect - rule.zero(), table.estimate - rule.zero()
    found = (table.decision == 1) & (true.abs() > 1e-12)
    return (
        {"true_effect": table.true_effect.mean()}
        | figures
        | metrics.mean("estimate", table.estimate)
        | metrics.mean("sign_error", (np.sign(estimate) != np.sign(true))[found])
        | metrics.ratio("exaggeration", estimate[found].abs(), true[found].abs())
    )
