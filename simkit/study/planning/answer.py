"""The answer of a plan, in words."""

from typing import Any

import numpy as np
import pandas as pd

from simkit.report.text import count
from simkit.study.findings import MAX_NAMED, has_result, where, why_failed
from simkit.study.grid import Cell
from simkit.study.job import AnyJob
from simkit.study.planning.quick_search import QuickSearch
from simkit.study.planning.searching import Searching
from simkit.study.planning.settings import PlanSettings
from simkit.study.preregistration import people_in_words


def plan_answer(
    plan: PlanSettings, cells: list[Cell], each: list[Searching], summary: pd.DataFrame
) -> str:
    tables = [one.log.table for one in each]
    sentences = [
        f"There is no answer{where(cell)}: {(~has_result(table)).sum():,} of {len(table):,} "
        f"replications gave no result. {why_failed(table)}"
        for cell, table, answered in zip(cells, tables, summary.answered, strict=True)
        if not answered
    ]
    if len(sentences) > MAX_NAMED:
        sentences[MAX_NAMED:] = [f"So it is in {len(sentences) - MAX_NAMED} more designs."]
    others = summary[summary.answered]
    if summary.reached.any():
        index = int(summary[plan.best].idxmax())
        best = summary.iloc[index]
        job = each[index].question.job_at(each[index].size)
        found = _most_power if plan.budget else _smallest_effect if plan.effect else _cheapest
        sentences += found(plan, best, job, where(cells[index]), summary)
        sentences += _beside(plan, best, job)
        sentences += on_checks(each[index], best)
    elif len(others):
        sentences.append(_short(plan, each[others.index[0]], others, is_all=not sentences))
    if others.failed.sum():
        sentences.append(
            f"{others.failed.sum():,} of {others.replications.sum():,} replications were "
            "undecided, and left out."
        )
    if not all(one.is_finished for one in each):
        sentences.append(
            "The time budget ended the search here; run it again for a narrower interval."
        )
    return " ".join(sentences)


def _short(plan: PlanSettings, first: Searching, others: pd.DataFrame, *, is_all: bool) -> str:
    largest = people_in_words(first.question.job_at(first.question.high))
    sure = "" if others.surely_short.all() else " probably"
    even = f"even with {plan.effect} = {plan.between[1]:g}," if plan.between else "even"
    return (
        f"No{'' if is_all else ' other'} design in range reaches a power of {plan.target:.0%}: "
        f"{even} {largest}{sure} fall short."
    )


def _cheapest(
    plan: PlanSettings, best: Any, job: AnyJob, where: str, summary: pd.DataFrame
) -> list[str]:
    low, high = plan.sizes
    found = [
        f"{people_in_words(job)} reach a power of {plan.target:.0%}{where}, at a cost of "
        f"{best.cost:,.6g}."
    ]
    if best.lower < best.upper:
        found.append(f"The 95% interval is {_sizes(job, best, best.lower, best.upper)}.")
    if best.participants == low:
        found.append("That is the bottom of the range, so fewer may do.")
    if best.upper > high:
        found.append("The interval passes the top of the range.")
    return found + _among("cheapest", summary, summary.cost_lower <= best.cost_upper)


def _most_power(
    plan: PlanSettings, best: Any, job: AnyJob, where: str, summary: pd.DataFrame
) -> list[str]:
    found = [
        f"A budget of {plan.budget:,.6g} buys a power of {best.power:.0%} (95% interval "
        f"{best.lower:.0%} to {best.upper:.0%}), from {people_in_words(job)}{where}, at a cost of "
        f"{best.cost:,.6g}."
    ]
    if best.participants == plan.sizes[1]:
        found.append("That is the top of plan.participants, so the budget may buy more.")
    return found + _among("most powerful", summary, summary.upper >= best.lower)


def _smallest_effect(
    plan: PlanSettings, best: Any, job: AnyJob, where: str, summary: pd.DataFrame
) -> list[str]:
    assert plan.between
    found = [
        f"{people_in_words(job)} reach a power of {plan.target:.0%}{where} from {plan.effect} = "
        f"{best.effect:.3g} (95% interval {best.lower:.3g} to {best.upper:.3g}), where "
        f"{plan.between[0]:g} is no effect."
    ]
    overlap = (summary.lower <= best.upper) & (summary.upper >= best.lower)
    return found + _among("most sensitive", summary, overlap)


def _among(superlative: str, summary: pd.DataFrame, overlap: pd.Series) -> list[str]:
    if len(summary) == 1:
        return []
    rivals = int(overlap.sum()) - 1
    text = f"It is the {superlative} of {count(summary.answered.sum(), 'design')}"
    return [
        f"{text}, though the intervals of {rivals} more overlap with it." if rivals else f"{text}."
    ]


def _beside(plan: PlanSettings, best: Any, job: AnyJob) -> list[str]:
    found = [
        sentence.format(best[name])
        for name, sentence in job.analysis.side_figures.items()
        if sentence and best.get(name, 0) > 0
    ]
    if plan.exclusion_rate:
        found.append(
            f"Recruit {best.recruit:,.0f} in all, as {plan.exclusion_rate:.0%} will be excluded; "
            "the cost counts them."
        )
    if np.isfinite(best.get("pilot_share", np.nan)):
        sizes = _sizes(job, best, best.if_known_lower, best.if_known_upper)
        found.append(
            "That power is an average over what the pilot leaves open. Were the effect known, you "
            f"would need {sizes} (80% of the pilot's posterior). So "
            f"{min(best.pilot_share, 0.99):.0%} of the uncertainty about the size is the pilot's, "
            "which more replications cannot remove."
        )
    return found


def on_checks(searching: Searching, row: Any) -> list[str]:
    """What plain fits say of a search that stopped its own early."""
    found, check = [], searching.check
    if searching.fell_back:
        reason = "Plain fits disagreed with" if check else "Too little could be told from"
        found.append(
            f"{reason} the fits that were stopped early, so this rests on plain fits alone."
        )
    elif check:
        found.append(
            f"The search stopped {row.fits_stopped_early:,.0f} fits early. {check.fits} plain fits "
            "at the answer agree with it, though they could only have shown an error of about "
            f"{check.of_surrogate:.0%} in the number of people ({check.of_stopping_early:.0%} "
            "from stopping early)"
            + ("." if searching.verified else "; --verify buys a full check.")
        )
    elif isinstance(searching.search, QuickSearch):
        found.append("The search stopped its fits early, and no plain fits have checked it yet.")
    if searching.verified:
        found.append(
            f"A plain run of {searching.question.replications:,} replications at the search's "
            f"answer gave a power of {row.verified_power:.0%} ({row.verified_lower:.0%} to "
            f"{row.verified_upper:.0%})."
        )
    return found


def _sizes(job: AnyJob, best: Any, lower: float, upper: float) -> str:
    sizes = job.simulator.sizes.values()
    times = 1 if set(sizes) == {best.participants} else sum(sizes) / best.participants
    unit = " in all" if times != 1 else " per group" if len(sizes) > 1 else ""
    return f"{times * lower:,.0f} to {times * upper:,.0f}{unit}"
