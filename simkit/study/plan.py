"""Plan an experiment: the sample size that reaches a target, and the cheapest design that does."""

import dataclasses
import math
from functools import partial
from numbers import Real
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import numpy as np
import pandas as pd
from pydantic import Field
from rich.console import Console
from rich.progress import Progress

from simkit.data.stacking import stack
from simkit.errors import InputError
from simkit.report.text import count
from simkit.sample import People
from simkit.settings import Settings
from simkit.study import plots, power
from simkit.study.decisions import in_words, outcomes, successes
from simkit.study.findings import MAX_FAILED, MAX_NAMED, Findings, over_cells, where, why_failed
from simkit.study.grid import Cell
from simkit.study.rule import Rule
from simkit.study.runner import Runner
from simkit.study.solver import Search
from simkit.study.spec import Study
from simkit.user_code import load_function, reporting

if TYPE_CHECKING:
    from simkit.report.page import Page

MIN_REPLICATIONS = 60
Cost = Annotated[float, Field(ge=0)]


class Plan(Settings):
    target: Annotated[float, Field(ge=0.05, le=0.97)] = 0.8
    """The power to reach."""
    participants: tuple[People, People] = (10, 300)
    """The range to search: people in each group, or in one of weight 1 in `allocation`."""
    cost_per_person: Cost = 1.0
    cost_per_trial: Cost = 0.0
    cost: Any = None
    """Instead, a function of (people, design)."""

    @property
    def middle(self) -> int:
        return round(math.sqrt(math.prod(self.participants)))

    def cost_of(self, job: Any, times_as_many: float = 1) -> float:
        people = round(times_as_many * sum(job.sizes.values()))
        if self.cost is None:
            return people * (self.cost_per_person + self.cost_per_trial * job.design.trials)
        with reporting("The function plan.cost"):
            cost = self.cost(people, job.design)
        if isinstance(cost, bool) or not isinstance(cost, Real) or not 0 <= float(cost) < math.inf:
            raise InputError(
                f"plan.cost must return a number of 0 or more, not {cost!r} (for {people} people)."
            )
        return float(cost)


def build(study: Study, folder: Path, jobs: list[Any]) -> Plan:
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
    if plan.cost is not None:
        if {"cost_per_person", "cost_per_trial"} & plan.given().keys():
            raise InputError("Give plan.cost, or cost_per_person and cost_per_trial; not both.")
        setting = "plan.cost (for a fixed price, use cost_per_person)"
        plan = plan.replace(cost=load_function(plan.cost, setting, folder))
    for job in jobs:
        for size in plan.participants:
            plan.cost_of(sized(job, size))  # a size that the design cannot have is refused now
    return plan


def sized(job: Any, size: int) -> Any:
    return dataclasses.replace(job, design=job.design.replace(participants_per_group=size))


def job_of(plan: Plan, job: Any, rule: Rule, number: int, budget: int, runner: Runner) -> Any:
    """The job at the size that the search gave this replication, found by following it again."""
    _, (table,), _ = _search(plan, [job], [rule], min(number, budget), runner)
    if number > len(table):
        raise InputError(f"The search ended after {len(table)} replications.")
    return sized(job, int(table.participants.iloc[-1]))


def solve(
    plan: Plan, cells: list[Cell], jobs: list[Any], rules: list[Rule], budget: int, runner: Runner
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
    answer = f"{_answer(plan, cells, jobs, summary, tables)} The rule: {described}."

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
                for size, wanted_here in search.next_sizes() if search.spent < budget else ():
                    # Each replication has new people, so that the results are independent.
                    if numbers := list(range(first, min(first + wanted_here, budget + 1))):
                        wanted.append((sized(jobs[index], size), numbers))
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
    answered = search.undecided_near_answer() <= MAX_FAILED
    reached = answered and middle <= search.high
    solved = sized(job, min(middle, search.high))
    size = {"participants": middle, "lower": lower, "upper": upper, "cost": plan.cost_of(solved)}
    if len(set(solved.sizes.values())) > 1:
        size |= {f"people[{group}]": people for group, people in solved.sizes.items()}
    row = size | power.extras(solved, records)
    row["cost_lower"] = plan.cost_of(solved, lower / middle)
    row["cost_upper"] = plan.cost_of(solved, upper / middle)
    if not reached:
        row |= dict.fromkeys([*size, "people", "cost_lower", "cost_upper"], np.nan)
    surely_short = answered and lower > search.high
    return {"reached": reached} | row | {"answered": answered, "surely_short": surely_short}


def _answer(
    plan: Plan,
    cells: list[Cell],
    jobs: list[Any],
    summary: pd.DataFrame,
    tables: list[pd.DataFrame],
) -> str:
    sentences = [
        f"There is no answer{where(cell)}: {table.decision.isna().sum():,} of {len(table):,} "
        f"replications gave no result. {why_failed(table)}"
        for cell, table, answered in zip(cells, tables, summary.answered, strict=True)
        if not answered
    ]
    if len(sentences) > MAX_NAMED:
        sentences[MAX_NAMED:] = [f"So it is in {len(sentences) - MAX_NAMED} more designs."]
    others = summary[summary.answered]
    if summary.reached.any():
        sentences.append(_cheapest(plan, cells, jobs, summary))
    elif len(others):
        largest = _people(sized(jobs[others.index[0]], plan.participants[1]))
        sure = "" if others.surely_short.all() else " probably"
        sentences.append(
            f"No{' other' if sentences else ''} design in range reaches a power of "
            f"{plan.target:.0%}: even {largest}{sure} fall short."
        )
    if others.failed.sum():
        sentences.append(
            f"{others.failed.sum():,} of {others.replications.sum():,} replications were "
            "undecided, and left out."
        )
    return " ".join(sentences)


def _cheapest(plan: Plan, cells: list[Cell], jobs: list[Any], summary: pd.DataFrame) -> str:
    low, high = plan.participants
    index = int(summary.cheapest.idxmax())
    best, job = summary.iloc[index], jobs[index]
    solved = sized(job, int(best.participants))
    text = (
        f"{_people(solved)} reach a power of {plan.target:.0%}{where(cells[index])}, at a cost of "
        f"{best.cost:,.6g}."
    )
    if best.lower < best.upper:
        sizes = solved.sizes.values()
        times = 1 if set(sizes) == {best.participants} else sum(sizes) / best.participants
        unit = " in all" if times != 1 else " per group" if len(sizes) > 1 else ""
        text += f" The 95% interval is {times * best.lower:.0f} to {times * best.upper:.0f}{unit}."
    if best.participants == low:
        text += " That is the bottom of the range, so fewer may do."
    if best.upper > high:
        text += " The interval passes the top of the range."
    if len(cells) > 1:
        rivals = int((summary.cost_lower <= best.cost_upper).sum()) - 1
        text += f" It is the cheapest of {count(summary.answered.sum(), 'design')}"
        text += f", though the intervals of {rivals} more overlap with it." if rivals else "."
    if best.get("learners_lost", 0) > 0:
        text += f" Ending there loses {best.learners_lost:.0%} of those who would have learned."
    return text


def _people(job: Any) -> str:
    sizes, total = job.sizes, sum(job.sizes.values())
    if len(sizes) == 1:
        return count(total, "person", "people")
    if len(set(sizes.values())) == 1:
        return f"{total // len(sizes):,} people per group ({total:,} in all)"
    each = " and ".join(f"{size:,} in {group}" for group, size in sizes.items())
    return f"{total:,} people in all ({each})"
