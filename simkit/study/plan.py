"""Plan an experiment: the sample size that reaches a target, and the cheapest design that does."""

import dataclasses
import math
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import numpy as np
import pandas as pd
from pydantic import Field
from rich.console import Console
from rich.progress import Progress

from simkit.data.stacking import stack
from simkit.errors import InputError
from simkit.sample import People
from simkit.settings import Settings
from simkit.study import plots, power
from simkit.study.decisions import in_words, outcomes
from simkit.study.findings import Findings, cell_name, over_cells
from simkit.study.grid import Cell
from simkit.study.rule import Rule
from simkit.study.runner import Runner
from simkit.study.solver import Search
from simkit.study.spec import Study
from simkit.user_code import load_object

if TYPE_CHECKING:
    from simkit.report.page import Page

MIN_REPLICATIONS = 60
Cost = Annotated[float, Field(ge=0)]


class Plan(Settings):
    target: Annotated[float, Field(ge=0.05, le=0.97)] = 0.8
    """The power to reach."""
    participants: tuple[People, People] = (10, 300)
    """The range to search: people in each group, if there are groups."""
    cost_per_person: Cost = 1.0
    cost_per_trial: Cost = 0.0
    cost: Any = None
    """Instead, a function of (people, design)."""

    @property
    def middle(self) -> int:
        return round(math.sqrt(math.prod(self.participants)))

    def cost_of(self, job: Any, times_as_many: float = 1) -> float:
        people = round(times_as_many * sum(job.sizes.values()))
        if self.cost:
            return float(self.cost(people, job.design))
        return people * (self.cost_per_person + self.cost_per_trial * job.design.trials)


def build(study: Study, folder: Path) -> Plan:
    plan = Plan(**study.plan)
    if {"participants", "participants_per_group"} & study.design.keys():
        raise InputError(
            "A plan solves for the participants. Give their range in [plan], not a number in "
            "[design]."
        )
    if plan.participants[0] >= plan.participants[1]:
        raise InputError("plan.participants must run from low to high.")
    if study.replications < MIN_REPLICATIONS:
        raise InputError(f"A plan needs at least {MIN_REPLICATIONS} replications for each cell.")
    return plan.replace(cost=load_object(plan.cost, folder))


def sized(job: Any, size: int) -> Any:
    return dataclasses.replace(job, design=job.design.replace(participants_per_group=size))


def solve(
    plan: Plan, cells: list[Cell], jobs: list[Any], rules: list[Rule], budget: int, runner: Runner
) -> Findings:
    for job in jobs:
        for size in plan.participants:
            plan.cost_of(sized(job, size))  # a size that the design cannot have is refused now
    searches, tables, records = _search(plan, jobs, rules, budget, runner)
    rows = [_solution(plan, *parts) for parts in zip(jobs, searches, records, strict=True)]
    for row, table in zip(rows, tables, strict=True):
        row |= {"replications": len(table), "failed": int(table.decision.isna().sum())}
    summary = over_cells(cells, ([row] for row in rows))
    summary.insert(
        len(cells[0].axes),
        "cheapest",
        summary.index == (summary.cost.idxmin() if summary.reached.any() else -1),
    )
    probes = over_cells(
        cells,
        (
            [
                {"participants": size} | power.rate(own)
                for size, own in table.groupby("participants")
            ]
            for table in tables
        ),
    )
    described = in_words(rules)
    answer = _answer(plan, cells, jobs, summary) + f" The rule: {described}."

    def describe(page: "Page") -> None:
        page.heading("The designs")
        page.table(
            summary,
            "participants (in each group, if there are groups) reach the target, with a 95% "
            "Monte Carlo interval; people is their total. Where a design does not reach it "
            "within the range, they are left empty.",
        )
        page.heading("The search")
        axes = ["participants", *probes.columns[: len(cells[0].axes)]]
        caption = (
            "Power at each size that was tried, with 95% intervals; the dashed line is the target."
        )
        page.figure(
            "search",
            caption,
            partial(plots.power, probes, axes=axes, target=plan.target, joined=False),
        )

    methods = (
        f"For each design, up to {budget:,} replications were spent near the sample size at which "
        f"{described} with probability {plan.target:g}, counting failed fits as no. That size and "
        "its interval come from a probit curve in the square root of the sample size."
    )
    tables_by_name = {
        "summary": summary,
        "replications": over_cells(cells, tables),
        "search": probes,
    }
    return Findings(answer, tables_by_name, describe, [methods, answer])


