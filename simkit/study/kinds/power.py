"""Power: how often a design's data meet a decision rule."""

from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import xarray as xr

from simkit.report.text import count
from simkit.study import metrics, plots
from simkit.study.findings import MAX_FAILED, Findings, over_cells, where, with_failures
from simkit.study.grid import Cell
from simkit.study.job import AnyJob
from simkit.study.kinds.base import Kind
from simkit.study.outcomes import outcomes, successes
from simkit.study.rules.base import Rule
from simkit.study.rules.choosing import in_words
from simkit.study.runner import Runner

if TYPE_CHECKING:
    from simkit.report.page import Page
    from simkit.study.prepared import Prepared

CAPTION = (
    "Power is over the replications that could be decided, with a 95% Monte Carlo interval. "
    "true_effect is what this design can show. false_positive_rate is how often the rule says yes "
    "when there is nothing to find."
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


class Power(Kind):
    name = "power"
    sections = ("decision",)

    def wanted(self, prepared: "Prepared") -> list[tuple[AnyJob, list[int]]]:
        twins = [rule.null(job) for rule, job in zip(prepared.rules, prepared.jobs, strict=True)]
        numbers = list(range(1, self.study.replications + 1))
        return [(job, numbers) for job in (*prepared.jobs, *filter(None, twins))]

    def run(self, prepared: "Prepared", runner: Runner) -> tuple[Findings, list[xr.Dataset]]:
        cells, jobs, rules = prepared.cells, prepared.jobs, prepared.rules

        def try_rules(job: AnyJob, records: xr.Dataset) -> None:
            """A faulty rule stops the run at its first results, not after its last."""
            for own, rule in zip(jobs, rules, strict=True):
                if own.key == job.key:
                    outcomes(rule, own, records)

        everything = runner.collect(self.wanted(prepared), on_first=try_rules)
        records, nulls = everything[: len(jobs)], everything[len(jobs) :]
        return _findings(cells, jobs, rules, records, nulls), records


def _findings(
    cells: list[Cell],
    jobs: list[AnyJob],
    rules: list[Rule],
    records: list[xr.Dataset],
    nulls: list[xr.Dataset],
) -> Findings:
    """`nulls` has the records of those cells whose rule has a null."""
    rows = []
    each = []
    null_records = iter(nulls)
    twin_cells, twins = [], []
    for cell, job, rule, found in zip(cells, jobs, rules, records, strict=True):
        table = outcomes(rule, job, found)
        row = rate(table) | _errors(job, rule, table)
        if null := rule.null(job):
            twin = outcomes(rule, null, next(null_records))
            table["decision_under_null"] = twin.decision
            row |= metrics.proportion("false_positive_rate", twin.decision)
            row["failed_under_null"] = int(twin.decision.isna().sum())
            if row["failed"] <= MAX_FAILED * len(table):  # or the cell is named anyway
                twin_cells.append(cell)
                twins.append(twin)
        if "false_yes" in table:
            row |= metrics.proportion("false_positive_rate", table.false_yes)
        row |= extras(job, found)
        rows.append([dict(sorted(row.items(), key=lambda item: item[0].startswith(DETAILS)))])
        each.append(table)
    summary = over_cells(cells, rows)
    described = in_words(rules)
    answer = f"{_answer(cells, summary)} The rule: {described}."
    if any("false_yes" in table for table in each):
        answer += (
            " A yes counts as power only where it holds for fresh people too; false yeses came in "
            f"up to {summary.false_positive_rate.max():.0%} of replications."
        )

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
        f"Power is the share of decided replications in which {described}. A replication that "
        "failed, did not converge or gave no test was counted apart, and never redrawn."
    )
    tables = {"summary": summary, "replications": over_cells(cells, each)}
    whole = Findings(answer, tables, describe, [methods])
    whole = with_failures(whole, twin_cells, twins, " of the twin with nothing to find")
    return with_failures(whole, cells, each)


def _answer(cells: list[Cell], summary: pd.DataFrame) -> str:
    def figure(index: Any) -> str:
        row = summary.loc[index]
        text = f"{row.power:.0%} (95% interval {row.lower:.0%} to {row.upper:.0%})"
        if row.failed > MAX_FAILED * row.replications:
            text += (
                f" in the {row.replications - row.failed:.0f} that were decided, and anywhere from "
                f"{row.power_if_failed_no:.0%} to {row.power_if_failed_yes:.0%} in all"
            )
        return text + where(cells[index])

    power = summary.power.dropna()
    if power.empty:
        return "No replication could be decided, so there is no power."
    if len(power) == 1:
        return f"The power is {figure(power.index[0])}."
    if power.nunique() == 1:
        others = count(len(power) - 1, "more cell")
        return f"The power is {figure(power.index[0])}, and the same in {others}."
    return f"The lowest power is {figure(power.idxmin())}; the highest is {figure(power.idxmax())}."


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
    figures = {"people": job.simulator.people}
    for name in job.analysis.side_figures:
        if name in records:
            figures |= metrics.mean(name, records[name])
    return figures | {"extrapolates": bool(job.simulator.extrapolations())}


def _errors(job: AnyJob, rule: Rule, table: pd.DataFrame) -> dict[str, float]:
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
