"""Draw a figure at a journal's width, in the user's own words."""

import math
import re
import string
import textwrap
from collections.abc import Mapping
from dataclasses import dataclass, field

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.text import Text
from matplotlib.ticker import ScalarFormatter

from simkit.report.drawing import PAGE, Drawing
from simkit.report.figures import PaperFigure, styled

MAX_HEIGHT = 760  # millimetres
LETTER_WIDTH = 1.65  # on average
MARGIN = 14  # of a panel, for its scale


@dataclass
class Labels:
    """The user's words in place of ours. Whole words are replaced, wherever they stand."""

    new: Mapping[str, str] = field(default_factory=dict)
    used: set[str] = field(default_factory=set)

    def __call__(self, text: str) -> str:
        if not self.new:
            return text
        longest_first = sorted(self.new, key=len, reverse=True)
        # A long label may have been wrapped at any space.
        each = (r"\s".join(map(re.escape, old.split(" "))) for old in longest_first)
        return re.sub(rf"(?<![\w.])(?:{'|'.join(each)})(?!\w|\.\d)", self._replaced, text)

    def _replaced(self, found: re.Match[str]) -> str:
        self.used.add(old := re.sub(r"\s", " ", found[0]))
        return self.new[old]


def rendered(
    drawing: Drawing, width: float | None = None, labels: Labels | None = None
) -> PaperFigure:
    """Type keeps its size at any width, so a narrower figure stacks its panels."""
    width = width or drawing.width
    if drawing.needs_page:
        width = max(width, PAGE)
    columns = min(drawing.columns, len(drawing.panels))
    columns = max(1, min(columns, round(columns * width / drawing.width)))
    rows = math.ceil(len(drawing.panels) / columns)
    labels = labels or Labels()
    with styled():
        figure = PaperFigure.of_size(width, min(rows * drawing.row_height, MAX_HEIGHT))
        axes = [figure.add_subplot(rows, columns, i + 1) for i in range(len(drawing.panels))]
        numbers = [panel(ax) for panel, ax in zip(drawing.panels, axes, strict=True)]
        if labels.new:
            _relabel(figure, labels)
        names = [_title(ax, i, len(axes), width / columns) for i, ax in enumerate(axes)]
    figure.caption = labels(drawing.caption)
    figure.data = numbers[0]
    if len(axes) > 1:
        joined = pd.concat(numbers, keys=names, names=["panel"])
        figure.data = joined.reset_index(0, allow_duplicates=True).reset_index(drop=True)
    return figure


def _title(ax: Axes, index: int, panels: int, width: float) -> str:
    """Letter one of several panels, and return its title."""
    title = ax.get_title("left")
    if panels > 1:
        mark = string.ascii_uppercase[index] if panels <= 26 else str(index + 1)
        title = f"({mark}) {title}".strip()
    ax.set_title(textwrap.fill(title, int((width - MARGIN) / LETTER_WIDTH)))
    return title


def _relabel(figure: PaperFigure, labels: Labels) -> None:
    # Ticks are written anew at each drawing, so they need setting, not editing.
    on_ticks = set()
    for axis in (axis for ax in figure.axes for axis in (ax.xaxis, ax.yaxis)):
        old = [text.get_text() for text in axis.get_ticklabels()]
        # A group that is called 1 must not rename the number 1 on a scale.
        is_scale = isinstance(axis.get_major_formatter(), ScalarFormatter)
        if not is_scale and (new := list(map(labels, old))) != old:
            axis.set_ticks(axis.get_ticklocs(), new)
        on_ticks |= {text for tick in axis.majorTicks for text in (tick.label1, tick.label2)}
    for text in set(figure.findobj(Text)) - on_ticks:
        text.set_text(labels(text.get_text()))
