"""The power of an experiment that looks at its data again and again, and stops once they decide."""

import dataclasses
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import xarray as xr

from simkit.base.errors import InputError
from simkit.base.settings import plain
from simkit.report.text import listed
from simkit.study import metrics
from simkit.study.findings import FALSE_POSITIVES, Findings, over_cells, where
from simkit.study.grid import Cell
from simkit.study.job import AnyJob
from simkit.study.kinds.power import Power, Run, findings, try_rules
from simkit.study.looks import (
    Looks,
    at_stop,
    by_look,
    equal_fixed_design,
    safe_setting,
    stops,
)
from simkit.study.preregistration import people_in_words
from simkit.study.rules.base import Rule
from simkit.study.runner import Rounds, Runner, together
from simkit.study.screening import can_hurry, screened, stopped_early
from simkit.study.study_file import Study

if TYPE_CHECKING:
    from simkit.report.page import Page
    from simkit.study.prepared import Prepared

IN_DOUBT = 0.15  # of the fits, as a dry run expects


class Sequential(Power):
    sections = ("decision", "sequential")
    tables = ("looks",)

    def __init__(self, study: Study, folder: Path) -> None:
        super().__init__(study, folder)
        self.looks = Looks(**study.sequential)
        if {"participants", "participants_per_group"} & study.design.keys():
            raise InputError(
                "[sequential] gives the numbers of participants, so [design] takes none."
            )

    def completed(self, job: AnyJob) -> AnyJob:
        job = job.sized(self.looks.last)
        job.simulator.sized(self.looks.first).design.sizes(job.simulator.groups)  # no empty group
        return job

    def settings(self, common: dict[str, Any]) -> dict[str, Any]:
        return common | {"sequential": plain(self.looks)}

    def wanted(self, prepared: Prepared) -> list[tuple[AnyJob, list[int]]]:
        """A stand-in of about the same cost."""
        rule, some = prepared.rules[0], self.numbers[: int(IN_DOUBT * len(self.numbers)) + 1]
        each = [self._at_looks(job) for job, _ in super().wanted(prepared)]
        looks = [own[len(own) // 2] for own in each] + [job for own in each for job in own]
        if not can_hurry(rule, looks[0]):
            return [(job, self.numbers) for job in looks]
        return [(job, some) for job in looks] + [(job.hurried[0], self.numbers) for job in looks]

    def job_of(self, prepared: Prepared, index: int, number: int, runner: Runner) -> AnyJob:
        """With everyone up to the last look."""
        return self._at_looks(prepared.jobs[index])[-1]

    def run(self, prepared: Prepared, runner: Runner) -> tuple[Findings, list[xr.Dataset]]:
        cells, jobs, rules, sizes = prepared.cells, prepared.jobs, prepared.rules, self.looks.sizes
        twins = list(map(self.twin_of, rules, jobs, strict=True))
        pairs = [(rule, job) for rule, job in zip(2 * rules, jobs + twins, strict=True) if job]
        rounds = together([self._looking(*pair, hurry=not runner.verify) for pair in pairs])
        every = runner.follow(rounds, on_first=partial(try_rules, prepared))
        runs = []
        distributions = []
        of_twins = iter(every[len(jobs) :])
        for job, rule, each, twin in zip(jobs, rules, every, twins, strict=False):
            final = at_stop(sizes, each)
            null = next(of_twins) if twin else None
            if "estimate" in final and "true_effect" not in final:
                # From the last look, which stopping cannot have biased.
                last = each[-1].reindex(columns=["estimate"]).estimate.to_numpy()
                final["true_effect"] = rule.true_effect(job, final.replication.to_numpy(), last)
            figures = _figures(final) | equal_fixed_design(sizes, each, final)
            ended = at_stop(sizes, null) if null else None
            if null and ended is not None:
                figures |= _mean_size("mean_participants_under_null", ended) | safe_setting(
                    rule, null
                )
            runs.append(Run(job, rule, final, ended, figures))
            distributions.append(by_look(sizes, each, final))
        remarks = stopped_early([table for each in every for table in each])
        summary = findings(cells, runs, []).tables["summary"]
        if summary.power.notna().any():
            best = int(summary.power.idxmax())
            remarks[:0] = _in_words(cells[best], runs[best], summary.loc[best], self.looks)
        found = _with_looks(
            findings(cells, runs, remarks), over_cells(cells, distributions), self.looks
        )
        if len(cells) == 1 and summary.power.notna().any():
            found = self.with_prose(found, prepared, self._stopping(runs[0]))
        return found, []

    def _at_looks(self, job: AnyJob) -> list[AnyJob]:
        return [dataclasses.replace(job, look=size) for size in self.looks.sizes]

    def _looking(self, rule: Rule, job: AnyJob, *, hurry: bool) -> Rounds[list[pd.DataFrame]]:
        """Looks after the stop are made too, for the fixed designs and for other thresholds."""
        each, running = [], np.array(self.numbers)
        for look in self._at_looks(job):
            table, _ = yield from screened(rule, look, self.numbers, hurry=hurry, matter=running)
            running = np.setdiff1d(running, table.replication[stops(table)])
            each.append(table)
        return each

    def _stopping(self, run: Run) -> str:
        first, *_, last = map(people_in_words, self._at_looks(run.job))
        unit = " per group" if len(run.job.simulator.groups) > 1 else ""
        unit += " of weight 1" if run.job.simulator.design.allocation else ""
        either = ", or the evidence against it is strong enough" if run.rule.can_deny else ""
        return (
            f"We will first test the hypothesis with {first}, and again after every "
            f"{self.looks.step} more{unit}. We will stop as soon as it is supported{either}, and "
            f"at the latest with {last}."
        )


def _mean_size(name: str, final: pd.DataFrame) -> dict[str, float]:
    return metrics.mean(name, final.participants[final.decision.notna()])


def _figures(final: pd.DataFrame) -> dict[str, Any]:
    figures: dict[str, Any] = _mean_size("mean_participants", final)
    figures["median_participants"] = final.participants[final.decision.notna()].median()
    if "estimate" in final:
        figures |= metrics.mean("bias", final.estimate - final.true_effect)
    return figures | {"failed_looks": int(final.failed_looks.sum())}


def _in_words(cell: Cell, run: Run, row: Any, looks: Looks) -> list[str]:
    unit = " per group" if len(run.job.simulator.groups) > 1 else " people"
    text = f"The experiment{where(cell)} ends with {row.mean_participants:.0f}{unit} on average"
    if np.isfinite(row.fixed_participants):
        about = "roughly" if row.fixed_participants > looks.last else "about"
        text += f"; a fixed design of the same power needs {about} {row.fixed_participants:.0f}"
    against = [f"{row.against:.0%} stop with evidence against"] if run.rule.can_deny else []
    shares = listed([*against, f"{row.undecided:.0%} reach the last look undecided"])
    sentences = [f"{text}.", f"Of all runs, {shares}."]
    if "false_positive_rate" in row and np.isfinite(run.rule.zero()):
        text = f"With nothing to find, {row.false_positive_rate:.1%} of runs end in a yes"
        if (name := f"{run.rule.bar_setting}_for_5_percent") in row:
            text += (
                f"; {run.rule.bar_setting} = {row[name]:.3g} ({row[f'{name}_lower']:.3g} to "
                f"{row[f'{name}_upper']:.3g}) would make that 5%"
            )
        sentences.append(f"{text}.")
        if row.false_positive_rate > FALSE_POSITIVES + row.false_positive_rate_mcse:
            sentences.append("So some of that power is bought with false positives.")
    if np.isfinite(row.get("bias", np.nan)):
        sentences.append(
            f"On stopping, the estimate is off by {row.bias:+.2g} (error {row.bias_mcse:.1g}) on "
            f"average, for a true {row.true_effect:.2g}."
        )
    if row.failed_looks:
        sentences.append(
            f"{row.failed_looks:,.0f} earlier looks gave no result, and were passed over."
        )
    return sentences


def _with_looks(found: Findings, table: pd.DataFrame, looks: Looks) -> Findings:
    def describe(page: Page) -> None:
        page.heading("Where the experiment ends")
        page.table(table, "Fixed power is that of a design with this one look alone.")
        found.describe(page)

    methods = (
        f"The rule was applied at {listed(map(str, looks.sizes))} people in a group, each sample "
        "holding the one before. A run ended at its first yes, or at evidence against."
    )
    return found._replace(
        tables=found.tables | {"looks": table},
        describe=describe,
        methods=[methods, *found.methods],
        for_paper=found.for_paper and f"{methods} {found.for_paper}",
    )
