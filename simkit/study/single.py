"""Put one experiment through a study: a replication again, or real data."""

from typing import Any

import xarray as xr

from simkit.errors import InputError
from simkit.fingerprints import fingerprint
from simkit.study.findings import Findings, cell_name, status
from simkit.study.kinds import Prepared


def replay(prepared: Prepared, cell: int | None, number: int) -> tuple[Findings, list[xr.Dataset]]:
    if number < 1:
        raise InputError("Replications count from 1.")
    index = chosen_cell(prepared, cell)
    job = prepared.jobs[index]
    trials = job.simulate([number])
    record = job.analyse(trials)
    tables = {
        "replications": status(record),
        "trials": job.to_table(trials.isel(replication=0, drop=True)),
    }
    where = cell_name(prepared.cells[index].axes)
    answer = (
        f"Replication {number}{f' of {where}' * bool(where)} was simulated and analysed again; "
        "its trials are in trials.csv."
    )
    note = (
        "data_checksum equals that in the study's replications.csv. results.nc holds this "
        "record, then the trials with their truth."
    )
    return Findings(answer, tables, lambda page: page.table(tables["replications"], note), []), [
        record,
        trials,
    ]


def decide(
    prepared: Prepared, cell: int | None, data: Any, reading: dict[str, Any]
) -> tuple[Findings, list[xr.Dataset]]:
    """Put real trials through the very analysis and rule that the replications went through."""
    if not prepared.rules:
        raise InputError("--data needs a power or plan study, with a [decision].")
    # Cells that differ only in design or truth all treat real data alike.
    alike = len({fingerprint(one.analysis, one.decision) for one in prepared.cells}) == 1
    index = chosen_cell(prepared, 1 if alike and cell is None else cell)
    job, rule = prepared.jobs[index], prepared.rules[index]
    trials = job.read(data, reading)
    if "replication" in trials.dims:
        raise InputError("--data takes one experiment, not a batch.")
    job = job.for_data(trials)
    record = job.analyse(trials.expand_dims(replication=[1]))
    if error := record.error.item():
        raise InputError(error)
    outcome = rule.decide(job, record)
    tables = {
        "decision": outcome.assign(converged=record.converged.values),
        "replications": status(record),
    }
    answer = (
        f"{'Yes' if outcome.decision.item() else 'No'}: in these data, the rule is "
        f"{'' if outcome.decision.item() else 'not '}met. The rule: {rule.describe()}."
    )
    if not record.converged.item():
        answer = f"Not converged, so do not rely on this. {answer}"

    def describe(page: Any) -> None:
        page.heading("What was read")
        page.text(*job.describe_data(trials.assign_attrs(excluded=int(record.excluded.item()))))
        page.heading("The decision")
        page.table(tables["decision"], "From the study's own analysis and decision, unchanged.")

    return Findings(
        answer,
        tables,
        describe,
        [f"That analysis was then applied to the real data, with the rule: {rule.describe()}."],
    ), [record]


def chosen_cell(prepared: Prepared, cell: int | None) -> int:
    names = [f"{number}: {cell_name(one.axes)}" for number, one in enumerate(prepared.cells, 1)]
    if (cell is None and len(names) > 1) or not 1 <= (1 if cell is None else cell) <= len(names):
        raise InputError("Choose a cell of the grid with --cell:\n  " + "\n  ".join(names[:50]))
    return (cell or 1) - 1
