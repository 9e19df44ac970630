"""A self-contained HTML report."""

import base64
import io
import math
import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import jinja2
import matplotlib
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from simkit import __version__
from simkit.report.figures import STYLE
from simkit.report.text import REFERENCES

MAX_TABLE_ROWS = 400
MAX_UNSCROLLED_ROWS = 70


class Page:
    """Everything added to a page is escaped, so users' text stays text."""

    def __init__(
        self, command: str, title: str, answer: str, references: Mapping[str, str]
    ) -> None:
        """`references` are the paradigm's own, by the words that cite them."""
        self._command = command
        self._title = title
        self._answer = answer
        self._references = REFERENCES | dict(references)
        self._part = ""
        self._figure_stem = f"figures/{command}-"
        self._blocks: list[dict[str, Any]] = []
        self._files: dict[str, bytes] = {}

    def begin_part(self, number: int, title: str) -> None:
        """The headings and figures that follow belong to one of several sets of trials."""
        self._part = f"{title}: "
        self._figure_stem = f"figures/{self._command}-{number}-"

    def heading(self, text: str, level: int = 2) -> None:
        self._blocks.append({"kind": f"h{level}", "text": self._part + text})

    def text(self, *paragraphs: str) -> None:
        self._blocks += [{"kind": "p", "text": text} for text in paragraphs if text]

    def warning(self, text: str) -> None:
        self._blocks.append({"kind": "warning", "text": text})

    def code(self, text: str) -> None:
        self._blocks.append({"kind": "pre", "text": text})

    def table(self, table: pd.DataFrame, caption: str = "") -> None:
        if len(table) > MAX_TABLE_ROWS:
            caption += f" The first {MAX_TABLE_ROWS} of {len(table):,} rows."
        elif len(table) > MAX_UNSCROLLED_ROWS:
            caption += f" Scroll the table for all {len(table)} rows."
        shown = table.head(MAX_TABLE_ROWS).dropna(axis=1, how="all")
        self._blocks.append(
            {
                "kind": "table",
                "text": caption,
                "long": len(table) > MAX_UNSCROLLED_ROWS,
                "columns": [str(name) for name in shown.columns],
                "numeric": [dtype.kind in "iuf" for dtype in shown.dtypes],
                "rows": [list(map(cell, row)) for row in shown.itertuples(index=False)],
            }
        )

    def figure(
        self,
        name: str,
        caption: str,
        *panels: Callable[[Axes], Any],
        size: tuple[float, float] = (7, 3.6),
        columns: int | None = None,
    ) -> None:
        """Draw each panel on an Axes of its own. The figure is also saved as PNG and PDF."""
        columns = min(columns or len(panels), len(panels))
        stem = self._figure_stem + name
        with matplotlib.rc_context(STYLE), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph|constrained_layout")  # names in any script
            figure = Figure(figsize=size, layout="constrained")
            for number, panel in enumerate(panels, 1):
                panel(figure.add_subplot(math.ceil(len(panels) / columns), columns, number))
            for suffix, metadata in (("png", {}), ("pdf", {"CreationDate": None})):
                buffer = io.BytesIO()
                figure.savefig(buffer, format=suffix, dpi=130, metadata=metadata)
                figure.set_layout_engine("none")  # once is enough
                self._files[f"{stem}.{suffix}"] = buffer.getvalue()
        image = base64.b64encode(self._files[f"{stem}.png"]).decode()
        self._blocks.append({"kind": "figure", "text": caption, "image": image})

    def methods(self, paragraphs: Sequence[str], settings: dict[str, Any], command: str) -> None:
        """The closing sections, with a reference for each work that the page cites."""
        self._part = ""
        self.heading("Methods")
        self.text(*paragraphs)
        rows = pd.DataFrame({"setting": list(settings), "value": list(map(str, settings.values()))})
        self.table(rows, "All settings, defaults included.")
        said = " ".join(block["text"] for block in self._blocks).replace("(", "").replace(",", "")
        if entries := [entry for cited, entry in sorted(self._references.items()) if cited in said]:
            self.heading("References", level=3)
            self.text(*entries)
        self.heading("To reproduce this")
        self.code(command)

    def files(self) -> dict[str, bytes]:
        environment = jinja2.Environment(
            loader=jinja2.PackageLoader("simkit.report", "."), autoescape=True
        )
        html = environment.get_template("page.html").render(
            title=self._title, answer=self._answer, blocks=self._blocks, version=__version__
        )
        return self._files | {"report.html": html.encode()}


def cell(value: Any) -> str:
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if not isinstance(value, float | np.floating):
        return "" if value is None else str(value)
    if math.isnan(value := float(value)):
        return ""
    if 0 < value < 1e-9:
        return "< 1e-09"
    if abs(value) >= 1e7 or 0 < abs(value) < 5e-4:
        return f"{value:.1e}"
    return f"{value:.0f}" if value % 1 == 0 else f"{value:.{3 if abs(value) < 10 else 1}f}"
