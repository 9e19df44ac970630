"""Read a table of text, whatever separates its cells."""

import csv
import itertools
import re
import statistics
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any, TextIO

import pandas as pd

from simkit.base.errors import InputError
from simkit.base.limits import MAX_BYTES
from simkit.tables.options import Reading
from simkit.tables.rows import HEADER_WITHIN, Row, below_header, check_length, find_header

SEPARATORS = ",;\t| "
# Other code pages cannot be told from these by a few names.
ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")


def read_text(path: Path, keys: set[str], reading: Reading) -> pd.DataFrame:
    """Its `attrs` name the encoding."""
    with opened(path, reading) as file:
        top = list(itertools.islice(file, HEADER_WITHIN))
        check_length(path.name, len(top) + sum(1 for _ in file) - 1)
        file.seek(0)
        separator = _separator(top, keys, reading)
        rows = _numbered(path.name, _reader(file, separator, top))
        if reading.header:
            rows = itertools.chain([(0, reading.header.split(","))], rows)
        frame = below_header(path.name, rows, keys, blanks_vanish=separator == " ")
        frame.attrs["encoding"] = file.encoding
        return frame


def first_line(path: Path, reading: Reading) -> str:
    with opened(path, reading) as file:
        return file.readline().strip()


def text_header(path: Path, keys: set[str], reading: Reading) -> list[str]:
    if reading.header:
        return reading.header.split(",")
    with opened(path, reading) as file:
        top = list(itertools.islice(file, HEADER_WITHIN))
        rows = list(_reader(top, _separator(top, keys, reading), top))
    return list(rows[find_header(rows, keys)[1]]) if rows else []


@contextmanager
def opened(path: Path, reading: Reading) -> Iterator[TextIO]:
    longest_cell = csv.field_size_limit(MAX_BYTES)
    try:
        encoding = reading.encoding or _encoding_of(
            path.resolve(), path.stat().st_mtime_ns, path.stat().st_size
        )
        with path.open(encoding=encoding) as file:
            yield file
    except (UnicodeError, LookupError) as error:
        raise InputError(
            f"{path.name} is not {encoding} text ({error}). Name its encoding, as in --encoding "
            "cp1251."
        ) from None
    except (OSError, csv.Error) as error:
        raise InputError(f"Cannot read {path}: {error}.") from None
    finally:
        csv.field_size_limit(longest_cell)


@lru_cache(maxsize=1)
def _encoding_of(path: Path, *version: int) -> str:
    """It is asked for the header and again for the rows. `version` changes with the file."""
    import chardet  # which takes as long to load as a small file does to read

    found = chardet.detect(path.read_bytes(), max_bytes=MAX_BYTES, include_encodings=ENCODINGS)
    return found["encoding"] or "utf-8"


def _separator(top: list[str], keys: set[str], reading: Reading) -> str:
    def merit(separator: str) -> tuple[int, float, int]:
        rows = list(_reader(top, separator, top))
        matches, header = find_header(rows, keys)
        width = len(rows[header]) if rows else 1
        if reading.header:
            width = statistics.mode(map(len, rows)) if rows else 1
            # A line may end in a separator.
            matches = width > 1 and width - reading.header.count(",") in (1, 2)
        alike = sum(len(row) == width > 1 for row in rows)
        # A space separates only where nothing else does.
        return matches, min(alike, 0.5) if separator == " " else alike, width

    return max(SEPARATORS, key=merit)


def _reader(lines: Iterable[str], separator: str, top: list[str]) -> Any:
    if separator == " ":
        lines = (line.rstrip() + "\n" for line in lines)
    # Otherwise a space that begins a cell is kept: in an answer it may hold a place.
    is_padded = separator == " " or any(re.search(f'[{separator}] +"', x) for x in top)
    return csv.reader(lines, delimiter=separator, skipinitialspace=is_padded)


def _numbered(label: str, reader: Any) -> Iterator[Row]:
    before, width = 0, 0
    for cells in reader:
        if reader.line_num > before + 1 and _swallows_rows(cells, reader.dialect.delimiter, width):
            raise InputError(f"{label}, row {before + 1}: a quotation mark is never closed.")
        before = reader.line_num
        width = max(len(cells), width)
        yield before, cells


def _swallows_rows(cells: list[str], separator: str, width: int) -> bool:
    """Whether most further lines of some cell are as wide as the table's rows."""
    for cell in cells:
        counts = [line.count(separator) + 1 for line in cell.splitlines()[1:]]
        alike = [count >= max(width, 3) for count in counts]
        if 2 * sum(alike) > len(alike) and (len(cells) != width or counts[0] == width):
            return True
    return False
