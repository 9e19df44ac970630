"""Results for a terminal or a notebook."""

import html
import json
import textwrap
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd
import xarray as xr

from simkit.base.errors import refuse_unknown

MAX_SHOWN_ROWS = 60
MAX_COLUMNS = 12
ROUNDS_TO_ZERO = 5e-4  # with three decimals, and a p value or a threshold of 0.000 says nothing


def table(result: xr.DataTree, name: str) -> pd.DataFrame:
    """One of a result's tables, with the columns of its CSV file."""
    refuse_unknown("table", [name], result.children)
    node = result[name].to_dataset()
    # Finer detail, such as each person's share of a total, is not part of the table.
    dims = min((values.dims for values in node.values()), key=len)
    if not dims:
        return pd.DataFrame({key: [values.item()] for key, values in node.items()})
    frame = node[[key for key, values in node.items() if values.dims == dims]].to_dataframe(dims)
    if len(dims) > 1:
        frame = frame[frame.select_dtypes("float").notna().any(axis=1)]
        if "highest_first" in node.attrs:
            own = frame.groupby(level=0, sort=False)
            by = node.attrs["highest_first"]
            frame = pd.concat(rows.sort_values(by, ascending=False) for _, rows in own)
    return frame.reset_index().drop(columns="row", errors="ignore")


@dataclass(frozen=True, repr=False)
class Summary:
    answer: str
    table: pd.DataFrame

    def __repr__(self) -> str:
        answer = "\n".join(textwrap.fill(line, 100) for line in self.answer.splitlines())
        shown = self.table.iloc[:, :MAX_COLUMNS]
        return f"{answer}\n\n{shown.to_string(**_layout(shown))}"

    def _repr_html_(self) -> str:
        rows = self.table.to_html(**_layout(self.table))
        return f"<p style='white-space: pre-line'><b>{html.escape(self.answer)}</b></p>{rows}"


def show(result: xr.DataTree) -> Summary:
    """The answer in words, and the main table. Print it, or end a notebook cell with it."""
    answer = "\n".join([result.attrs["answer"], *result.attrs.get("notes", "").splitlines()])
    return Summary(answer, table(result, result.attrs["main_table"]))


def _layout(shown: pd.DataFrame) -> dict[str, Any]:
    floats = shown.select_dtypes("float")
    counts = floats.columns[(floats.fillna(0) % 1 == 0).all()]
    return {
        "index": False,
        "max_rows": MAX_SHOWN_ROWS,
        "na_rep": "",
        "float_format": _short,
        "formatters": dict.fromkeys(counts, "{:.0f}".format),
    }


def _short(value: float) -> str:
    if 0 < abs(value) < ROUNDS_TO_ZERO:
        return f"{value:.1e}"
    return f"{value:.3f}" if abs(value) < 100 else f"{value:.1f}"


def join_tables(each: Mapping[Any, xr.DataTree], name: str, column: str | None) -> pd.DataFrame:
    """One table of several results, told apart by `column`; without one, of the only result."""
    tables = {label: table(tree, name) for label, tree in each.items() if name in tree.children}
    first = next(iter(tables.values()))
    if column is None:
        return first
    return pd.concat(tables, names=["level" if column in first else column]).reset_index(0)


def settings_of(result: xr.DataTree) -> dict[str, Any]:
    return dict(json.loads(result.attrs["settings"]))
