"""What the search of each design found, as its row of the summary."""

import math
from typing import Any

import numpy as np
import pandas as pd

from simkit.results.stacking import stack
from simkit.study.findings import has_result
from simkit.study.outcomes import extras
from simkit.study.planning.searching import Searching
from simkit.study.planning.settings import PlanSettings

SURELY = (0.005, 0.995)
ERRORS_WIDE = 2 * 1.96  # is a 95% interval


def solution(plan: PlanSettings, searching: Searching) -> dict[str, Any]:
    search, question = searching.search, searching.question
    job = question.job_at(searching.size)
    answered = search.is_answered
    if plan.budget:
        lower, power, upper = search.power(searching.size)
        found = {"power": power, "lower": lower, "upper": upper, "participants": searching.size}
        reached, surely_short = answered, False
    else:
        lower, middle, upper = (max(math.ceil(n), question.low) for n in search.sizes())
        reached = answered and middle <= question.high
        surely_short = lower > question.high
        found = {"participants": middle, "lower": lower, "upper": upper}
    if plan.effect:
        lower, upper = sorted(map(plan.effect_at, (lower, upper)))
        found = {"effect": plan.effect_at(middle), "lower": lower, "upper": upper}
        found["participants"] = plan.participants
    found["cost"] = plan.cost_of(job)
    if len(set(job.simulator.sizes.values())) > 1:
        found |= {f"people[{group}]": people for group, people in job.simulator.sizes.items()}
    figures = extras(job, stack(searching.log.figures, "replication"))
    found["people"] = figures.pop("people")
    if plan.exclusion_rate:
        found["recruit"] = plan.recruited(job)
    if not (plan.budget or plan.effect):
        found["cost_lower"], found["cost_upper"] = (
            plan.cost_of(job, x / middle) for x in (lower, upper)
        )
    if not reached:
        found = dict.fromkeys(found, np.nan)
    about = {"answered": answered, "surely_short": answered and surely_short}
    return {"reached": reached} | found | figures | about | _work(searching)


def _work(searching: Searching) -> dict[str, Any]:
    table = searching.log.table
    found = {"replications": len(table), "failed": int((~has_result(table)).sum())}
    if "stopped_early" in table:
        found["fits_stopped_early"] = int(table.stopped_early.sum())
    if verified := searching.verified:
        size = verified.tried[0]
        lower, power, upper = verified.power(size)
        found |= {"verified_power": power, "verified_lower": lower, "verified_upper": upper}
    return found


def badness(plan: PlanSettings, searching: Searching, levels: tuple[float, ...] = (0.5,)) -> Any:
    """At these quantiles, whatever the best design has least of."""
    search, question = searching.search, searching.question
    if plan.budget:
        return -search.power(searching.size, [1 - level for level in levels])
    sizes = search.sizes(levels)
    if plan.effect:
        return sizes
    job = question.job_at(searching.size)
    costs = [plan.cost_of(job, max(math.ceil(x), question.low) / searching.size) for x in sizes]
    return np.where(sizes > question.high, np.inf, costs)


def best_of(plan: PlanSettings, each: list[Searching]) -> Searching | None:
    """Of those that have an answer within their range."""
    reached = [
        one
        for one in each
        if one.search.is_answered
        and (plan.budget or one.search.sizes([0.5])[0] <= one.question.high)
    ]
    return min(reached, key=lambda one: badness(plan, one)[0], default=None)


def so_far(plan: PlanSettings, each: list[Searching]) -> str:
    if not (best := best_of(plan, each)):
        return "So far: nothing in range"
    if plan.budget:
        return "So far: power {1:.0%} ({0:.0%} to {2:.0%})".format(*best.search.power(best.size))
    sizes = best.search.sizes()
    if plan.effect:
        return "So far: {1:.3g} ({0:.3g} to {2:.3g})".format(*map(plan.effect_at, sizes))
    return "So far: {1:.0f} ({0:.0f} to {2:.0f})".format(*np.ceil(sizes))


def power_in_words(searching: Searching) -> str:
    """For a preregistration."""
    question = searching.question
    if question.is_fixed:
        figures = searching.search.power(searching.size)
        return "This design has a power of {1:.0%} (95% interval {0:.0%} to {2:.0%}).".format(
            *figures
        )
    about = "at least" if searching.size == question.low else "about"
    return f"Under these assumptions, this design has a power of {about} {question.target:.0%}."


def is_outdone(plan: PlanSettings, searching: Searching, rivals: list[Searching]) -> bool:
    """Whether another design is surely better, so that this one is worth no more fits."""
    ready = [one for one in rivals if one.search.has_begun and one.search.is_answered]
    if searching not in ready or len(ready) < 2:
        return False
    best = min(badness(plan, one, SURELY)[1] for one in ready)
    return bool(badness(plan, searching, SURELY)[0] > best)


def in_own_units(plan: PlanSettings, table: pd.DataFrame) -> pd.DataFrame:
    """With its column `size` made the first, as the participants or the effect."""
    sizes = table["size"]
    first = {"effect": sizes.map(plan.effect_at)} if plan.effect else {"participants": sizes}
    return pd.DataFrame(first).join(table.drop(columns="size"))


def curve(plan: PlanSettings, searching: Searching) -> pd.DataFrame:
    """Power at each size of which the search can speak."""
    search, table = searching.search, searching.log.table
    rows = []
    for size in search.tried:
        lower, power, upper = search.power(size)
        own = table[table["size"] == size]
        rows.append(
            {"size": size, "power": power, "power_mcse": (upper - lower) / ERRORS_WIDE}
            | {"failed": int((~has_result(own)).sum()), "lower": lower, "upper": upper}
            | {"replications": len(own)}
        )
    return in_own_units(plan, pd.DataFrame(rows))
