"""Read a sheet of an Excel workbook."""

import contextlib
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from simkit.base.errors import InputError, refuse_unknown
from simkit.tables.rows import HEADER_WITHIN, Row, below_header, find_header

UNCALCULATED = "(a formula that was never calculated)"


def read_workbook(path: Path, keys: set[str], sheet: str | None) -> pd.DataFrame:
    try:
        with (
            warnings.catch_warnings(action="ignore"),  # about styles, which are not read
            _opened(path, data_only=True) as values,
            _opened(path, data_only=False) as formulas,
        ):
            sheet = sheet or _likeliest_sheet(path, values, keys)
            refuse_unknown("sheet", [sheet], values.sheetnames)
            return below_header(path.name, _rows(values[sheet], formulas[sheet]), keys)
    except InputError:
        raise
    except Exception as error:  # openpyxl passes on those of its zip and XML readers
        raise InputError(
            f"Cannot read {path.name} as an Excel workbook ({error}). Save it again as a plain "
            "xlsx, not Strict Open XML; or as CSV."
        ) from None


def only_table(path: Path, names: list[str]) -> str:
    if len(names) > 1:
        raise InputError(f"{path.name} holds {', '.join(names)}. Choose one with --sheet.")
    return names[0]


@contextlib.contextmanager
def _opened(path: Path, *, data_only: bool) -> Iterator[Any]:
    import openpyxl

    with path.open("rb") as file:
        book = openpyxl.load_workbook(file, read_only=True, data_only=data_only)
        if not any(next(page.iter_rows(), None) is not None for page in book.worksheets):
            raise ValueError("no sheet with rows was found")
        for page in book.worksheets:
            page.reset_dimensions()  # some programs write them wrongly
        yield book


def _likeliest_sheet(path: Path, book: Any, keys: set[str]) -> str:
    matches = {
        page.title: find_header(page.iter_rows(max_row=HEADER_WITHIN, values_only=True), keys)[0]
        for page in book.worksheets
    }
    return only_table(path, [name for name, n in matches.items() if n == max(matches.values())])


def _rows(values: Any, formulas: Any) -> Iterator[Row]:
    """A script that writes a formula stores no result for it, which reads as an empty cell."""
    written = enumerate(formulas.iter_rows(values_only=True), 1)
    for number, row in enumerate(values.iter_rows(), 1):
        cells = ["" if cell.value is None else str(cell.value) for cell in row]
        # A formula whose result is empty text has another type.
        if blanks := [
            i for i, cell in enumerate(row) if cell.value is None and cell.data_type == "n"
        ]:
            contents = next(contents for at, contents in written if at == number)
            for i in blanks:
                if contents[i] is not None:
                    cells[i] = UNCALCULATED
        yield number, cells
