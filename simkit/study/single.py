"""Put one experiment through a study: a replication again, or real data."""

from typing import Any

import xarray as xr

from simkit.errors import InputError
from simkit.fingerprints import fingerprint
from simkit.report.text import count
from simkit.study import plan
from simkit.study.decisions import outcomes
from simkit.study.findings import Findings, cell_name, status, where, why_failed
from simkit.study.kinds import Prepared
from simkit.study.runner import Runner
from simkit.study.spec import MAX_REPLICATIONS


def replay(
    prepared: Prepared, cell: int | None, number: int, runner: Runner
) -> tuple[Prepared, Findings, list[xr.Dataset]]:
    """The runner's store is the study's, against which the replay is checked."""
    if not 1 <= number <= MAX_REPLICATIONS:
        raise InputError(f"Replications count from 1, up to {MAX_REPLICATIONS:,}.")
    index = chosen_cell(prepared, cell)
    job = prepared.jobs[index]
    if prepared.plan:
        budget = prepared.study.replications
        job = plan.job_of(prepared.plan, job, prepared.rules[index], number, budget, runner)
    trials = job.simulate([number])
    record = job.analyse(trials)
    tables = {
        "replications": status(record),
        "trials": job.to_table(trials.isel(replication=0, drop=True)),
    }
    answer = (
        f"Replication {number}{where(prepared.cells[index])} was simulated and analysed, with "
        f"{count(sum(job.sizes.values()), 'person', 'people')}; its trials are in trials.csv. "
    )
    reliable = bool(record.converged.item())
    if runner.computed or number not in runner.store.done(job.key):
        answer += "The folder holds no run of this very study and code to check them against."
    elif runner.store.get(job.key, [number]).data_checksum.item() == record.data_checksum.item():
        answer += "Their checksum equals that of the study's own."
    else:
        answer += "They differ from the study's own, so run the study again with --fresh."
        reliable = False
    if not record.converged.item():
        answer += f" The analysis gave no result. {why_failed(tables['replications'])}"

    def describe(page: Any) -> None:
        caption = "results.nc holds this record, then the trials with their truth."
        page.table(tables["replications"], caption)

    methods = [f"Replication {number} was simulated from seed {prepared.study.seed}."]
    found = Findings(answer, tables, describe, methods, reliable)
    return prepared.narrowed(index, job), found, [record, trials]


def decide(
    prepared: Prepared, cell: int | None, data: Any, reading: dict[str, Any]
) -> tuple[Prepared, Findings, list[xr.Dataset]]:
    """Put real trials through the very analysis and rule that the replications went through."""
    if not prepared.rules:
        raise InputError("--data needs a power or plan study, with a [decision].")
    # Cells that differ only in design or truth may all treat real data alike.
    treatments = map(fingerprint, (job.analysis for job in prepared.jobs), prepared.rules)
    index = chosen_cell(prepared, 1 if cell is None and len(set(treatments)) == 1 else cell)
    job, rule = prepared.jobs[index], prepared.rules[index]
    trials = job.read(data, reading)
    if "replication" in trials.dims:
        raise InputError("--data takes one experiment, not a batch.")
    job = job.for_data(trials)
    rule.check_data(job, trials)
    record = job.analyse(trials.expand_dims(replication=[1]))
    outcome = outcomes(rule, job, record)
    if error := outcome.error.item():
        raise InputError(f"The rule cannot be applied to these data. {error}")
    converged = bool(record.converged.item())
    decision = outcome.drop(columns=status(record).columns).assign(converged=converged)
    if converged:
        decision = decision.astype({k: bool for k in ("decision", "against") if k in decision})
    tables = {"decision": decision, "replications": status(record)}
    sentences = [_verdict(outcome.iloc[0]), f"The rule: {rule.describe()}."]

    def describe(page: Any) -> None:
        page.heading("What was read")
        page.text(*job.describe_data(trials.assign_attrs(excluded=int(record.excluded.item()))))
        page.heading("The decision")
        page.table(decision, "From the study's own analysis and decision, unchanged.")

    methods = [f"That analysis was applied to the real data, with the rule: {rule.describe()}."]
    answer = " ".join([*sentences, *job.cautions_for(trials)])
    found = Findings(answer, tables, describe, methods, converged, trials.attrs.get("notes", ""))
    return prepared.narrowed(index, job), found, [record]


def _verdict(outcome: Any) -> str:
    if not outcome.converged:
        return (
            f"Undecided: the fit did not converge (R-hat {outcome.max_rhat:.3f}, effective sample "
            f"size {outcome.min_ess:,.0f}). Raise max_draws in [analysis]."
        )
    if outcome.decision:
        return "Yes: in these data, the rule is met."
    if outcome.get("against") == 0:
        return "No: in these data, the rule is not met; nor is the evidence against it that strong."
    return "No: in these data, the rule is not met."


def chosen_cell(prepared: Prepared, cell: int | None) -> int:
    names = [f"{number}: {cell_name(one.axes)}" for number, one in enumerate(prepared.cells, 1)]
    if (cell is None and len(names) > 1) or not 1 <= (1 if cell is None else cell) <= len(names):
        raise InputError("Choose a cell of the grid with --cell:\n  " + "\n  ".join(names[:50]))
    return (cell or 1) - 1
