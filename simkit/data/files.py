"""Turn files, as people save them, into one frame indexed by (file, row)."""

import csv
import glob
import itertools
import re
import warnings
import zipfile
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from simkit.data.reading import MAX_BYTES, MAX_ROWS, Reading
from simkit.errors import InputError, unknown

SUFFIXES = {".csv", ".tsv", ".txt", ".dat", ".xlsx", ".rds", ".rda", ".rdata"}
SEPARATORS = ",;\t| "
HEADER_WITHIN = 100  # rows


def key(name: object) -> str:
    """A column's name without its case, spacing or punctuation."""
    return re.sub(r"[\W_]+", "", str(name).casefold()) or str(name).strip()


def read_rows(source: str | Path, names: Collection[str], reading: Reading) -> pd.DataFrame:
    """Read a file, a folder or a glob. The header is the row with most of `names`."""
    paths = _paths(Path(source).expanduser())
    if sum(path.stat().st_size for path in paths) > MAX_BYTES:
        raise InputError(f"{source} is over the limit of {MAX_BYTES // 10**6} MB.")
    keys = {key(name) for name in (*names, *reading.columns.values())}
    labels = [str(path) for path in paths] if len({p.name for p in paths}) < len(paths) else None
    frames = {
        label: _read_file(path, keys, reading)
        for label, path in zip(labels or [path.name for path in paths], paths, strict=True)
    }
    if not Path(source).expanduser().is_file():
        person = reading.columns.get("participant", "participant")
        spelling: dict[str, str] = {}
        for label, frame in frames.items():
            if key(person) not in map(key, frame.columns) and "participant" not in reading.columns:
                frame[person] = str(Path(label).with_suffix(""))
            frame.columns = pd.Index([spelling.setdefault(key(c), c) for c in frame.columns])
        for label, frame in frames.items():
            for name in sorted(keys & spelling.keys() - set(map(key, frame.columns))):
                raise InputError(f"{label} has no column {spelling[name]!r}, as other files do.")
    return pd.concat(frames)


def _paths(source: Path) -> list[Path]:
    if source.is_file():
        return [source]
    found = source.iterdir() if source.is_dir() else map(Path, glob.glob(str(source)))
    # Spreadsheets leave lock files beside the open one.
    paths = sorted(p for p in found if p.is_file() and not p.name.startswith((".", "~$")))
    if source.is_dir():
        paths = [path for path in paths if path.suffix.lower() in SUFFIXES]
    if not paths:
        raise InputError(f"No data file found at {source}.")
    return paths


def _read_file(path: Path, keys: set[str], reading: Reading) -> pd.DataFrame:
    suffix = path.suffix.lower()
    try:
        if suffix in (".rds", ".rda", ".rdata"):
            return read_r(path, reading.sheet)
        if suffix in (".xlsx", ".xlsm"):
            return _read_workbook(path, keys, reading.sheet)
        if suffix in (".xls", ".ods", ".sav", ".mat"):
            raise InputError(f"{suffix} files cannot be read. Save {path.name} as xlsx or CSV.")
        return _read_text(path, keys, reading.encoding)
    except (OSError, csv.Error, zipfile.BadZipFile) as error:
        raise InputError(f"Cannot read {path}: {error}.") from None


def _read_text(path: Path, keys: set[str], encoding: str) -> pd.DataFrame:
    try:
        lines = path.read_text(encoding).split("\n")
    except (UnicodeError, LookupError) as error:
        raise InputError(
            f"{path.name} is not {encoding.removesuffix('-sig')} text ({error}). Name its "
            "encoding, as in --encoding cp1252 or --encoding utf-16."
        ) from None
    _check_length(path, len(lines))

    def rows(separator: str) -> Any:
        ended = (line + "\n" for line in lines)
        return csv.reader(ended, delimiter=separator, skipinitialspace=True)

    def merit(separator: str) -> tuple[int, int]:
        top = list(itertools.islice(rows(separator), HEADER_WITHIN))
        matches, header = _find_header(top, keys)
        # A space separates only where nothing else does.
        return matches, 1 if separator == " " else len(top[header])

    reader = rows(max(SEPARATORS, key=merit))
    numbered: list[tuple[int, list[str]]] = [(reader.line_num, row) for row in reader]
    for (line, _), (end, row) in zip([(0, None), *numbered], numbered, strict=False):
        # An unclosed quote would swallow the rows after it.
        if end - line > 1 and max(c.count(reader.dialect.delimiter) for c in row) >= 2 * (
            end - line
        ):
            raise InputError(f"{path.name}, row {line + 1}: a quotation mark is never closed.")
    return _below_header(path.name, numbered, keys)


