"""Power: how often a design's data meet a decision rule."""

from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

import numpy as np
import pandas as pd
import xarray as xr

from simkit.report import apa
from simkit.report.drawing import Drawing
from simkit.report.text import count
from simkit.study import drawings, metrics
from simkit.study.findings import MAX_FAILED, Findings, over_cells, where, with_failures
from simkit.study.grid import Cell
from simkit.study.job import AnyJob
from simkit.study.kinds.base import Kind
from simkit.study.outcomes import errors, extras, outcomes, rate
from simkit.study.preregistration import people_in_words, preregistration
from simkit.study.rules.base import Rule
from simkit.study.rules.choosing import in_words
from simkit.study.runner import Runner, together
from simkit.study.screening import screened, stopped_early

if TYPE_CHECKING:
    from simkit.report.page import Page
    from simkit.study.prepared import Prepared

CAPTION = (
    "Power is over the replications that could be decided, with a 95% Monte Carlo interval. "
    "The true effect is what this design can show. False positives: how often the rule says yes "
    "when there is nothing to find."
)
MAX_LISTED = 6  # cells, in a paragraph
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
    "The two bounds count failed fits as no and as yes. Among the yeses, the sign error is the "
    "share in the wrong direction, and exaggeration is the estimate's size over the truth's."
)


class Power(Kind):
    name = "power"
    sections: ClassVar[tuple[str, ...]] = ("decision",)

    def twin_of(self, rule: Rule, job: AnyJob) -> AnyJob | None:
        return rule.null(job) if self.study.twin else None

    def wanted(self, prepared: Prepared) -> list[tuple[AnyJob, list[int]]]:
        twins = map(self.twin_of, prepared.rules, prepared.jobs, strict=True)
        return [(job, self.numbers) for job in (*prepared.jobs, *filter(None, twins))]

    @property
    def numbers(self) -> list[int]:
        return list(range(1, self.study.replications + 1))

    @classmethod
    def drawings(cls, result: xr.DataTree) -> list[Drawing]:
        return list(drawings.of_power(result))

    def run(self, prepared: Prepared, runner: Runner) -> tuple[Findings, list[xr.Dataset]]:
        cells, jobs, rules = prepared.cells, prepared.jobs, prepared.rules
        is_curve = len({job.simulator.people for job in jobs}) > 1
        twins = list(map(self.twin_of, rules, jobs, strict=True))
        pairs = [(rule, job) for rule, job in zip(2 * rules, jobs + twins, strict=True) if job]
        hurry = is_curve and not runner.verify
        rounds = together([screened(*pair, self.numbers, hurry=hurry) for pair in pairs])
        decided = runner.follow(rounds, on_first=partial(try_rules, prepared))
        own = decided[: len(jobs)]
        of_twins = iter(decided[len(jobs) :])
        runs = [
            Run(
                job,
                rule,
                one.table,
                next(of_twins).table if twin else None,
                extras(job, one.records),
            )
            for job, rule, one, twin in zip(jobs, rules, own, twins, strict=True)
        ]
        found = findings(cells, runs, stopped_early([one.table for one in decided]))
        if len(cells) == 1 and runs[0].table.decision.notna().any():
            stopping = (
                f"We will analyse {people_in_words(jobs[0])}, and will not test the hypothesis "
                "before that."
            )
            found = self.with_prose(found, prepared, stopping)
        return found, [one.records for one in own]

    def with_prose(self, found: Findings, prepared: Prepared, stopping: str) -> Findings:
        """For a study of one cell."""
        summary = found.tables["summary"]
        sentences = [_answer(prepared.cells, summary)]
        if "false_positive_rate" in summary and np.isfinite(prepared.rules[0].zero()):
            sentences.append(
                f"The rate of false positives is {summary.false_positive_rate.item():.1%}."
            )
        prose = preregistration(
            prepared.cells[0],
            prepared.jobs[0],
            prepared.rules[0],
            source=self.study.source,
            stopping=stopping,
            found=sentences,
        )
        return found._replace(preregistration=prose)


