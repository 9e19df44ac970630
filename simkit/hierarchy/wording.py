"""What a fit or a comparison found, in words."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from simkit.inference.diagnostics import MAX_RHAT
from simkit.report.text import count
from simkit.results.display import settings_of, table

SHARE = "share of learners"  # the key of that row, whatever a model calls it


def fits(tree: xr.DataTree) -> pd.DataFrame:
    """One row for each fit, with `converged`, `min_ess` and `max_rhat`."""
    return table(tree, "comparison" if "comparison" in tree.children else "convergence")


def converged(tree: xr.DataTree) -> bool:
    return bool(fits(tree).converged.all())


def fitted(tree: xr.DataTree, findings: Callable[[Mapping[str, Any]], list[str]]) -> str:
    rows = table(tree, "population").set_index("parameter").to_dict("index")
    rows |= table(tree, "natural").set_index("quantity").to_dict("index")
    posterior = tree["posterior"]
    sentences = [] if converged(tree) else [_not_converged(tree)]
    for group in posterior.coords["group"].values if "group" in posterior.dims else [""]:
        own = {str(name).removesuffix(f"[{group}]"): row for name, row in rows.items()}
        if share := posterior.attrs.get("share_of_learners"):
            own[SHARE] = own[share]
        text = "; ".join(findings(own)) or "the population's parameters are in the table"
        sentences.append(f"In {group}, {text}." if group else f"{text[0].upper()}{text[1:]}.")
    return " ".join(sentences)


def compared(tree: xr.DataTree) -> str:
    if converged(tree):
        return _choice(tree)
    failed = ", ".join(fits(tree).query("not converged").model)
    return f"{_not_converged(tree)} Without {failed}, no model can be chosen."


def verdict(tree: xr.DataTree) -> str:
    found = {name: value.item() for name, value in tree["convergence"].data_vars.items()}
    reached = _reached(fits(tree), settings_of(tree))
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


def _choice(tree: xr.DataTree) -> str:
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


def _reached(rows: pd.DataFrame, settings: dict[str, Any]) -> str:
    return (
        f"the largest R-hat is {rows.max_rhat.max(skipna=False):.3f} (it must be below "
        f"{MAX_RHAT}) and the smallest effective sample size is "
        f"{np.floor(rows.min_ess.min(skipna=False)):,.0f} (it must be at least "
        f"{settings['min_ess']:,})"
    )


def _not_converged(tree: xr.DataTree) -> str:
    return f"Not converged, so do not rely on this: {_reached(fits(tree), settings_of(tree))}."
