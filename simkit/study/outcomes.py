"""Apply a decision rule to records."""

import numpy as np
import pandas as pd
import xarray as xr

from simkit.experiment.exclusions import observable
from simkit.study.findings import STATUS, status
from simkit.study.job import AnyJob
from simkit.study.rules.base import Rule


def outcomes(rule: Rule, job: AnyJob, records: xr.Dataset) -> pd.DataFrame:
    """One row for each replication. One that failed or did not converge is undecided: NaN."""
    table = status(records)
    good = records.converged.values
    if not good.any():
        return table.assign(decision=np.nan)
    records = records.isel(replication=good)
    unseen = job.analysis.side_figures.keys() - STATUS
    found = rule.decide(job, observable(records).drop_vars(unseen, errors="ignore"))
    found = found.astype({name: float for name in ("decision", "against") if name in found})
    if (truth := rule.judge(job, records)) is not None:
        found["false_yes"] = found.decision * truth.pop("would_be_false")
        found = found.join(truth)
        found["decision"] = found.decision.where(found.false_yes.notna())
    table = table.join(found.set_axis(table.index[good]))
    undecided = table.converged & table.decision.isna()
    return table.assign(
        converged=table.converged & ~undecided,
        error=table.error.mask(undecided, rule.why_undecided),
    )


def successes(table: pd.DataFrame) -> pd.Series:
    """What power counts: 1 for a yes that is not known to be false; NaN for undecided."""
    return table.decision - table.get("false_yes", 0)
