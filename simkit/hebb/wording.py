"""What a fit or a comparison found, and how, in words."""

import json
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from simkit.inference.diagnostics import MAX_RHAT
from simkit.report.display import table
from simkit.report.text import count, percent

SHAM = "This is a sham analysis, with a filler in the repeated list's place: any learning is false."


def fits(tree: xr.DataTree) -> pd.DataFrame:
    """One row for each fit, with `converged`, `min_ess` and `max_rhat`."""
    return table(tree, "comparison" if "comparison" in tree.children else "convergence")


def converged(tree: xr.DataTree) -> bool:
    return bool(fits(tree).converged.all())


def answers(each: dict[Any, xr.DataTree], dim: str | None, by: str | None) -> str:
    if dim == "replication":
        done = sum(map(converged, each.values()))
        lines = [f"{count(len(each), 'replication')} analysed; {done} converged."]
    elif by:
        lines = [f"{by} = {label}: {answer(tree)}" for label, tree in each.items()]
    else:
        lines = list(map(answer, each.values()))
    if _settings(next(iter(each.values())))["sham"]:
        lines.insert(0, SHAM)
    return "\n".join(lines)


def answer(tree: xr.DataTree) -> str:
    is_comparison = "comparison" in tree.children
    if converged(tree):
        return _compared(tree) if is_comparison else _fitted(tree)
    text = f"Not converged, so do not rely on this: {_reached(fits(tree), _settings(tree))}."
    if is_comparison:
        failed = ", ".join(fits(tree).query("not converged").model)
        return f"{text} Without {failed}, no model can be chosen."
    return f"{text} {_fitted(tree)}"


def _settings(tree: xr.DataTree) -> dict[str, Any]:
    return dict(json.loads(tree.attrs["settings"]))


def _reached(rows: pd.DataFrame, settings: dict[str, Any]) -> str:
    return (
        f"the largest R-hat is {rows.max_rhat.max(skipna=False):.3f} (it must be below "
        f"{MAX_RHAT}) and the smallest effective sample size is "
        f"{np.floor(rows.min_ess.min(skipna=False)):,.0f} (it must be at least "
        f"{settings['min_ess']:,})"
    )


def _fitted(tree: xr.DataTree) -> str:
    rows = table(tree, "population").set_index("parameter").to_dict("index")
    rows |= table(tree, "natural").set_index("quantity").to_dict("index")
    groups = tree["posterior"].coords["group"].values if "group" in tree["posterior"].dims else [""]
    sentences = []
    for group in groups:
        own = {str(k).removesuffix(f"[{group}]"): row for k, row in rows.items()}
        parts = []
        if share := own.get(tree["posterior"].attrs.get("share_of_learners", "")):
            parts.append(f"an estimated {percent(share)} of people learn the repeated list")
        if onset := own.get("onset_cycle"):
            parts.append(f"the typical learner begins at cycle {_number(onset)}")
        if mastery := own.get("cycles_to_mastery"):
            parts.append(f"mastery takes {_number(mastery)} cycles from there")
        if gain := own.get("gain_per_cycle"):
            parts.append(f"the repeated list gains {_number(gain, 3)} logits a cycle")
        if not parts and (baseline := own.get("baseline_accuracy")):
            parts.append(f"the typical person's accuracy is {percent(baseline)} at the start")
        text = "; ".join(parts) or "the population's parameters are in the table"
        sentences.append(f"In {group}, {text}." if group else f"{text[0].upper()}{text[1:]}.")
    return " ".join(sentences)


def _number(row: Any, digits: int = 1) -> str:
    return "{:.{d}f} ({:.{d}f} to {:.{d}f})".format(
        row["mean"], row["lower"], row["upper"], d=digits
    )


def _compared(tree: xr.DataTree) -> str:
    models = table(tree, "comparison")
    chosen, best = models[models.chosen].iloc[0], models.iloc[0]
    text = f"The chosen model is {chosen.model}"
    if chosen.model != best.model:
        text += (
            f": {best.model} is ahead by {-chosen.difference:.1f} "
            f"(SE {chosen.difference_se:.1f}) in predictive accuracy, too little to prefer it"
        )
    else:
        second = models.iloc[1]
        text += (
            f", ahead of {second.model} by {-second.difference:.1f} (SE {second.difference_se:.1f})"
        )
    if models.learns.all():
        return text + "."
    return f"{'There is' if chosen.learns else 'There is no clear'} evidence of learning. {text}."


def verdict(tree: xr.DataTree) -> str:
    found = {name: value.item() for name, value in tree["convergence"].data_vars.items()}
    reached = _reached(fits(tree), _settings(tree))
    text = f"After {found['draws']:,} draws in each of four chains, {reached}."
    if found["divergences"]:
        text += (
            f" NUTS had {count(found['divergences'], 'divergence')}; compare it with the blocked "
            "sampler."
        )
    if found["converged"]:
        return f"The fit converged. {text}"
    worst = table(tree, "population").sort_values("ess_bulk").parameter.iloc[0]
    return (
        f"The fit did not converge. {text} The slowest parameter is {worst}. Run it again with "
        f"--max-draws {max(4 * found['draws'], 40_000)}. If that fails too, the data say little "
        "about it: give it a narrower --prior, or fit a simpler --model."
    )


def what_was_read(trials: xr.Dataset) -> list[str]:
    seen = np.isfinite(trials["correct"].values)
    people, cycles, _ = seen.shape
    items = np.unique(trials["items"].values[seen]).astype(int)
    lengths = count(items[0], "item") if len(items) == 1 else f"{items[0]} to {items[-1]} items"
    text = (
        f"{count(people, 'person', 'people')}, {cycles} cycles and {count(seen.sum(), 'trial')} "
        f"({seen[..., -1].sum():,} of the repeated list) of {lengths}. "
    )
    if seen.all():
        text += "Nothing is missing."
    else:
        text += (
            f"Missing: {count((~seen[..., -1]).sum(), 'trial')} of the repeated list, and "
            f"{count((~seen[..., :-1]).sum(), 'filler')} short of {seen.shape[-1] - 1} a cycle. "
            f"{count((~seen[:, -1].any(-1)).sum(), 'person', 'people')} had no trial in the last "
            "cycle."
        )
    if excluded := trials.attrs.get("excluded"):
        text += f" The exclusion rules left out {count(excluded, 'person', 'people')} more."
    if "group" in trials:
        names, sizes = np.unique(trials["group"].values, return_counts=True)
        text += (
            " Groups: " + ", ".join(f"{n} ({k})" for n, k in zip(names, sizes, strict=True)) + "."
        )
    return [text, *trials.attrs.get("notes", "").splitlines()]
