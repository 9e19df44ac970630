"""The report of a study."""

import json

import xarray as xr

from simkit.report.page import Page
from simkit.report.text import count, flattened
from simkit.study.findings import Findings
from simkit.study.kinds import Prepared


def report(prepared: Prepared, result: xr.DataTree, found: Findings, line: str) -> Page:
    study, settings = prepared.study, json.loads(result.attrs["settings"])
    paradigm = "Hebb repetition learning" if study.paradigm == "hebb" else "Category learning"
    page = Page("run", f"{paradigm}: {study.kind.replace('-', ' ')} study", result.attrs["answer"])
    found.describe(page)

    page.heading("Diagnostics")
    replications = found.tables["replications"]
    failed = replications[~replications.converged.astype(bool)]
    if len(failed):
        page.warning(
            f"{count(len(failed), 'replication')} of {len(replications):,} failed or did not "
            "converge, and none was redrawn. Look at one with --replay."
            + " Raising max_draws in [analysis] gives slow fits more time."
            * bool(failed.max_rhat.notna().any())
        )
        page.table(
            failed.filter([*prepared.cells[0].axes, "replication", "min_ess", "max_rhat", "error"])
        )
    else:
        page.text(f"All analyses ran and converged ({len(replications):,}).")

    def listed(section: dict[str, object]) -> str:
        return "; ".join(f"{name} = {value}" for name, value in flattened(section).items())

    how_many = f", {study.replications:,} " + (
        f"for each of {len(prepared.cells):,} cells" if len(prepared.cells) > 1 else "in all"
    )
    simulated = (
        f"Experiments were simulated from seed {study.seed}{how_many * (study.kind != 'plan')}. "
        f"The design: {listed(settings['design'])}. The truth: {listed(settings['truth'])}."
    )
    # Cells may differ in their analysis, so each distinct paragraph is given.
    analyses = dict.fromkeys(paragraph for job in prepared.jobs for paragraph in job.methods())
    page.methods([simulated, *list(analyses)[:8], *found.methods], flattened(settings), line)
    return page
