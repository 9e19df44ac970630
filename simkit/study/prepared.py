"""Check a study, and make a job of each of its cells."""

import dataclasses
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from simkit.base.errors import InputError, refuse_unknown
from simkit.base.settings import Settings, merged, plain, takes_list
from simkit.experiment.analysis import Analysis
from simkit.study.findings import cell_name
from simkit.study.grid import Cell, cells_of
from simkit.study.job import AnyJob, Job, Scorer
from simkit.study.kinds.base import Kind
from simkit.study.kinds.plan import Plan
from simkit.study.kinds.power import Power
from simkit.study.kinds.sequential import Sequential
from simkit.study.paradigm import Paradigm
from simkit.study.rules.base import Rule
from simkit.study.rules.choosing import rule_of
from simkit.study.rules.own import OwnRule
from simkit.study.study_file import Study


@dataclass(frozen=True)
class Prepared:
    """A study whose every cell has been checked. `rules` is empty unless it has a decision."""

    paradigm: Paradigm
    kind: Kind
    cells: list[Cell]
    jobs: list[AnyJob]
    rules: list[Rule]
    job_for: Callable[[Cell], AnyJob]  # a cell, as a kind may have changed it

    @property
    def study(self) -> Study:
        return self.kind.study

    def chosen_cell(self, cell: int | None) -> int:
        """Its index, from its number as users count."""
        if cell is None and len(self.cells) == 1:
            return 0
        if cell is None or not 1 <= cell <= len(self.cells):
            names = [f"{n}: {cell_name(one.axes)}" for n, one in enumerate(self.cells[:50], 1)]
            raise InputError("\n  ".join(["Choose a cell of the grid with --cell:", *names]))
        return cell - 1

    def narrowed(self, index: int, job: AnyJob) -> Prepared:
        """One cell alone, as `job` carried it out."""
        rules = self.rules[index : index + 1]
        return dataclasses.replace(self, cells=[self.cells[index]], jobs=[job], rules=rules)

    def cautions(self) -> list[str]:
        """What a reader of the answer must know about the simulated world."""
        sentences = list(
            dict.fromkeys(
                text
                for job in self.jobs
                for text in job.cautions(of_differences=not self.kind.departs_on_purpose)
            )
        )
        reasons = dict.fromkeys(x for job in self.jobs for x in job.simulator.extrapolations())
        if reasons:
            sentences.append(f"This extrapolates: {'; '.join(reasons)}.")
        return sentences

    def settings(self) -> dict[str, Any]:
        """Every setting with its default filled in; one that varies is a list of its values."""
        settings: dict[str, Any] = {
            "kind": self.kind.name,
            "paradigm": self.paradigm.name,
            "replications": self.study.replications,
            "seed": self.study.seed,
        }
        settings |= merged([job.settings() for job in self.jobs])
        if self.rules:
            settings["decision"] = merged([{"rule": one.name} | plain(one) for one in self.rules])
        return self.kind.settings(settings)


def kinds_of(paradigm: Paradigm) -> dict[str, type[Kind]]:
    every: list[type[Kind]] = [*paradigm.kinds, Power, Plan]
    return {kind.name: kind for kind in every}


def kind_of(study: Study, paradigm: Paradigm, folder: Path) -> Kind:
    kinds = kinds_of(paradigm)
    refuse_unknown(f"kind of {paradigm.name} study", [study.kind], kinds)
    kind = Sequential if study.sequential and kinds[study.kind] is Power else kinds[study.kind]
    for section in ("decision", "plan", "sequential"):
        if getattr(study, section) and section not in kind.sections:
            raise InputError(f"A {study.kind} study has no [{section}].")
    return kind(study, folder)


def prepare(kind: Kind, paradigm: Paradigm, folder: Path) -> Prepared:
    study = kind.study
    defaults = kind.default_truth(paradigm)
    if "pilot" in study.truth:  # it says what makes the data
        defaults = {k: x for k, x in defaults.items() if k not in paradigm.generators}
    study = study.replace(truth=defaults | study.truth)
    settings: list[type[Settings]] = [
        *paradigm.rules,
        OwnRule,
        *(x.settings_kind for x in paradigm.analyses.values()),
    ]
    lists = {k for one in settings for k, own in one.model_fields.items() if takes_list(own)}
    cells = list(map(kind.filled, cells_of(study, folder, lists)))
    paradigm.check_grid(cells, kind)
    stating = [cell.truth for cell in cells if cell.truth.keys() & paradigm.generators]
    in_grid = {name for truth in stating for name in paradigm.truths_of(truth)}

    def job_for(cell: Cell) -> AnyJob:
        if kind.analysis:
            return _job(cell, paradigm, kind, kind.analysis, kind.scorer, in_grid)
        rule = rule_of(cell.decision, paradigm.rules)
        return _job(cell, paradigm, kind, rule.needs, rule.scorer, in_grid)

    jobs, rules = [], []
    for cell in cells:
        jobs.append(job_for(cell))
        if not kind.analysis:
            rules.append(rule_of(cell.decision, paradigm.rules).completed(jobs[-1]))
            rules[-1].check(jobs[-1])
    return Prepared(paradigm, kind, cells, jobs, rules, job_for)


def _job(
    cell: Cell, paradigm: Paradigm, kind: Kind, name: str, scorer: Scorer | None, in_grid: set[str]
) -> AnyJob:
    """`name` is that of the analysis, and `in_grid` what any generator of the grid uses."""
    analysis = _analysis(cell, paradigm, name)
    defaults = {} if {"pilot", "preset"} & cell.truth.keys() else analysis.default_truth()
    truth = defaults | kind.truth_for(paradigm, analysis) | cell.truth
    if cell.truth.keys() & paradigm.generators:
        truth = _without(truth, in_grid - paradigm.truths_of(cell.truth))
    simulator = paradigm.simulator(paradigm.design(**cell.design), paradigm.truth(**truth))
    job = Job(simulator, analysis.planned_for(simulator), kind.study.seed, scorer)
    job.analysis.applied(job.example())
    return kind.completed(job)


def _analysis(cell: Cell, paradigm: Paradigm, name: str) -> Analysis[Any, Any]:
    """One [analysis] can serve a grid of rules, each of which takes its own part."""
    wanted = paradigm.analyses[name]
    if not cell.decision:
        return wanted(wanted.settings_kind(**cell.analysis))
    section = dict(cell.analysis)
    for key in section.keys() - wanted.settings_kind.model_fields.keys():
        if owners := [x for x in paradigm.analyses.values() if key in x.settings_kind.model_fields]:
            _check_unused(cell.analysis, owners)
            del section[key]
    return wanted(wanted.settings_kind(**section))


def _check_unused(section: dict[str, Any], owners: list[type[Analysis[Any, Any]]]) -> None:
    """A setting that this cell does not use must still be valid for an analysis that would."""
    errors = []
    for owner in owners:
        known = owner.settings_kind.model_fields
        try:
            owner(owner.settings_kind(**{k: x for k, x in section.items() if k in known}))
        except InputError as error:
            errors.append(error)
    if len(errors) == len(owners):
        raise errors[0]


def _without(truth: dict[str, Any], names: set[str]) -> dict[str, Any]:
    """A value applies to those of the grid's generators that have it, in any table."""
    return {
        name: _without(value, names) if isinstance(value, dict) else value
        for name, value in truth.items()
        if isinstance(value, dict) or name not in names
    }