def _read_workbook(path: Path, keys: set[str], sheet: str | None) -> pd.DataFrame:
    import openpyxl

    with warnings.catch_warnings(action="ignore"):  # about styles, which are not read
        try:
            book = openpyxl.load_workbook(path, read_only=True, data_only=True)
        except (KeyError, ValueError) as error:
            raise InputError(f"{path.name} is not an Excel workbook: {error}.") from None
    try:
        for page in book.worksheets:
            page.reset_dimensions()  # some programs write them wrongly
        if sheet is None:
            matches = {
                page.title: _find_header(
                    page.iter_rows(max_row=HEADER_WITHIN, values_only=True), keys
                )[0]
                for page in book.worksheets
            }
            sheet = _only(path, [name for name, n in matches.items() if n == max(matches.values())])
        if sheet not in book.sheetnames:
            raise unknown("sheet", sheet, book.sheetnames)
        rows = [list(map(_cell_text, row)) for row in book[sheet].iter_rows(values_only=True)]
    finally:
        book.close()
    return _below_header(path.name, list(enumerate(rows, 1)), keys)


def _cell_text(value: Any) -> str:
    return "" if value is None else str(value)


def read_r(path: Path, name: str | None = None) -> pd.DataFrame:
    import rdata

    with warnings.catch_warnings(action="ignore"):  # about R classes, such as tibbles
        try:
            content = rdata.conversion.convert(rdata.parser.parse_file(path))
        except Exception as error:  # rdata has no exception of its own
            raise InputError(f"Cannot read {path.name} as R data: {error}.") from None
    if isinstance(content, dict):
        tables = {str(k): v for k, v in content.items() if isinstance(v, pd.DataFrame)}
        if name is not None and name not in tables:
            raise unknown("table", name, tables)
        content = tables[name or _only(path, list(tables))] if tables else None
    if not isinstance(content, pd.DataFrame):
        raise InputError(f"{path.name} holds no data frame.")
    _check_length(path, len(content))
    return content.set_axis(pd.RangeIndex(1, len(content) + 1)).rename(columns=str)


def _only(path: Path, names: list[str]) -> str:
    if len(names) > 1:
        raise InputError(f"{path.name} holds {', '.join(names)}. Choose one with --sheet.")
    return names[0]


def _check_length(path: Path, rows: int) -> None:
    if rows > MAX_ROWS:
        raise InputError(f"{path.name} has {rows:,} rows; the limit is {MAX_ROWS:,}.")


def _find_header(rows: Iterable[Sequence[Any]], keys: set[str]) -> tuple[int, int]:
    """The most known names in a row, and its index. Ties go to the widest, then the first."""
    merits = [
        (len(keys & set(map(key, row))), sum(cell not in (None, "") for cell in row), -index)
        for index, row in enumerate(rows)
    ]
    matches, _, index = max(merits, default=(0, 0, 0))
    return matches, -index


def _below_header(
    label: str, numbered: list[tuple[int, list[str]]], keys: set[str]
) -> pd.DataFrame:
    numbered = [(number, row) for number, row in numbered if "".join(row).strip()]
    if not numbered:
        raise InputError(f"{label} is empty.")
    _, index = _find_header((row for _, row in numbered[:HEADER_WITHIN]), keys)
    written = numbered[index][1]
    # Files joined end to end repeat their header.
    body = {number: row for number, row in numbered[index + 1 :] if row != written}
    header = [name.strip() for name in written]
    one_longer = all(len(row) == len(header) + 1 and row[-1] for row in body.values())
    if body and one_longer and len({row[0] for row in body.values()}) == len(body):
        header = ["", *header]  # R writes no name above its row names
    for number, row in body.items():
        if len(row) > len(header) and "".join(row[len(header) :]).strip():
            raise InputError(
                f"{label}, row {number}: {len(row)} values under {len(header)} column names. "
                "Is there an unquoted separator or decimal comma in it?"
            )
    frame = pd.DataFrame(list(body.values()), index=list(body), dtype=object)
    frame = frame.reindex(columns=range(len(header))).set_axis(header, axis=1)
    frame = frame.loc[:, [bool(name) for name in header]]
    for name in frame.columns[frame.columns.duplicated()]:
        if key(name) in keys:
            raise InputError(f"{label} has two columns named {name!r}.")
    return frame.loc[:, ~frame.columns.duplicated()]
