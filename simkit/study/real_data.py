"""Apply the analysis and the rule of a study to real trials."""

import dataclasses
from typing import Any

import pandas as pd
import xarray as xr

from simkit.base.errors import InputError
from simkit.base.fingerprints import fingerprint
from simkit.report.page import Page
from simkit.study.findings import Findings, status
from simkit.study.outcomes import outcomes
from simkit.study.prepared import Prepared
from simkit.tables.table import Source


def decide(
    prepared: Prepared, cell: int | None, data: Source, reading: dict[str, Any]
) -> tuple[Prepared, Findings, list[xr.Dataset]]:
    """Put real trials through the very analysis and rule that the replications went through."""
    if not prepared.rules:
        raise InputError("--data needs a power or plan study, with a [decision].")
    # Cells that differ only in design or truth may all treat real data alike.
    treatments = map(fingerprint, (job.analysis.settings for job in prepared.jobs), prepared.rules)
    index = prepared.chosen_cell(1 if cell is None and len(set(treatments)) == 1 else cell)
    job, rule = prepared.jobs[index], prepared.rules[index]
    paradigm = prepared.paradigm
    trials = paradigm.read(data, paradigm.reading(**reading), job.analysis.settings, None)[""]
    if "replication" in trials.dims:
        raise InputError("--data takes one experiment, not a batch.")
    cautions = [*job.analysis.notices(), *job.analysis.check_real(trials, job.simulator)]
    job = dataclasses.replace(job, real=trials)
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

    def describe(page: Page) -> None:
        page.heading("What was read")
        page.text(
            *paradigm.what_was_read(trials.assign_attrs(excluded=int(record.excluded.item())))
        )
        page.heading("The decision")
        page.table(decision, "From the study's own analysis and decision, unchanged.")

    methods = [f"That analysis was applied to the real data, with the rule: {rule.describe()}."]
    answer = " ".join([*sentences, *cautions])
    found = Findings(answer, tables, describe, methods, converged, trials.attrs.get("notes", ""))
    return prepared.narrowed(index, job), found, [record]


def _verdict(outcome: pd.Series) -> str:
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
