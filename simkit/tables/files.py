"""Turn files, as people save them, into one frame indexed by (file, row)."""

import contextlib
import glob
from collections.abc import Collection
from pathlib import Path

import pandas as pd

from simkit.base.errors import InputError
from simkit.base.limits import MAX_BYTES
from simkit.tables.options import Reading
from simkit.tables.rows import check_length, key
from simkit.tables.stored_frames import read_json, read_r, read_spss
from simkit.tables.text_files import first_line, read_text, text_header
from simkit.tables.workbooks import read_workbook

TEXT = {".csv", ".tsv", ".txt", ".dat"}
WORKBOOKS = {".xlsx", ".xlsm"}
R_DATA = {".rds", ".rda", ".rdata"}
ROWS_BEFORE_TRIALS = 15  # of instructions and the like, at most
STORED = {".json": read_json, ".jsonl": read_json, ".sav": read_spss, ".zsav": read_spss}
# What E-Prime, OpenSesame, Gorilla and jsPsych call the participant.
PARTICIPANT = ("subject", "subjectnr", "participantprivateid", "participantid", "subjectid")
JATOS = '[{"'  # how that server's JSON begins
E_PRIME_LOG = "*** Header Start"
BYTE_ORDER_MARK = 4  # bytes at most, which is all that an empty file holds
UNREADABLE = {".xls", ".ods", ".mat", ".edat", ".edat2", ".edat3", ".emrg2", ".emrg3"}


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
    keys = {key(name) for name in (*names, *reading.named_columns)}
    labels = [str(path) for path in paths] if len({p.name for p in paths}) < len(paths) else None
    frames = {
        label: _read_file(path, keys, reading)
        for label, path in zip(labels or [path.name for path in paths], paths, strict=True)
    }
    encodings = {frame.attrs.pop("encoding", "utf-8").lower() for frame in frames.values()}
    notes = []
    if not reading.encoding and (others := encodings - {"utf-8", "utf-8-sig", "ascii"}):
        notes.append(f"The text was read as {' and '.join(sorted(others))}.")
    if not Path(source).expanduser().is_file() or reading.one_person:
        notes += _name_people(frames, reading)
        _align_columns(frames, keys, reading)
    if skipped:
        listed = ", ".join(path.name for path in skipped[:10])
        more = f" and {len(skipped) - 10:,} more" if len(skipped) > 10 else ""
        notes.append(f"Skipped in {source}, as no data files: {listed}{more}.")
    return pd.concat(frames), notes


def rows_of_frame(source: pd.DataFrame, reading: Reading) -> pd.DataFrame:
    """As if it were one file without a name."""
    check_length("The table", len(source))
    indexed = [name for name in source.index.names if name and name not in source.columns]
    frame = source.reset_index(indexed) if indexed else source
    frame = frame.set_axis(pd.RangeIndex(1, len(frame) + 1)).dropna(how="all")
    frame = frame.rename(columns=str)
    if reading.one_person and "participant" not in map(key, frame.columns):
        frame["participant"] = "1"
    return pd.concat({"": frame})


def first_header(source: str | Path, names: Collection[str], reading: Reading) -> list[str]:
    """The column names of the first file. If it has a fault, `read_rows` will say which."""
    keys = set(map(key, names))
    with contextlib.suppress(InputError, LookupError, OSError):
        path = files_of(source)[0]
        if path.stat().st_size > MAX_BYTES:
            return []
        is_stored = path.suffix.lower() in {*WORKBOOKS, *R_DATA, *STORED}
        if is_stored or _opening_of_txt(path, reading).startswith(JATOS):
            return list(_read_file(path, keys, reading).columns)
        return text_header(path, keys, reading)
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
    data = [path for path in paths if path.is_file() and not _is_empty_text(path)]
    if source.is_dir():
        tables = TEXT | WORKBOOKS | R_DATA | {".sav", ".zsav", ".xls", ".ods", ".mat"}
        # Beside tables, a JSON file holds settings or a copy.
        known = (
            tables if any(path.suffix.lower() in tables for path in data) else {".json", ".jsonl"}
        )
        data = [path for path in data if path.suffix.lower() in known]
        data = [path for path in data if not _is_loop_summary(path)]
    return data, sorted(set(paths) - set(data))


def _is_empty_text(path: Path) -> bool:
    """Pavlovia leaves one for each session that never began."""
    return path.suffix.lower() in TEXT and path.stat().st_size <= BYTE_ORDER_MARK


def _is_loop_summary(path: Path) -> bool:
    """Beside a session's X.csv and X.psydat, PsychoPy may write X_LOOP.csv."""
    sessions = (path.stem[:end] for end, x in enumerate(path.stem) if x == "_")
    has_session = any((path.parent / f"{name}.psydat").exists() for name in sessions)
    return has_session and not path.with_suffix(".psydat").exists()


def _name_people(frames: dict[str, pd.DataFrame], reading: Reading) -> list[str]:
    """A file without a participant column is one person, unless its program's own says not."""
    if "participant" in reading.columns:
        return []
    unnamed = {k: x for k, x in frames.items() if "participant" not in map(key, x.columns)}
    own = {
        label: frame[column]
        for alias in reversed(PARTICIPANT)
        for label, frame in unnamed.items()
        for column in frame.columns
        if key(column) == alias
    }
    has_several = any(ids[ids != ""].nunique() > 1 for ids in own.values())
    for label, frame in unnamed.items():
        name = str(Path(label).with_suffix(""))
        frame["participant"] = own.get(label, name) if has_several else name
    if own and not has_several:
        column = next(iter(own.values())).name
        return [f"Each file was read as one person. To go by {column!r}, name it with --column."]
    return []


def _align_columns(frames: dict[str, pd.DataFrame], keys: set[str], reading: Reading) -> None:
    spelling: dict[str, str] = {}
    for label, frame in frames.items():
        names = pd.Index([spelling.setdefault(key(name), name) for name in frame.columns])
        # Two that differ in spelling alone stay apart, as they do in a single file.
        frames[label] = frame.set_axis(names.where(~names.duplicated(False), frame.columns), axis=1)
    for label, frame in frames.items():
        own = keys & set(map(key, frame.columns))
        # A session that was abandoned before its first trial has none of the trials' columns.
        whose = key(reading.columns.get("participant", "participant"))
        is_abandoned = own <= {whose} and len(frame) <= ROWS_BEFORE_TRIALS
        if (lacking := keys & spelling.keys() - own) and not is_abandoned:
            raise InputError(
                f"{label} has no column {spelling[min(lacking)]!r}, as other files do."
            )


def _read_file(path: Path, keys: set[str], reading: Reading) -> pd.DataFrame:
    suffix = path.suffix.lower()
    if suffix in R_DATA:
        return read_r(path, reading.sheet)
    if suffix in WORKBOOKS:
        return read_workbook(path, keys, reading.sheet)
    if suffix in STORED:
        return STORED[suffix](path, reading)
    if suffix in UNREADABLE:
        raise InputError(f"{suffix} files cannot be read. Save {path.name} as xlsx or CSV.")
    opening = _opening_of_txt(path, reading)
    if opening.startswith(JATOS):
        return read_json(path, reading)
    if opening.startswith(E_PRIME_LOG):
        raise InputError(f"{path.name} is E-Prime's log. Export a text file from E-DataAid.")
    return read_text(path, keys, reading)


def _opening_of_txt(path: Path, reading: Reading) -> str:
    """Some programs save other things than tables as .txt."""
    return first_line(path, reading) if path.suffix.lower() == ".txt" else ""
