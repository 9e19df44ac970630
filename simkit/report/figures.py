"""What all figures share."""

from collections.abc import Callable
from functools import wraps
from typing import Any, Concatenate

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

# Okabe & Ito's palette, which stays distinct under the common kinds of colour blindness.
BLUE, ORANGE, GREEN, PINK, SKY, RED, YELLOW = COLOURS = (
    "#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#F0E442",
)  # fmt: skip
GREY = "#666666"
MARKERS = "osD^vPX"

STYLE: dict[Any, Any] = {
    "text.parse_math": False,  # a dollar sign in a participant's name is a dollar sign
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "pdf.fonttype": 42,
}


def plot[T, **P](draw: Callable[Concatenate[T, Axes, P], None]) -> Callable[..., Axes]:
    """Make `draw(result, ax, ...)` callable with an Axes or without one, and return the Axes."""

    @wraps(draw)
    def styled(result: T, ax: Axes | None = None, *args: Any, **kwargs: Any) -> Axes:
        with matplotlib.rc_context(STYLE):
            ax = ax or Figure(figsize=(7, 4), layout="constrained").subplots()
            draw(result, ax, *args, **kwargs)
        return ax

    return styled


def series_style(index: int) -> dict[str, Any]:
    """Lines differ in marker as well as in colour."""
    return {"color": COLOURS[index % 6], "marker": MARKERS[index % len(MARKERS)]}


def heatmap(ax: Axes, table: Any, label: str, low: float = 0, high: float = 1) -> None:
    """A table of numbers, each in a cell shaded by its value."""
    image = ax.imshow(table.to_numpy(float), cmap="cividis", vmin=low, vmax=high, aspect="auto")
    ax.set_xticks(range(table.shape[1]), map(str, table.columns), rotation=30, ha="right")
    ax.set_yticks(range(table.shape[0]), map(str, table.index))
    ax.figure.colorbar(image, ax=ax, label=label)
    for row, values in enumerate(table.to_numpy(float) if table.size <= 400 else []):
        for column, value in enumerate(values):
            if value == value:
                shade = "white" if value < (low + high) / 2 else "black"
                ax.text(column, row, f"{value:.2f}", ha="center", va="center", color=shade, size=7)


def intervals(ax: Axes, labels: Any, centre: Any, lower: Any, upper: Any) -> None:
    """One interval on each row, the first at the top."""
    rows = range(len(labels))
    ax.hlines(rows, lower, upper, color=BLUE, linewidth=2)
    ax.plot(centre, rows, "o", color=BLUE)
    ax.set_yticks(rows, map(str, labels))
    ax.set_ylim(len(labels) - 0.5, -0.5)
