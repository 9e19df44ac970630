"""Check a study, and hand it to the module of its kind."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import xarray as xr

from simkit.category.truth import AGENTS
from simkit.errors import InputError
from simkit.fingerprints import plain
from simkit.hebb.analysis import MODELS
from simkit.study import (
    benchmark,
    calibration,
    category_job,
    decisions,
    grid,
    hebb_setup,
    identifiability,
    model_recovery,
    plan,
    power,
    recovery,
)
from simkit.study.findings import Findings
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
            return plan.solve(
                self.plan, self.cells, self.jobs, self.rules, self.study.replications, runner
            ), []
        everything = runner.collect(self.wanted())
        records, nulls = everything[: len(self.jobs)], everything[len(self.jobs) :]
        if self.rules:
            return power.findings(self.cells, self.jobs, self.rules, records, nulls), records
        return KINDS[self.study.paradigm, self.study.kind].findings(
            self.cells, self.jobs, records
        ), records

    def settings(self) -> dict[str, Any]:
        """Every setting with its default filled in; one that varies is a list of its values."""
        settings = {
            name: getattr(self.study, name) for name in ("kind", "paradigm", "replications", "seed")
        }
        settings |= _merged([job.settings() for job in self.jobs])
        if self.rules:
            settings["decision"] = _merged(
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
        generators = (
            {"model": list(study.analysis.get("models", MODELS))}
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
        jobs = [
            category_job.build(cell, method, study.seed)
            for cell, method in zip(cells, methods, strict=True)
        ]
    for rule, job in zip(rules, jobs, strict=False):
        rule.check(job)
    return Prepared(
        study, cells, jobs, rules, plan.build(study, folder) if study.kind == "plan" else None
    )


def _merged(values: list[Any]) -> Any:
    if all(isinstance(value, dict) for value in values):
        names = dict.fromkeys(name for value in values for name in value)
        return {name: _merged([value[name] for value in values if name in value]) for name in names}
    distinct = list({repr(value): value for value in values}.values())
    return distinct[0] if len(distinct) == 1 else distinct
