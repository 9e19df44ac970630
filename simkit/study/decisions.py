"""Choose a study's decision rule, and apply it to records."""

import re
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from simkit.errors import InputError, unknown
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
    if name not in kinds:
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
    """One row for each replication. One that failed or did not converge has no decision."""
    table, good = status(records), records.converged.values
    if not good.any():
        return table.assign(decision=np.nan)
    found = rule.decide(job, records.isel(replication=good)).set_axis(table.index[good])
    table = table.join(
        found.astype({name: float for name in ("decision", "against") if name in found})
    )
    untestable = table.converged & table.decision.isna()
    return table.assign(
        converged=table.converged & ~untestable,
        error=table.error.mask(untestable, "Too few people to test."),
    )
