"""Turn files, as people save them, into one frame indexed by (file, row)."""

import contextlib
import csv
import glob
import itertools
import warnings
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from simkit.base.errors import InputError, refuse_unknown
from simkit.base.limits import MAX_BYTES
from simkit.tables.options import Reading
from simkit.tables.rows import HEADER_WITHIN, Row, below_header, check_length, find_header, key
from simkit.tables.workbooks import only_table, read_workbook

TEXT = {".csv", ".tsv", ".txt", ".dat"}
WORKBOOKS = {".xlsx", ".xlsm"}
R_DATA = {".rds", ".rda", ".rdata"}
UNREADABLE = {".xls", ".ods", ".sav", ".mat"}
SEPARATORS = ",;\t| "


def files_of(source: object) -> list[Path]:
    """The data files that a file name, a folder or a glob stands for."""
    return _found(Path(source).expanduser())[0] if isinstance(source, str | Path) else []


def read_rows(
    source: str | Path, names: Collection[str], reading: Reading
) -> tuple[pd.DataFrame, list[str]]:
    """The rows, and notes on what was skipped. The header is the row with most of `names`."""
    paths, skipped = _found(Path(source).expanduser())
    if not paths:
        nested = f' For files in subfolders, give "{source}/**/*.csv".' if skipped else ""
        raise InputError(f"No data file found at {source}.{nested}")
    if sum(path.stat().st_size for path in paths) > MAX_BYTES:
        raise InputError(f"{source} is over the limit of {MAX_BYTES // 10**6} MB.")
    keys = {key(name) for name in (*names, *reading.columns.values())}
    labels = [str(path) for path in paths] if len({p.name for p in paths}) < len(paths) else None
    frames = {
        label: _read_file(path, keys, reading)
        for label, path in zip(labels or [path.name for path in paths], paths, strict=True)
    }
    if not Path(source).expanduser().is_file():
        _align_columns(frames, keys, reading)
    notes = []
    if skipped:
        listed = ", ".join(path.name for path in skipped[:10])
        more = f" and {len(skipped) - 10:,} more" if len(skipped) > 10 else ""
        notes.append(f"Skipped in {source}, as no data files: {listed}{more}.")
    return pd.concat(frames), notes


def first_header(source: str | Path, names: Collection[str], reading: Reading) -> list[str]:
    """The column names of the first file. If it has a fault, `read_rows` will say which."""
    keys = set(map(key, names))
    with contextlib.suppress(InputError, LookupError, UnicodeError, OSError, csv.Error):
        path = files_of(source)[0]
        if path.suffix.lower() not in WORKBOOKS | R_DATA:
            with path.open(encoding=reading.encoding) as file:
                top = list(itertools.islice(file, HEADER_WITHIN))
            rows = list(_reader(top, _separator(top, keys)))
            return list(rows[find_header(rows, keys)[1]])
        if path.stat().st_size <= MAX_BYTES:
            return list(_read_file(path, keys, reading).columns)
    return []


def _found(source: Path) -> tuple[list[Path], list[Path]]:
    """What is to be read, and what else is there."""
    if source.is_file():
        return [source], []
    found = (
        source.iterdir() if source.is_dir() else map(Path, glob.glob(str(source), recursive=True))
    )
    # Spreadsheets leave lock files beside the open one.
    paths = sorted({path for path in found if not path.name.startswith((".", "~$"))})
    data = [path for path in paths if path.is_file()]
    if source.is_dir():
        known = TEXT | WORKBOOKS | R_DATA | UNREADABLE
        data = [path for path in data if path.suffix.lower() in known]
    return data, sorted(set(paths) - set(data))


def _align_columns(frames: dict[str, pd.DataFrame], keys: set[str], reading: Reading) -> None:
    spelling: dict[str, str] = {}
    for label, frame in frames.items():
        if "participant" not in {*map(key, frame.columns), *reading.columns}:
            frame["participant"] = str(Path(label).with_suffix(""))
        names = pd.Index([spelling.setdefault(key(name), name) for name in frame.columns])
        if twice := [name for name in names[names.duplicated()] if key(name) in keys]:
            raise InputError(f"{label} has two columns named like {twice[0]!r}.")
        frames[label] = frame.set_axis(names, axis=1).loc[:, ~names.duplicated()]
    for label, frame in frames.items():
        if lacking := keys & spelling.keys() - set(map(key, frame.columns)):
            raise InputError(
                f"{label} has no column {spelling[min(lacking)]!r}, as other files do."
            )


def _read_file(path: Path, keys: set[str], reading: Reading) -> pd.DataFrame:
    suffix = path.suffix.lower()
    if suffix in R_DATA:
        return read_r(path, reading.sheet)
    if suffix in WORKBOOKS:
        return read_workbook(path, keys, reading.sheet)
    if suffix in UNREADABLE:
        raise InputError(f"{suffix} files cannot be read. Save {path.name} as xlsx or CSV.")
    try:
        return _read_text(path, keys, reading.encoding)
    except (UnicodeError, LookupError) as error:
        raise InputError(
            f"{path.name} is not {reading.encoding.removesuffix('-sig')} text ({error}). Name its "
            "encoding, as in --encoding cp1252 or --encoding utf-16."
        ) from None
    except (OSError, csv.Error) as error:
        raise InputError(f"Cannot read {path}: {error}.") from None


def _read_text(path: Path, keys: set[str], encoding: str) -> pd.DataFrame:
    with path.open(encoding=encoding) as file:
        top = list(itertools.islice(file, HEADER_WITHIN))
        check_length(path.name, len(top) + sum(1 for _ in file) - 1)
        file.seek(0)
        separator = _separator(top, keys)
        rows = _numbered(path.name, _reader(file, separator))
        return below_header(path.name, rows, keys, blanks_vanish=separator == " ")


def _separator(top: list[str], keys: set[str]) -> str:
    def merit(separator: str) -> tuple[int, int]:
        rows = list(_reader(top, separator))
        matches, header = find_header(rows, keys)
        # A space separates only where nothing else does.
        return matches, len(rows[header]) if rows and separator != " " else 1

    return max(SEPARATORS, key=merit)


def _reader(lines: Iterable[str], separator: str) -> Any:
    if separator == " ":
        lines = (line.rstrip() + "\n" for line in lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def _numbered(label: str, reader: Any) -> Iterator[Row]:
    before = 0
    separator = reader.dialect.delimiter
    for cells in reader:
        lines = reader.line_num - before
        # An unclosed quote would swallow the rows after it.
        if lines > 1 and max(cell.count(separator) for cell in cells) >= 2 * lines:
            raise InputError(f"{label}, row {before + 1}: a quotation mark is never closed.")
        before = reader.line_num
        yield before, cells


def read_r(path: Path, name: str | None = None) -> pd.DataFrame:
    import rdata

    with warnings.catch_warnings(action="ignore"):  # about R classes, such as tibbles
        try:
            content = rdata.conversion.convert(rdata.parser.parse_file(path))
        except Exception as error:  # rdata has no exception of its own
            raise InputError(f"Cannot read {path.name} as R data: {error}.") from None
    if isinstance(content, dict):
        tables = {str(k): v for k, v in content.items() if isinstance(v, pd.DataFrame)}
        if name is not None:
            refuse_unknown("table", [name], tables)
        content = tables[name or only_table(path, list(tables))] if tables else None
    if not isinstance(content, pd.DataFrame):
        raise InputError(f"{path.name} holds no data frame.")
    check_length(path.name, len(content))
    return content.set_axis(pd.RangeIndex(1, len(content) + 1)).rename(columns=str)
