"""Plan an experiment: the cheapest design, the best for a budget, or the smallest effect."""

import contextlib
import copy
import math
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import xarray as xr

from simkit.base.errors import InputError
from simkit.base.settings import plain
from simkit.base.user_code import load_function
from simkit.report.drawing import Drawing
from simkit.study import drawings
from simkit.study.findings import Findings, over_cells, where
from simkit.study.grid import Cell
from simkit.study.job import AnyJob
from simkit.study.kinds.base import Kind
from simkit.study.planning import solutions
from simkit.study.planning.answer import plan_answer
from simkit.study.planning.pilot_share import pilot_figures
from simkit.study.planning.question import Question
from simkit.study.planning.report import describe, methods, stopping
from simkit.study.planning.searching import Searching, carry_on
from simkit.study.planning.settings import LARGEST_EFFECT, SMALLEST_EFFECT, PlanSettings
from simkit.study.preregistration import preregistration
from simkit.study.rules.choosing import in_words
from simkit.study.runner import OutOfTime, Runner
from simkit.study.screening import can_hurry
from simkit.study.study_file import Study

if TYPE_CHECKING:
    from simkit.study.prepared import Prepared

MIN_REPLICATIONS = 60
HURRIED, PLAIN = 0.45, 0.025  # of `replications`: what a quick search usually takes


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
        if study.replications < MIN_REPLICATIONS:
            raise InputError(
                f"A plan needs at least {MIN_REPLICATIONS} replications for each cell."
            )
        if plan.cost is not None:
            setting = "plan.cost (for a fixed price, use cost_per_person)"
            plan = plan.replace(cost=load_function(plan.cost, setting, folder))
        self.plan = plan

    def filled(self, cell: Cell) -> Cell:
        return self._with_effect(cell, LARGEST_EFFECT) if self.plan.effect else cell

    def completed(self, job: AnyJob) -> AnyJob:
        for size in self.plan.sizes:
            self.plan.cost_of(job.sized(size))  # a size that the design cannot have is refused now
        return job

    def settings(self, common: dict[str, Any]) -> dict[str, Any]:
        design = {k: x for k, x in common["design"].items() if not k.startswith("participants")}
        return common | {"design": design, "plan": plain(self.plan)}

    def wanted(self, prepared: Prepared) -> list[tuple[AnyJob, list[int]]]:
        """A stand-in of about the same cost."""

        def numbers(share: float) -> list[int]:
            return list(range(1, math.ceil(share * self.study.replications) + 1))

        whole, hurried = [], []
        for one in self._questions(prepared):
            job = one.job_at(round(math.sqrt(one.low * one.high)))
            is_quick = can_hurry(one.rule, job)
            whole.append((job, numbers(PLAIN if is_quick else 1)))
            hurried += [(job.hurried[0], numbers(HURRIED))] if is_quick else []
        return whole + hurried

    def job_of(self, prepared: Prepared, index: int, number: int, runner: Runner) -> AnyJob:
        """At the size that the search gave this replication, found by following it again."""
        searching = Searching(self._questions(prepared)[index])
        rounds = searching.rounds(lambda _: False)
        with runner.quietly(), contextlib.suppress(StopIteration):
            wanted = next(rounds)
            while not any(number in numbers for _, numbers in wanted):
                wanted = rounds.send(runner.collect(wanted))
            job = next(job for job, numbers in wanted if number in numbers)
            return job.with_analysis(prepared.jobs[index].analysis)
        raise InputError(f"The search has no replication {number}: see replications.csv.")

    @classmethod
    def drawings(cls, result: xr.DataTree) -> list[Drawing]:
        return list(drawings.of_plan(result))

    def run(self, prepared: Prepared, runner: Runner) -> tuple[Findings, list[xr.Dataset]]:
        plan, cells = self.plan, prepared.cells
        each = list(map(Searching, self._questions(prepared)))
        # Only designs for one truth and one rule compete.
        contests = [{k: x for k, x in one.axes.items() if k not in one.design} for one in cells]

        def is_outdone(searching: Searching) -> bool:
            own = contests[each.index(searching)]
            rivals = [one for one, contest in zip(each, contests, strict=True) if contest == own]
            return solutions.is_outdone(plan, searching, rivals)

        carry_on(each, runner, is_outdone, lambda: solutions.so_far(plan, each))
        if runner.verify and (best := solutions.best_of(plan, each)):
            with contextlib.suppress(OutOfTime):
                runner.follow(best.verification())
        return self._findings(prepared, each), []

    def run_in_time(self, prepared: Prepared, runner: Runner) -> tuple[Findings, list[xr.Dataset]]:
        return self.run(prepared, runner)

    def _findings(self, prepared: Prepared, each: list[Searching]) -> Findings:
        plan, cells = self.plan, prepared.cells
        rows = [solutions.solution(plan, one) for one in each]
        for cell, one, row in zip(cells, each, rows, strict=True):
            if "pilot" in cell.truth and row["reached"] and not (plan.budget or plan.effect):
                row |= pilot_figures(one)
        summary = over_cells(cells, ([row] for row in rows))
        best = solutions.best_of(plan, each)
        summary.insert(len(cells[0].axes), plan.best, np.array([one is best for one in each]))
        tables: dict[str, pd.DataFrame] = {
            "summary": summary,
            "replications": over_cells(
                cells, (solutions.in_own_units(plan, x.log.table) for x in each)
            ),
            "search": over_cells(cells, (solutions.curve(plan, one) for one in each)),
        }
        answer = plan_answer(plan, cells, each, summary)
        prose: list[str] = []
        if best:
            index = each.index(best)
            job = best.question.job_at(best.size)
            cell = self._with_effect(cells[index], best.size) if plan.effect else cells[index]
            prose = preregistration(
                cell,
                job,
                best.question.rule,
                source=self.study.source,
                stopping=stopping(plan, job),
                found=[solutions.power_in_words(best)],
            )
        return Findings(
            f"{answer} The rule: {in_words(prepared.rules)}.",
            tables,
            partial(describe, plan, tables),
            methods(plan, each, in_words(prepared.rules)),
            bool(summary.answered.all()),
            preregistration=prose,
        )

    def _questions(self, prepared: Prepared) -> list[Question]:
        plan, found = self.plan, []
        for cell, job, rule in zip(prepared.cells, prepared.jobs, prepared.rules, strict=True):
            job_at, (low, high) = cache(job.sized), plan.sizes
            if plan.budget and not (size := plan.affordable(job)):
                raise InputError(
                    f"plan.budget does not pay for the smallest of plan.participants{where(cell)}, "
                    f"which costs {plan.cost_of(job_at(low)):,.6g}."
                )
            if plan.budget and size:
                low = high = size
            if plan.effect:
                job_at = cache(partial(self._at_effect, prepared, cell))
                low, high = SMALLEST_EFFECT, LARGEST_EFFECT
                job_at(low)  # a value that the truth cannot have is refused now
            found.append(Question(job_at, low, high, rule, plan.target, self.study.replications))
        return found

    def _at_effect(self, prepared: Prepared, cell: Cell, size: int) -> AnyJob:
        return prepared.job_for(self._with_effect(cell, size)).sized(self.plan.sizes[0])

    def _with_effect(self, cell: Cell, size: int) -> Cell:
        assert self.plan.effect
        *tables, name = self.plan.effect.removeprefix("truth.").split(".")
        table = truth = dict(cell.truth)
        for key in tables:
            if not isinstance(table.get(key), dict):
                raise InputError(f"plan.effect names {key!r}, which is no table of the truth.")
            table[key] = table = copy.copy(table[key])
        table[name] = self.plan.effect_at(size)
        return cell._replace(truth=truth)
