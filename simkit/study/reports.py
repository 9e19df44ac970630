"""The report of a study."""

import json
from typing import Any

import xarray as xr

from simkit.report.page import Page
from simkit.report.text import count, flattened
from simkit.study.findings import Findings, why_failed
from simkit.study.kinds import Prepared

MAX_PARAGRAPHS = 8


def report(
    prepared: Prepared, result: xr.DataTree, found: Findings, line: str, is_single: bool
) -> Page:
    """`is_single` is for one replication, or for real data."""
    study, settings = prepared.study, json.loads(result.attrs["settings"])
    paradigm = "Hebb repetition learning" if study.paradigm == "hebb" else "Category learning"
    page = Page("run", f"{paradigm}: {study.kind.replace('-', ' ')} study", result.attrs["answer"])
    found.describe(page)

    page.heading("Diagnostics")
    replications = found.tables["replications"]
    failed = replications[~replications.converged.astype(bool)]
    if is_single:
        page.text(why_failed(failed) if len(failed) else "The analysis ran to its end.")
    elif len(failed):
        page.warning(
            f"{count(len(failed), 'replication')} of {len(replications):,} gave no result, and "
            f"none was redrawn. Look at one with --replay. The usual reason: {why_failed(failed)}"
        )
        columns = [*prepared.cells[0].axes, "replication", "min_ess", "max_rhat", "error"]
        page.table(failed.filter(columns))
    else:
        page.text(f"Every row of replications.csv has a result ({len(replications):,}).")

    # Cells may differ in their analysis, so each distinct paragraph is given.
    analyses = list(dict.fromkeys(text for job in prepared.jobs for text in job.methods()))
    if len(analyses) > MAX_PARAGRAPHS:
        analyses[MAX_PARAGRAPHS:] = ["Further cells differ as the table of settings shows."]
    paragraphs = [*analyses, *prepared.jobs[0].reached(replications), *found.methods]
    if not is_single:
        paragraphs.insert(0, _simulated(prepared, settings, len(replications)))
    if prepared.rules and not is_single:
        paragraphs.append(found.answer)
    page.methods(paragraphs, flattened(settings), line)
    return page


def _simulated(prepared: Prepared, settings: dict[str, Any], total: int) -> str:
    def listed(section: dict[str, object]) -> str:
        return "; ".join(f"{name} = {value}" for name, value in flattened(section).items())

    cells = f", over {len(prepared.cells):,} cells" if len(prepared.cells) > 1 else ""
    return (
        f"Experiments were simulated from seed {prepared.study.seed}: {total:,} in all{cells}. "
        f"The design: {listed(settings['design'])}. The truth: {listed(settings['truth'])}."
    )