def _search(
    plan: Plan, jobs: list[Any], rules: list[Rule], budget: int, runner: Runner
) -> tuple[list[Search], list[pd.DataFrame], list[Any]]:
    """All cells advance together, on a path that a higher budget only continues."""
    searches = [Search(*plan.participants, plan.target) for _ in jobs]
    tables: list[list[pd.DataFrame]] = [[] for _ in jobs]
    records: list[list[Any]] = [[] for _ in jobs]
    with (
        Progress(console=Console(stderr=True), disable=not runner.progress) as bar,
        runner.quietly(),
    ):
        row = bar.add_task("Searching", total=budget * len(jobs))
        while True:
            wanted, owners = [], []
            for index, search in enumerate(searches):
                first = search.spent + 1
                for size, count in search.next_sizes() if search.spent < budget else ():
                    # Each replication has new people, so that the results are independent.
                    if numbers := list(range(first, min(first + count, budget + 1))):
                        wanted.append((sized(jobs[index], size), numbers))
                        owners.append((index, size))
                    first += count
            if not wanted:
                break
            for (index, size), (job, _), found in zip(
                owners, wanted, runner.collect(wanted), strict=True
            ):
                table = outcomes(rules[index], job, found)
                searches[index].results.setdefault(size, []).extend(table.decision == 1)
                table.insert(0, "participants", size)
                tables[index].append(table)
                records[index].append(
                    found[[name for name in ("converged", "learners_lost") if name in found]]
                )
            bar.update(row, completed=sum(search.spent for search in searches))
    return (
        searches,
        [pd.concat(own, ignore_index=True) for own in tables],
        [stack(own, "replication") for own in records],
    )


def _solution(plan: Plan, job: Any, search: Search, records: Any) -> dict[str, Any]:
    lower, middle, upper = (
        max(math.ceil(n), search.low) for n in search.quantiles(0.025, 0.5, 0.975)
    )
    reached = middle <= search.high
    solved = sized(job, min(middle, search.high))
    row = {
        "participants": middle,
        "lower": lower,
        "upper": upper,
        "cost": plan.cost_of(solved),
    } | power.extras(solved, records)
    row["cost_lower"], row["cost_upper"] = (
        plan.cost_of(solved, n / middle) for n in (lower, upper)
    )
    hidden = (
        ()
        if reached
        else ("participants", "lower", "upper", "people", "cost", "cost_lower", "cost_upper")
    )
    return {"reached": reached} | row | dict.fromkeys(hidden, np.nan)


def _answer(plan: Plan, cells: list[Cell], jobs: list[Any], summary: pd.DataFrame) -> str:
    low, high = plan.participants
    unit = "people per group" if len(jobs[0].sizes) > 1 else "people"
    if not summary.reached.any():
        return (
            f"No design in range reaches a power of {plan.target:.0%}: even {high} {unit} fall "
            "short."
        )
    index = int(summary.cheapest.idxmax())
    best, where = summary.iloc[index], cell_name(cells[index].axes)
    interval = f"(95% interval {best.lower:.0f} to {best.upper:.0f}) "
    text = (
        f"{best.participants:.0f} {unit} {interval if best.lower < best.upper else ''}"
        f"reach a power of {plan.target:.0%}{f' with {where}' * bool(where)}, at a cost of "
        f"{best.cost:,.6g}."
    )
    if best.participants == low:
        text += " That is the bottom of the range, so fewer may do."
    if best.upper > high:
        text += " The interval passes the top of the range."
    if len(cells) > 1:
        rivals = int((summary.cost_lower <= best.cost_upper).sum()) - 1
        text += f" It is the cheapest of {len(cells)} designs" + (
            f", though the intervals of {rivals} more overlap with it." if rivals else "."
        )
    if best.get("learners_lost", 0) > 0:
        text += f" Ending there loses {best.learners_lost:.0%} of those who would have learned."
    return text + power.caution([jobs[index]])
