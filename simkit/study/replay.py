"""Repeat one replication of a study, and export its trials."""

import xarray as xr

from simkit.base.errors import InputError
from simkit.report.page import Page
from simkit.report.text import count
from simkit.study.findings import Findings, status, where, why_failed
from simkit.study.prepared import Prepared
from simkit.study.runner import Runner
from simkit.study.study_file import MAX_REPLICATIONS


def replay(
    prepared: Prepared, cell: int | None, number: int, runner: Runner
) -> tuple[Prepared, Findings, list[xr.Dataset]]:
    """The replay is checked against the replications that the runner has kept."""
    if not 1 <= number <= MAX_REPLICATIONS:
        raise InputError(f"Replications count from 1, up to {MAX_REPLICATIONS:,}.")
    index = prepared.chosen_cell(cell)
    job = prepared.kind.job_of(prepared, index, number, runner)
    trials = job.simulate([number])
    record = job.analyse(trials)
    tables = {
        "replications": status(record),
        "trials": prepared.paradigm.to_table(trials.isel(replication=0, drop=True)),
    }
    answer = (
        f"Replication {number}{where(prepared.cells[index])} was simulated and analysed, with "
        f"{count(job.seen.people, 'person', 'people')}; its trials are in trials.csv. "
    )
    reliable = bool(record.converged.item())
    keys = [one.key for one in (job, *job.hurried) if number in runner.chunks.done(one.key)]
    if runner.computed or not keys:
        answer += "The folder holds no run of this very study and code to check them against."
    elif runner.chunks.get(keys[0], [number]).data_checksum.item() == record.data_checksum.item():
        answer += "Their checksum equals that of the study's own."
    else:
        answer += "They differ from the study's own, so run the study again with --fresh."
        reliable = False
    if not record.converged.item():
        answer += f" The analysis gave no result. {why_failed(tables['replications'])}"

    def describe(page: Page) -> None:
        caption = "results.nc holds this record, then the trials with their truth."
        page.table(tables["replications"], caption)

    methods = [f"Replication {number} was simulated from seed {prepared.study.seed}."]
    found = Findings(answer, tables, describe, methods, reliable)
    return prepared.narrowed(index, job), found, [record, trials]
