"""Check a study, and hand it to the module of its kind."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import xarray as xr

from simkit.category.truth import AGENTS
from simkit.errors import InputError, TooLittleData
from simkit.hebb.analysis import MODELS
from simkit.settings import merged, plain
from simkit.study import (
    benchmark,
    calibration,
    category_setup,
    decisions,
    grid,
    hebb_setup,
    identifiability,
    model_recovery,
    plan,
    power,
    recovery,
)
from simkit.study.findings import Findings, status, where, why_failed, with_failures
from simkit.study.grid import Cell
from simkit.study.plan import Plan
from simkit.study.rule import Rule
from simkit.study.runner import Job, Runner
from simkit.study.spec import Study

KINDS: dict[tuple[str, str], Any] = {
    ("hebb", "recovery"): recovery,
    ("hebb", "calibration"): calibration,
    ("hebb", "model-recovery"): model_recovery,
    ("hebb", "identifiability"): identifiability,
    ("category", "benchmark"): benchmark,
}


@dataclass(frozen=True)
class Prepared:
    """A study whose every cell has been checked. `rules` is empty unless it has a decision."""

    study: Study
    cells: list[Cell]
    jobs: list[Any]
    rules: list[Rule]
    plan: Plan | None = None

    def wanted(self) -> list[tuple[Job, list[int]]]:
        """What it will compute; for a plan, a stand-in of the same size."""
        numbers = list(range(1, self.study.replications + 1))
        if self.plan:
            return [(plan.sized(job, self.plan.middle), numbers) for job in self.jobs]
        nulls = [rule.null(job) for rule, job in zip(self.rules, self.jobs, strict=False)]
        return [(job, numbers) for job in [*self.jobs, *filter(None, nulls)]]

    def run(self, runner: Runner) -> tuple[Findings, list[xr.Dataset]]:
        if self.plan:
            budget = self.study.replications
            return plan.solve(self.plan, self.cells, self.jobs, self.rules, budget, runner), []
        everything = runner.collect(self.wanted(), on_first=self._try_rules)
        records, nulls = everything[: len(self.jobs)], everything[len(self.jobs) :]
        if self.rules:
            return power.findings(self.cells, self.jobs, self.rules, records, nulls), records
        statuses = list(map(status, records))
        for cell, table in zip(self.cells, statuses, strict=True):
            if (table.error != "").all():
                raise TooLittleData(f"Every replication{where(cell)} failed. {why_failed(table)}")
        kind = KINDS[self.study.paradigm, self.study.kind]
        found = kind.findings(self.cells, self.jobs, records)
        return with_failures(found, self.cells, statuses), records

    def narrowed(self, index: int, job: Any) -> "Prepared":
        """One cell alone, as `job` carried it out."""
        return Prepared(self.study, [self.cells[index]], [job], self.rules[index : index + 1])

    def cautions(self) -> list[str]:
        """What a reader of the answer must know about the simulated world."""
        sentences = list(dict.fromkeys(text for job in self.jobs for text in job.cautions()))
        if reasons := dict.fromkeys(text for job in self.jobs for text in job.extrapolations()):
            sentences.append(f"This extrapolates: {'; '.join(reasons)}.")
        return sentences

    def _try_rules(self, job: Job, records: xr.Dataset) -> None:
        """A faulty rule stops the run at its first results, not after its last."""
        for own, rule in zip(self.jobs, self.rules, strict=False):
            if own.key == job.key:
                decisions.outcomes(rule, own, records)

    def settings(self) -> dict[str, Any]:
        """Every setting with its default filled in; one that varies is a list of its values."""
        settings = {
            name: getattr(self.study, name) for name in ("kind", "paradigm", "replications", "seed")
        }
        settings |= merged([job.settings() for job in self.jobs])
        if self.rules:
            settings["decision"] = merged(
                [{"rule": rule.name} | plain(rule) for rule in self.rules]
            )
        if self.plan:
            settings["plan"] = plain(self.plan)
            settings["design"] = {
                k: x for k, x in settings["design"].items() if not k.startswith("participants")
            }
        return settings


def prepare(study: Study, folder: Path) -> Prepared:
    decides = study.kind in ("power", "plan")
    if not decides and (study.paradigm, study.kind) not in KINDS:
        raise InputError(f"There is no {study.kind} study of the {study.paradigm} paradigm.")
    if "pilot" not in study.truth and study.kind in ("model-recovery", "benchmark"):
        compared = study.analysis.get("models", MODELS)
        generators = (
            {"model": list(compared) if isinstance(compared, tuple) else compared}
            if study.paradigm == "hebb"
            else {"learners": list(AGENTS)}
        )
        study = study.replace(truth=generators | study.truth)
    cells = grid.cells(study, folder)
    rules = [decisions.build(cell.decision, study.paradigm) for cell in cells] if decides else []
    methods: list[Any] = [rule.method for rule in rules] or [
        KINDS[study.paradigm, study.kind].METHOD
    ] * len(cells)
    if study.paradigm == "hebb":
        jobs: list[Any] = hebb_setup.build_all(cells, methods, study.seed)
    else:
        jobs = category_setup.build_all(cells, methods, study.seed)
    rules = [rule.completed(job) for rule, job in zip(rules, jobs, strict=False)]
    for rule, job in zip(rules, jobs, strict=False):
        rule.check(job)
    return Prepared(
        study, cells, jobs, rules, plan.build(study, folder, jobs) if study.kind == "plan" else None
    )
