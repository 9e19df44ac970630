"""Apply the analysis and the rule of a study to real trials."""

import dataclasses
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from simkit.base.errors import InputError, TooLittleData
from simkit.base.fingerprints import fingerprint
from simkit.experiment.episodes import episodes_of, layout_of, predictors_of, unit_of
from simkit.experiment.layout import BETWEEN
from simkit.report.page import Page
from simkit.study.findings import STATUS, Findings, status
from simkit.study.job import AnyJob
from simkit.study.kinds.sequential import Sequential
from simkit.study.looks import Looks, stops
from simkit.study.outcomes import outcomes
from simkit.study.prepared import Prepared
from simkit.study.preregistration import people_in_words
from simkit.study.rules.base import Rule
from simkit.tables.table import Source, levels


def decide(
    prepared: Prepared, cell: int | None, data: Source, reading: dict[str, Any]
) -> tuple[Prepared, Findings, list[xr.Dataset]]:
    """Put real trials through the very analysis and rule that the replications went through."""
    if not prepared.rules:
        raise InputError("--data needs a power or plan study, with a [decision].")
    # Cells that differ only in design or truth may all treat real data alike.
    treatments = map(
        fingerprint, (job.analysis.settings for job in prepared.jobs), prepared.rules, strict=False
    )
    index = prepared.chosen_cell(1 if cell is None and len(set(treatments)) == 1 else cell)
    job, rule = prepared.jobs[index], prepared.rules[index]
    paradigm = prepared.paradigm
    trials = paradigm.read(data, paradigm.reading(**reading), job.analysis.settings, None)[""]
    if "replication" in trials.dims:
        raise InputError("--data takes one experiment, not a batch.")
    cautions = [*job.analysis.notices(), *job.analysis.check_real(trials, job.simulator)]
    job = dataclasses.replace(job, real=trials)
    rule.check_data(job, trials)
    if isinstance(prepared.kind, Sequential):
        decision, record, sentences = _looked_at(job, rule, prepared.kind.looks)
    else:
        outcome, record = _applied(job, rule, trials)
        decision = _as_decision(outcome)
        sentences = [_verdict(outcome.iloc[0])]
    converged = bool(record.converged.item())
    tables = {"decision": decision, "replications": status(record)}
    sentences.append(f"The rule: {rule.describe()}.")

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


def _applied(job: AnyJob, rule: Rule, trials: xr.Dataset) -> tuple[pd.DataFrame, xr.Dataset]:
    record = job.analyse(trials.expand_dims(replication=[1]))
    outcome = outcomes(rule, job, record)
    if error := outcome.error.item():
        raise TooLittleData(f"The rule cannot be applied to these data. {error}")
    return outcome, record


def _as_decision(outcome: pd.DataFrame) -> pd.DataFrame:
    converged = bool(outcome.converged.item())
    decision = outcome.drop(columns=["replication", *STATUS]).assign(converged=converged)
    kinds = {name: bool for name in ("decision", "against") if name in decision and converged}
    return decision.astype(kinds)


def _looked_at(job: AnyJob, rule: Rule, looks: Looks) -> tuple[pd.DataFrame, xr.Dataset, list[str]]:
    """Each look that the data have reached, up to the first that says to stop."""
    assert job.real is not None
    trials, rows, last = job.real, [], None
    place = _places(trials, job.simulator.groups)
    for number, size in enumerate(looks.sizes, 1):
        look = dataclasses.replace(job, look=size)
        wanted = place.group.map(look.seen.sizes)
        is_in = (place.number <= wanted).to_numpy()
        if place[is_in].participant.nunique() < look.seen.people:
            break
        try:
            last = _applied(job, rule, trials.isel({unit_of(trials): is_in}))
        except TooLittleData:  # as in the simulation, such a look is passed over
            continue
        stop = bool(stops(last[0]).item()) or size == looks.last
        rows.append(_as_decision(last[0]).assign(look=number, participants=size, stop=stop))
        if stop:
            break
    if not last:
        raise InputError(
            f"These data allow no look yet: the next needs {people_in_words(look)}, with enough "
            "trials for the rule."
        )
    table = pd.concat(rows, ignore_index=True)
    row = table.iloc[-1]
    reached = dataclasses.replace(job, look=int(row.participants))
    at = f"look {row.look} of {len(looks.sizes)}, with {people_in_words(reached)}"
    advice = (
        f"Stop at {at}."
        if row.stop
        else f"Go on after {at}; the next needs {people_in_words(look)}."
    )
    sentences = [advice, _verdict(last[0].iloc[0]), "People were taken in the order of their IDs."]
    first = ["look", "participants", "stop"]
    return table[first].join(table.drop(columns=first)), last[1], sentences


def _places(trials: xr.Dataset, groups: list[str]) -> pd.DataFrame:
    """For each episode: whose it is, their group, and their number within that, from 1."""
    group: Any = groups[0]
    if len(groups) > 1:
        group = (
            np.array(layout_of(trials).labels_by(BETWEEN), object)[episodes_of(trials).cell]
            if predictors_of(trials)
            else ""
        )
    rows = pd.DataFrame({"participant": levels(trials.participant.values)[0], "group": group})
    if missing := set(groups) - set(rows.group):
        raise InputError(
            f"The looks count people by group, and the data have nobody in {min(missing)!r}."
        )
    return rows.assign(number=rows.groupby("group").participant.rank(method="dense"))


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