class Run(NamedTuple):
    """The replications of one cell, and of any twin."""

    job: AnyJob
    rule: Rule
    table: pd.DataFrame
    twin: pd.DataFrame | None
    figures: dict[str, Any]  # further ones, for the summary


def try_rules(prepared: Prepared, job: AnyJob, records: xr.Dataset) -> None:
    """A faulty rule stops the run at its first results, not after its last."""
    for own, rule in zip(prepared.jobs, prepared.rules, strict=True):
        if own.simulator is job.simulator:
            outcomes(rule, job, records)


def findings(cells: list[Cell], runs: list[Run], remarks: list[str]) -> Findings:
    rows = []
    each = []
    twin_cells, twins = [], []
    for cell, (job, rule, table, twin, figures) in zip(cells, runs, strict=True):
        row = rate(table) | errors(job, rule, table)
        if twin is not None:
            table["decision_under_null"] = twin.decision
            row |= metrics.proportion("false_positive_rate", twin.decision)
            row["failed_under_null"] = int(twin.decision.isna().sum())
            if row["failed"] <= MAX_FAILED * len(table):  # or the cell is named anyway
                twin_cells.append(cell)
                twins.append(twin)
        if "false_yes" in table:
            row |= metrics.proportion("false_positive_rate", table.false_yes)
        row |= figures
        rows.append([dict(sorted(row.items(), key=lambda item: item[0].startswith(DETAILS)))])
        each.append(table)
    summary = over_cells(cells, rows)
    described = in_words([run.rule for run in runs])
    answer = " ".join([_answer(cells, summary), *remarks, f"The rule: {described}."])
    if any("false_yes" in table for table in each):
        answer += (
            " A yes counts as power only where it holds for fresh people too; false yeses came in "
            f"up to {summary.false_positive_rate.max():.0%} of replications."
        )

    def describe(page: Page) -> None:
        page.heading("Power")
        columns = list(summary.columns[: len(cells[0].axes)])
        page.figure("power")
        details = [name for name in summary if name.startswith(DETAILS) and name not in columns]
        page.table(summary.drop(columns=details), CAPTION)
        page.table(summary[columns + details], DETAILS_CAPTION)

    methods = (
        f"Power is the share of decided replications in which {described}. A replication that "
        "failed, did not converge or gave no test was counted apart, and never redrawn."
    )
    tables = {"summary": summary, "replications": over_cells(cells, each)}
    whole = Findings(
        answer, tables, describe, [methods], for_paper=_for_paper(cells, summary, described)
    )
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


def _for_paper(cells: list[Cell], summary: pd.DataFrame, rule: str) -> str:
    def figure(index: Any) -> str:
        row = summary.loc[index]
        return f"{apa.with_interval(row.power, row.lower, row.upper)}{where(cells[index])}"

    power = summary.power.dropna()
    if power.empty:
        return ""
    sentences = [f"Power was the share of experiments in which {rule}."]
    if len(power) <= MAX_LISTED:
        sentences.append(f"It was {'; '.join(map(figure, power.index))}.")
    else:
        sentences.append(f"It ranged from {figure(power.idxmin())}, to {figure(power.idxmax())}.")
    if "false_positive_rate" in summary and (rates := summary.false_positive_rate.dropna()).size:
        most = "at most " if len(rates) > 1 else ""
        sentences.append(f"The rate of false positives was {most}{apa.fraction(rates.max(), 3)}.")
    if "mean_participants" in summary and len(summary) == 1:
        size = apa.number(summary.mean_participants.iloc[0], 1)
        sentences.append(f"An experiment stopped at {size} participants in a group, on average.")
    if failed := summary.failed.sum():
        sentences.append(f"Experiments without a decision (n = {failed:,}) were left out.")
    return " ".join(sentences)
