"""Choose a study's decision rule, and apply it to records."""

import re
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from simkit.errors import InputError, unknown
from simkit.exclusions import observable
from simkit.study import category_rules, hebb_rules
from simkit.study.findings import status
from simkit.study.rule import OwnRule, Rule

RULES: dict[str, tuple[type[Rule], ...]] = {
    "hebb": hebb_rules.RULES,
    "category": category_rules.RULES,
}


def build(section: dict[str, Any], paradigm: str) -> Rule:
    kinds: dict[str, Any] = {kind.name: kind for kind in RULES[paradigm]} | {OwnRule.name: OwnRule}
    settings = dict(section)
    name = settings.pop("rule", "custom" if "function" in settings else None)
    if name is None:
        raise InputError(f"This study needs a [decision] with a rule: {', '.join(kinds)}.")
    if not isinstance(name, str) or name not in kinds:
        raise unknown("rule", str(name), kinds)
    if name == "custom":
        analyses = list(dict.fromkeys(kind.analysis for kind in RULES[paradigm]))
        if settings.setdefault("uses", analyses[0]) not in analyses:
            raise unknown("analysis in decision.uses", settings["uses"], analyses)
    return kinds[name](**settings)


def in_words(rules: list[Rule]) -> str:
    """Rules that differ only in a number share a sentence: "by trial 80, 120 or 160"."""
    sentences = list(dict.fromkeys(rule.describe() for rule in rules))
    pieces = [re.split(r"(?<= )(-?\d+(?:\.\d+)?%?)", sentence) for sentence in sentences]
    if len({tuple(own[::2]) for own in pieces}) > 1:
        return "; or ".join(sentences)
    alike = (list(dict.fromkeys(piece)) for piece in zip(*pieces, strict=True))
    return "".join(f"{', '.join(x[:-1])} or {x[-1]}" if len(x) > 1 else x[0] for x in alike)


def outcomes(rule: Rule, job: Any, records: xr.Dataset) -> pd.DataFrame:
    """One row for each replication. One that failed or did not converge is undecided: NaN."""
    table, good = status(records), records.converged.values
    if not good.any():
        return table.assign(decision=np.nan)
    records = records.isel(replication=good)
    found = rule.decide(job, observable(records).drop_vars("learners_lost", errors="ignore"))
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
