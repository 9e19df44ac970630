"""Plan an experiment: the sample size that reaches a target, and the cheapest design that does."""

import math
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import xarray as xr
from rich.console import Console
from rich.progress import Progress

from simkit.base.errors import InputError
from simkit.base.settings import plain
from simkit.base.user_code import load_function
from simkit.results.stacking import stack
from simkit.study import plots
from simkit.study.findings import MAX_FAILED, Findings, over_cells
from simkit.study.grid import Cell
from simkit.study.job import AnyJob
from simkit.study.kinds import power
from simkit.study.kinds.base import Kind
from simkit.study.outcomes import outcomes, successes
from simkit.study.plan_answer import plan_answer
from simkit.study.plan_settings import PlanSettings
from simkit.study.rules.base import Rule
from simkit.study.rules.choosing import in_words
from simkit.study.runner import Runner
from simkit.study.solver import Search
from simkit.study.study_file import Study

if TYPE_CHECKING:
    from simkit.report.page import Page
    from simkit.study.prepared import Prepared

MIN_REPLICATIONS = 60


class Plan(Kind):
    name = "plan"
    sections = ("decision", "plan")
    tables = ("search",)

    def __init__(self, study: Study, folder: Path) -> None:
        super().__init__(study, folder)
        plan = PlanSettings(**study.plan)
        if {"participants", "participants_per_group"} & study.design.keys():
            raise InputError(
                "A plan solves for the participants. Give their range in [plan], not a number in "
                "[design]."
            )
        if plan.participants[0] >= plan.participants[1]:
            raise InputError("plan.participants must run from low to high.")
        if study.replications < MIN_REPLICATIONS:
            raise InputError(
                f"A plan needs at least {MIN_REPLICATIONS} replications for each cell."
            )
        if plan.cost is not None:
            if {"cost_per_person", "cost_per_trial"} & plan.given().keys():
                raise InputError("Give plan.cost, or cost_per_person and cost_per_trial; not both.")
            setting = "plan.cost (for a fixed price, use cost_per_person)"
            plan = plan.replace(cost=load_function(plan.cost, setting, folder))
        self.plan = plan

    def completed(self, job: AnyJob) -> AnyJob:
        for size in self.plan.participants:
            self.plan.cost_of(job.sized(size))  # a size that the design cannot have is refused now
        return job

    def settings(self, common: dict[str, Any]) -> dict[str, Any]:
        design = {k: x for k, x in common["design"].items() if not k.startswith("participants")}
        return common | {"design": design, "plan": plain(self.plan)}

    def wanted(self, prepared: "Prepared") -> list[tuple[AnyJob, list[int]]]:
        """A stand-in of the same size."""
        return [(job.sized(self.plan.middle), numbers) for job, numbers in super().wanted(prepared)]

    def job_of(self, prepared: "Prepared", index: int, number: int, runner: Runner) -> AnyJob:
        """At the size that the search gave this replication, found by following it again."""
        job = prepared.jobs[index]
        budget = min(number, self.study.replications)
        _, (table,), _ = _search(self.plan, [job], [prepared.rules[index]], budget, runner)
        if number > len(table):
            raise InputError(f"The search ended after {len(table)} replications.")
        return job.sized(int(table.participants.iloc[-1]))

    def run(self, prepared: "Prepared", runner: Runner) -> tuple[Findings, list[xr.Dataset]]:
        budget = self.study.replications
        return _solve(self.plan, prepared.cells, prepared.jobs, prepared.rules, budget, runner), []


def _solve(
    plan: PlanSettings,
    cells: list[Cell],
    jobs: list[AnyJob],
    rules: list[Rule],
    budget: int,
    runner: Runner,
) -> Findings:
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
    answer = f"{plan_answer(plan, cells, jobs, summary, tables)} The rule: {described}."

    def describe(page: "Page") -> None:
        page.heading("The designs")
        page.table(
            summary,
            "participants (in a group of weight 1, if there are groups) reach the target, with a "
            "95% Monte Carlo interval; people is the total. They are empty where a design does "
            "not reach it within the range, or too many replications were undecided to say.",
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
        f"{described} with probability {plan.target:g}. Undecided ones were left out. That "
        "size and its interval come from a probit curve in the square root of the sample size."
    )
    tables_by_name = {
        "summary": summary,
        "replications": over_cells(cells, tables),
        "search": probes,
    }
    return Findings(answer, tables_by_name, describe, [methods], bool(summary.answered.all()))


def _search(
    plan: PlanSettings, jobs: list[AnyJob], rules: list[Rule], budget: int, runner: Runner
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
                for size, wanted_here in search.next_sizes() if search.spent < budget else ():
                    # Each replication has new people, so that the results are independent.
                    if numbers := list(range(first, min(first + wanted_here, budget + 1))):
                        wanted.append((jobs[index].sized(size), numbers))
                        owners.append((index, size))
                    first += wanted_here
            if not wanted:
                break
            for (index, size), (job, _), found in zip(
                owners, wanted, runner.collect(wanted), strict=True
            ):
                table = outcomes(rules[index], job, found)
                searches[index].add(size, successes(table).to_numpy(float))
                table.insert(0, "participants", size)
                tables[index].append(table)
                records[index].append(
                    found[
                        [
                            name
                            for name in ("converged", *job.analysis.side_figures)
                            if name in found
                        ]
                    ]
                )
            bar.update(row, completed=sum(search.spent for search in searches))
    return (
        searches,
        [pd.concat(own, ignore_index=True) for own in tables],
        [stack(own, "replication") for own in records],
    )


def _solution(plan: PlanSettings, job: AnyJob, search: Search, records: Any) -> dict[str, Any]:
    lower, middle, upper = (
        max(math.ceil(n), search.low) for n in search.quantiles(0.025, 0.5, 0.975)
    )
    answered = search.undecided_near_answer() <= MAX_FAILED
    reached = answered and middle <= search.high
    solved = job.sized(min(middle, search.high))
    size = {"participants": middle, "lower": lower, "upper": upper, "cost": plan.cost_of(solved)}
    if len(set(solved.simulator.sizes.values())) > 1:
        size |= {f"people[{group}]": people for group, people in solved.simulator.sizes.items()}
    row = size | power.extras(solved, records)
    row["cost_lower"] = plan.cost_of(solved, lower / middle)
    row["cost_upper"] = plan.cost_of(solved, upper / middle)
    if not reached:
        row |= dict.fromkeys([*size, "people", "cost_lower", "cost_upper"], np.nan)
    surely_short = answered and lower > search.high
    return {"reached": reached} | row | {"answered": answered, "surely_short": surely_short}
