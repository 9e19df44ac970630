"""Figures of a category analysis. Each takes the result and, optionally, an Axes."""

from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.patches import Patch

from simkit.category.fitting.plots import aligned as aligned
from simkit.category.fitting.plots import average as average
from simkit.category.fitting.plots import curves as curves
from simkit.category.fitting.plots import learning_trials as learning_trials
from simkit.category.fitting.plots import scores as scores
from simkit.category.states import state_names
from simkit.hierarchy.plots import comparison as comparison
from simkit.hierarchy.plots import differences as differences
from simkit.hierarchy.plots import sensitivity as sensitivity
from simkit.report.figures import BLUE, COLOURS, GREY, RED, YELLOW, heatmap, plot, series_style
from simkit.results.display import settings_of, table

MAX_LINES = 16
MAX_FEATURES = 20


@plot
def bic(result: xr.DataTree, ax: Axes, coefficient: str = "sensitivity") -> None:
    rows = table(result, "bic").query("coefficient == @coefficient")
    for index, (column, label) in enumerate(
        {"bic": "standard", "bic_paper": "as in the paper"}.items()
    ):
        ax.plot(
            rows.components,
            rows[column],
            label=label,
            markersize=4,
            fillstyle="none",
            **series_style(index),
        )
    ax.set(xlabel="Components", ylabel=f"BIC for {coefficient}", xticks=list(rows.components))
    ax.legend()


@plot
def sequences(result: xr.DataTree, ax: Axes, coefficient: str = "sensitivity") -> None:
    """Each person's states, by group and then by their share of high blocks."""
    settings = settings_of(result)
    groups = settings["groups"]
    names = state_names(settings["states"])
    people = table(result, "participants").sort_values([*groups, f"high_share_{coefficient}"])
    blocks = table(result, "blocks")
    blocks["code"] = blocks[f"{coefficient}_state"].map({name: i for i, name in enumerate(names)})
    codes = blocks.pivot(index="participant", columns="block", values="code")
    codes = codes.reindex(people.participant, columns=range(1, int(blocks.block.max()) + 1))
    colours = LinearSegmentedColormap.from_list("states", [RED, YELLOW, BLUE], len(names))
    extent = (0.5, codes.shape[1] * settings["block_size"] + 0.5, len(codes), 0)
    ax.imshow(
        codes.to_numpy(float),
        colours,
        vmin=-0.5,
        vmax=len(names) - 0.5,
        aspect="auto",
        interpolation="nearest",
        extent=extent,
    )
    sizes = people.groupby(groups).size() if groups else pd.Series({"everyone": len(people)})
    ends = sizes.cumsum().to_numpy()
    ax.hlines(ends[:-1], *extent[:2], color="white", linewidth=2)
    ax.set_yticks(ends - sizes.to_numpy() / 2, [_label(cell) for cell in sizes.index])
    ax.set(xlabel="Trial", ylabel="People" + (f", by {' and '.join(groups)}" if groups else ""))
    handles = [Patch(color=colours(i), label=name) for i, name in enumerate(names)]
    ax.legend(
        handles=handles,
        title=coefficient.capitalize(),
        loc="lower center",
        bbox_to_anchor=(0.5, 1),
        ncols=5,
    )


@plot
def contrasts(result: xr.DataTree, ax: Axes, coefficient: str = "sensitivity") -> None:
    """Uncorrected p-values of the Mann-Whitney tests."""
    rows = table(result, "contrasts").query("coefficient == @coefficient")
    rows = rows.assign(pair=rows.factor + " " + rows["first"] + " against " + rows["second"])
    p = rows.pivot_table(index="pair", columns="period", values="p", sort=False)
    heatmap(ax, p.head(40), f"p for {coefficient}")
    ax.set(xlabel="Part of the session")


@plot
def cumulative(result: xr.DataTree, ax: Axes, coefficient: str = "sensitivity") -> None:
    groups = settings_of(result)["groups"]
    rows = table(result, "cumulative")
    lines = list(rows.groupby(groups)) if groups else [(("everyone",), rows)]
    for index, (cell, line) in enumerate(lines[:MAX_LINES]):
        pair = divmod(index, 2) if len(groups) > 1 else (index, index // 6)
        style: dict[str, Any] = {
            "color": COLOURS[pair[0] % 6],
            "linestyle": ("--", "-")[pair[1] % 2],
        }
        ax.plot(line.trial, line[coefficient], label=_label(cell), linewidth=1.2, **style)
    ax.set(xlabel="Trial", ylabel=f"Cumulative {coefficient}", ylim=(0, 1.02))
    ax.legend(ncols=2, fontsize=7, loc="lower right", title=", ".join(groups))


@plot
def early(result: xr.DataTree, ax: Axes) -> None:
    """Balanced accuracy at each cut, with 95% intervals."""
    rows = table(result, "early")
    for index, (name, own) in enumerate(rows.groupby("classifier", sort=False)):
        margins = np.abs([own.balanced_accuracy - own.lower, own.upper - own.balanced_accuracy])
        ax.errorbar(
            own.trials + index * rows.trials.max() / 90,
            own.balanced_accuracy,
            margins,
            label=name,
            linewidth=1,
            **series_style(index),
        )
    ax.axhline(settings_of(result)["criterion"], color=GREY, linestyle="--", linewidth=1)
    ax.set(
        xlabel="Trials seen", ylabel="Balanced accuracy", ylim=(min(0.45, rows.lower.min()), 1.01)
    )
    ax.legend(loc="lower right")


@plot
def importance(result: xr.DataTree, ax: Axes, trials: int | None = None) -> None:
    """CatBoost's ranking of the features at one cut: by default the last."""
    rows = table(result, "importance")
    trials = trials or rows.trials.max()
    rows = rows[rows.trials == trials].head(MAX_FEATURES)[::-1]
    ax.barh(rows.feature, rows.importance, color=BLUE)
    ax.set(xlabel=f"Importance after {trials:.0f} trials (%)")


def _label(cell: object) -> str:
    return ", ".join(map(str, cell)) if isinstance(cell, tuple) else str(cell)
