"""The answer of a plan, in words."""

import pandas as pd

from simkit.report.text import count
from simkit.study.findings import MAX_NAMED, where, why_failed
from simkit.study.grid import Cell
from simkit.study.job import AnyJob
from simkit.study.plan_settings import PlanSettings


def plan_answer(
    plan: PlanSettings,
    cells: list[Cell],
    jobs: list[AnyJob],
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
        largest = _people(jobs[others.index[0]].sized(plan.participants[1]))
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


def _cheapest(
    plan: PlanSettings, cells: list[Cell], jobs: list[AnyJob], summary: pd.DataFrame
) -> str:
    low, high = plan.participants
    index = int(summary.cheapest.idxmax())
    best, job = summary.iloc[index], jobs[index]
    solved = job.sized(int(best.participants))
    text = (
        f"{_people(solved)} reach a power of {plan.target:.0%}{where(cells[index])}, at a cost of "
        f"{best.cost:,.6g}."
    )
    if best.lower < best.upper:
        sizes = solved.simulator.sizes.values()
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
    for name, sentence in job.analysis.side_figures.items():
        if sentence and best.get(name, 0) > 0:
            text += f" {sentence.format(best[name])}"
    return text


def _people(job: AnyJob) -> str:
    sizes = job.simulator.sizes
    total = job.simulator.people
    if len(sizes) == 1:
        return count(total, "person", "people")
    if len(set(sizes.values())) == 1:
        return f"{total // len(sizes):,} people per group ({total:,} in all)"
    each = " and ".join(f"{size:,} in {group}" for group, size in sizes.items())
    return f"{total:,} people in all ({each})"
