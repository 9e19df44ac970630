"""A self-contained HTML report."""

import base64
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import jinja2
import numpy as np
import pandas as pd
from markupsafe import Markup, escape

from simkit import __version__
from simkit.report.apa import capitalised
from simkit.report.drawing import Drawing
from simkit.report.figure_files import files_of
from simkit.report.figures import PaperFigure
from simkit.report.references import REFERENCES
from simkit.report.rendering import rendered
from simkit.report.words import column_in_words, in_words
from simkit.results.display import ROUNDS_TO_ZERO

MAX_TABLE_ROWS = 400
MAX_UNSCROLLED_ROWS = 70
NAMING = ("parameter", "quantity", "effect", "unit", "measure")  # columns that hold our own names
SYMBOLS = re.compile(r"\b(N|n|p|r|U|SE)(?= (=|&lt;|&gt;) )")


class Cell(NamedTuple):
    text: str
    name: str = ""  # in the files, if the text does not show it


class Page:
    """Everything added to a page is escaped, so users' text stays text."""

    def __init__(
        self,
        command: str,
        title: str,
        answer: str,
        references: Mapping[str, str],
        words: Mapping[str, str],
    ) -> None:
        """`references` are the paradigm's own, by the words that cite them; `words` likewise."""
        self._command = command
        self._title = title
        self._answer = answer
        self._references = REFERENCES | dict(references)
        self._words = words
        self._part: tuple[int, str] | None = None
        self._waiting: list[Drawing] = []
        self._opening: list[dict[str, Any]] = []
        self._blocks: list[dict[str, Any]] = []
        self._figures: dict[str, PaperFigure] = {}

    def begin_part(self, number: int, title: str) -> None:
        """The headings and figures that follow belong to one of several sets of trials."""
        self._part = number, title

    def take(self, drawings: Iterable[Drawing]) -> None:
        """The first goes under the answer. The others wait until `figure` gives them a place."""
        assert not self._waiting, f"{self._waiting[0].name} was given no place"
        self._waiting = list(drawings)
        if self._waiting:
            self._opening.append(self._drawn(self._waiting.pop(0)))

    def figure(self, *names: str) -> None:
        """Those of these names that there are, such as people-1 and people-2 for "people"."""
        for one in [x for x in self._waiting if re.sub(r"-\d+$", "", x.name) in names]:
            self._waiting.remove(one)
            self._blocks.append(self._drawn(one))

    def heading(self, text: str, level: int = 2) -> None:
        if self._part and level == 2:
            text = f"{self._part[1]}: {text}"
        self._blocks.append({"kind": f"h{level}", "text": text})

    def text(self, *paragraphs: str) -> None:
        self._blocks += [{"kind": "p", "text": text} for text in paragraphs if text]

    def warning(self, text: str) -> None:
        self._blocks.append({"kind": "warning", "text": text})

    def code(self, text: str) -> None:
        self._blocks.append({"kind": "pre", "text": text})

    def results(self, paragraph: str | None) -> None:
        """The paragraph for a paper; None if the result is not to be relied on."""
        self.heading("Results, for a paper")
        if paragraph is None:
            self.warning("There is nothing to publish yet: the answer above says why.")
            return
        self.text("In APA style. Read the cautions in the answer above before you paste it.")
        italic = Markup(SYMBOLS.sub(r"<i>\1</i>", str(escape(paragraph))))
        self._blocks.append({"kind": "blockquote", "text": italic})

    def table(self, table: pd.DataFrame, caption: str = "") -> None:
        if len(table) > MAX_TABLE_ROWS:
            caption += f" The first {MAX_TABLE_ROWS} of {len(table):,} rows."
        elif len(table) > MAX_UNSCROLLED_ROWS:
            caption += f" Scroll the table for all {len(table)} rows."
        shown = table.head(MAX_TABLE_ROWS).replace("", np.nan).dropna(axis=1, how="all")
        names = list(map(str, shown.columns))
        self._blocks.append(
            {
                "kind": "table",
                "text": caption,
                "long": len(table) > MAX_UNSCROLLED_ROWS,
                "columns": [_named(x, column_in_words(x, names, self._words)) for x in names],
                "numeric": [dtype.kind in "iuf" for dtype in shown.dtypes],
                "rows": [
                    list(map(self._cell, names, row, strict=True))
                    for row in shown.itertuples(index=False)
                ],
            }
        )

    def methods(self, paragraphs: Sequence[str], settings: dict[str, Any], command: str) -> None:
        """The closing sections, with a reference for each work that the page cites."""
        self._part = None
        self.heading("Methods")
        self.text(*paragraphs)
        said = re.sub("[(,]", "", " ".join(block["text"] for block in self._blocks))
        said = said.replace("&amp;", "&")
        if entries := sorted(entry for cited, entry in self._references.items() if cited in said):
            self.heading("References")
            self._blocks += [{"kind": "reference", "text": _reference(x)} for x in entries]
        self.heading("To reproduce this")
        self.code(command)
        rows = pd.DataFrame({"setting": list(settings), "value": list(map(str, settings.values()))})
        self.table(rows, "All settings, defaults included.")

    def files(self, workers: int | None = 1) -> dict[str, bytes]:
        self.take([])
        files = files_of(self._figures, workers)
        images = {stem: base64.b64encode(files[f"{stem}.png"]).decode() for stem in self._figures}
        environment = jinja2.Environment(
            loader=jinja2.PackageLoader("simkit.report", "."), autoescape=True
        )
        html = environment.get_template("page.html").render(
            title=self._title,
            answer=self._answer,
            opening=self._opening,
            blocks=self._blocks,
            images=images,
            version=__version__,
        )
        return files | {"report.html": html.encode()}

    def _drawn(self, drawing: Drawing) -> dict[str, Any]:
        if self._part:
            drawing = drawing.of_part(*self._part)
        stem = f"figures/{self._command}-{drawing.name}"
        self._figures[stem] = rendered(drawing)
        return {"kind": "figure", "text": drawing.caption, "width": drawing.width, "stem": stem}

    def _cell(self, column: str, value: Any) -> Cell:
        if column in NAMING and isinstance(value, str):
            return _named(value, in_words(value, self._words))
        return Cell(cell(value))


def _named(name: str, words: str) -> Cell:
    is_evident = words.lower() == name.replace("_", " ").lower()
    return Cell(
        words if words == "p" else capitalised(words), "" if is_evident else name.partition("[")[0]
    )


def _reference(entry: str) -> Markup:
    dashed = re.sub(r"(?<=\d)-(?=\d+\)?\.( |$))", "\N{EN DASH}", str(escape(entry)))
    return Markup(re.sub(r"\*(.+?)\*", r"<i>\1</i>", dashed))


def cell(value: Any) -> str:
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if not isinstance(value, float | np.floating):
        return "" if value is None else str(value)
    if math.isnan(value := float(value)):
        return ""
    if 0 < value < 1e-9:
        return "< 1e-09"
    if abs(value) >= 1e7 or 0 < abs(value) < ROUNDS_TO_ZERO:
        return f"{value:.1e}"
    return f"{value:.0f}" if value % 1 == 0 else f"{value:.{3 if abs(value) < 10 else 1}f}"
