"""What all figures share: their style, and the way that a plot is called."""

import io
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import update_wrapper
from typing import Any

import matplotlib
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.transforms import ScaledTranslation

from simkit.report.drawing import COLUMN, Panel

# Okabe & Ito's palette, which stays distinct under the common kinds of colour blindness.
BLUE, ORANGE, GREEN, PINK, SKY, RED = COLOURS = (
    "#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00",
)  # fmt: skip
GREY = "#666666"
SHADES = "cividis"  # from dark to light, so that it reads the same in grey
MARKERS = "osD^vPX"
DASHES = ("-", "--", ":", "-.")
MM_PER_INCH = 25.4
MAX_NUMBERED_CELLS = 400  # of a heatmap
SMALL = 7  # points: the least that journals accept

STYLE: dict[Any, Any] = {
    "text.parse_math": False,  # a dollar sign in a participant's name is a dollar sign
    "font.size": 8,
    "axes.titlesize": 8,
    "axes.titlelocation": "left",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "lines.linewidth": 1,
    "lines.markersize": 3.5,
    "legend.frameon": False,
    "legend.fontsize": SMALL,
    "legend.title_fontsize": SMALL,
    # Text stays text, which a drawing program can edit.
    "pdf.fonttype": 42,
    "svg.fonttype": "none",
    "svg.hashsalt": "simkit",  # or each run would write other ids
}


@contextmanager
def styled() -> Iterator[None]:
    with matplotlib.rc_context(STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph|constrained_layout")  # names in any script
        yield


class PaperFigure(Figure):
    """A matplotlib figure that keeps its style whenever it is saved."""

    caption: str
    data: pd.DataFrame  # the numbers that it shows

    @classmethod
    def of_size(cls, width: float, height: float) -> PaperFigure:
        """In millimetres."""
        return cls(figsize=(width / MM_PER_INCH, height / MM_PER_INCH), layout="constrained")

    def savefig(self, *args: Any, **kwargs: Any) -> None:
        with styled():
            super().savefig(*args, **kwargs)

    def as_bytes(self, kind: str, dpi: int = 200) -> bytes:
        undated = {"pdf": {"CreationDate": None}, "svg": {"Date": None}}
        buffer = io.BytesIO()
        self.savefig(buffer, format=kind, dpi=dpi, metadata=undated.get(kind))
        return buffer.getvalue()

    def _repr_png_(self) -> bytes:
        return self.as_bytes("png")


class Plot:
    """Made from `draw(result, ax, ...)`, which returns the numbers that it drew."""

    def __init__(self, draw: Callable[..., pd.DataFrame]) -> None:
        self._draw = draw
        update_wrapper(self, draw)

    def __call__(self, result: Any, ax: Axes | None = None, *args: Any, **kwargs: Any) -> Axes:
        """Draw on this Axes, or on a new one, and return it."""
        with styled():
            ax = ax or PaperFigure.of_size(2 * COLUMN, 100).add_subplot()
            self._draw(result, ax, *args, **kwargs)
        return ax

    def panel(self, result: Any, **kwargs: Any) -> Panel:
        return lambda ax: self._draw(result, ax, **kwargs)


def series_style(index: int) -> dict[str, Any]:
    """Lines differ in marker and dashes too, so that they can be told apart in grey."""
    return {
        "color": COLOURS[index % len(COLOURS)],
        "marker": MARKERS[index % len(MARKERS)],
        "linestyle": DASHES[index % len(DASHES)],
    }


def legend_below(ax: Axes, columns: int = 1, **more: Any) -> None:
    """Under the axis label, where it can hide no data."""
    under_label = ScaledTranslation(0, -0.36, ax.figure.dpi_scale_trans)
    place = {"bbox_to_anchor": (0.5, 0), "bbox_transform": ax.transAxes + under_label}
    ax.legend(loc="upper center", ncols=columns, handlelength=2.6, columnspacing=1, **place, **more)


def heatmap(ax: Axes, table: pd.DataFrame, label: str) -> pd.DataFrame:
    """A table of numbers from 0 to 1, each in a cell shaded by its value."""
    image = ax.imshow(table.to_numpy(float), cmap=SHADES, vmin=0, vmax=1, aspect="auto")
    slant: dict[str, Any] = {"rotation": 30, "ha": "right"} if table.shape[1] > 5 else {}
    ax.set_xticks(range(table.shape[1]), map(str, table.columns), **slant)
    ax.set_yticks(range(table.shape[0]), map(str, table.index))
    ax.figure.colorbar(image, ax=ax, label=label)
    if table.size <= MAX_NUMBERED_CELLS:
        for (row, column), value in np.ndenumerate(table.to_numpy(float)):
            if not np.isnan(value):
                shade = "white" if value < 0.5 else "black"
                text = "<0.01" if 0 < value < 0.005 else f"{value:z.2f}"
                ax.text(column, row, text, ha="center", va="center", color=shade, size=SMALL)
    return table.reset_index()


def intervals(ax: Axes, labels: Any, centre: Any, lower: Any, upper: Any) -> pd.DataFrame:
    """One interval on each row, the first at the top."""
    rows = range(len(labels))
    ax.hlines(rows, lower, upper, color=BLUE, linewidth=1.5)
    ax.plot(centre, rows, "o", color=BLUE, markersize=4.5)
    ax.set_yticks(rows, map(str, labels))
    ax.set_ylim(len(labels) - 0.5, -0.5)
    ax.locator_params("x", nbins=4)  # long labels leave little room
    columns = {"label": labels, "value": centre, "lower": lower, "upper": upper}
    return pd.DataFrame({name: list(values) for name, values in columns.items()})
