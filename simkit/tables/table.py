"""A trial table whose columns are read on demand, with errors that name the column and row."""

import contextlib
import copy
import math
import re
from collections.abc import Callable, Collection, Iterable
from pathlib import Path
from typing import Any, NoReturn

import numpy as np
import pandas as pd
import xarray as xr

from simkit.base.errors import InputError, refuse_unknown
from simkit.base.limits import MAX_PARTICIPANTS
from simkit.base.names import key
from simkit.tables import lacking, where, wide
from simkit.tables.cells import (
    LETTER_PAIRS,
    MISSING,
    NO,
    SPREADSHEET_ERRORS,
    YES,
    as_id,
    cell_number,
    cell_text,
    spelling_aside,
    with_lists_written_out,
)
from simkit.tables.files import PARTICIPANT, read_rows, rows_of_frame
from simkit.tables.options import Reading
from simkit.tables.workbooks import UNCALCULATED

type Source = str | Path | pd.DataFrame | xr.Dataset

ANY_OTHER = "*"
MAX_NAMED = 12


class Table:
    def __init__(
        self, source: str | Path | pd.DataFrame, names: Collection[str], reading: Reading
    ) -> None:
        """`names` are the columns that may be asked for."""
        self.reading = reading
        self.notes = list[str]()
        self._names, self._claimed = set(names), set(map(key, reading.columns.values()))
        refuse_unknown("name in --column", reading.columns, names)
        if isinstance(source, pd.DataFrame):
            self.frame = rows_of_frame(source, reading)
        elif isinstance(source, str | Path):
            self.frame, self.notes = read_rows(source, names, reading)
        else:
            raise InputError(
                f"Trials must be a path, a DataFrame or a Dataset, not {type(source)}."
            )
        self.frame = with_lists_written_out(self.frame)
        self._derived: dict[str, str] = {}
        if reading.wide:
            self.frame = wide.stacked(self.frame, reading.counter)
        for name, wanted in reading.columns.items():
            column = self.column(name)
            if reading.named_columns.count(wanted) > 1:  # or a --value for one use would reach all
                self._derived[name] = f"{column} (as {name})"
                self.frame[self._derived[name]] = self.frame[column]
        self._given: dict[str, dict[str, str]] = {}  # the user's meanings, by column
        for spelling, meaning in reading.values.items():
            name, colon, text = spelling.partition(":")
            if not colon:
                raise InputError(f"--value needs NAME:TEXT=MEANING, not {spelling}={meaning}.")
            self._given.setdefault(self.column(name), {})[text.strip().casefold()] = meaning
        self._recoded = self._given
        for name, wanted in reading.where.items():
            self.frame = self.frame[where.kept(self, name, wanted.split("|"))]
        if self.frame.empty:
            raise InputError("The table has no rows.")

    def __len__(self) -> int:
        return len(self.frame)

    def find(self, name: str) -> str | None:
        """The file's own spelling of a column, if it has it."""
        if name in self._derived:
            return self._derived[name]
        wanted = self.reading.columns.get(name, name)
        if name in self._names - self.reading.columns.keys() and key(name) in self._claimed:
            return None
        found = [column for column in self.frame.columns if key(column) == key(wanted)]
        if not found and wanted == "participant":
            known = {key(column): column for column in self.frame.columns}
            found = [known[alias] for alias in PARTICIPANT if alias in known][:1]
        if len(found) > 1 and name in self.reading.columns and found.count(wanted) == 1:
            return wanted
        if len(found) > 1:
            raise InputError(
                f"The columns {' and '.join(map(repr, found))} could each be {name}. "
                f"Choose with --column {name}=COLUMN."
            )
        return found[0] if found else None

    def column(self, name: str) -> str:
        if (found := self.find(name)) is None:
            raise lacking.refusal(self, [name])
        return found

    def require(self, *names: str) -> None:
        """Refuse the table, naming all of these that it lacks."""
        if absent := [name for name in names if self.find(name) is None]:
            raise lacking.refusal(self, absent)

    def likely(self, name: str, columns: Iterable[str] | None = None) -> str | None:
        """The column that is most likely to be it, as a suggestion."""
        free = [x for x in self.frame.columns if key(x) not in self._claimed | self._names]
        free = free if columns is None else list(columns)
        patterns = self.reading.likely.get(name, ())
        found = (x for one in patterns for x in free if re.fullmatch(one, key(x)))
        return next((x for x in found if x not in self.frame or not self._is_empty(x)), None)

    def _is_empty(self, column: str) -> bool:
        return all(cell_text(x).casefold() in MISSING for x in self.frame[column].unique())

    def with_derived(self, **columns: Any) -> Table:
        """With columns that were worked out, which take the place of any of the file's own."""
        table = copy.copy(self)
        labels = {name: f"{name} (worked out)" for name in columns}
        table.frame = self.frame.assign(**{labels[name]: x for name, x in columns.items()})
        table._derived = self._derived | labels
        return table

    def is_blank(self, *names: str) -> np.ndarray:
        """The rows that have a value in none of these columns, of which it may lack some."""
        each = (
            self._parsed(name, lambda text: text.casefold() in MISSING, bool)
            for name in names
            if self.find(name)
        )
        return np.asarray(np.all([np.ones(len(self), bool), *each], axis=0))

    def without(self, rows: np.ndarray, what: str) -> Table:
        """It notes `what` these rows are, and anyone who has no others."""
        if not rows.any():
            return self
        if rows.all():
            raise InputError(f"All {len(self):,} rows {what}.")
        rest = self.subset(~rows)
        rest.notes.append(f"Left out: {rows.sum():,} of {len(self):,} rows, which {what}.")
        if left := sorted(set(self.text("participant")) - {"", *rest.text("participant")}):
            rest.notes.append(f"People with no trial were left out: {', '.join(left[:10])}.")
        return rest

    def subset(self, keep: np.ndarray) -> Table:
        part = copy.copy(self)
        part.frame = self.frame[keep]
        part.notes = list(self.notes)
        return part

    def recoded(self, name: str, meanings: dict[str, str]) -> Table:
        """A view in which more spellings are understood. The user's own come first."""
        view, column = copy.copy(self), self.column(name)
        view._recoded = self._recoded | {column: meanings | self._recoded.get(column, {})}
        return view

    def text(self, name: str) -> np.ndarray:
        """Values as trimmed text. Only an empty cell is missing: NA can be someone's initials."""
        return self._parsed(name, str, object)

    def as_written(self, name: str) -> np.ndarray:
        """The text before any --value."""
        return self._parsed(name, str, object, recode=False)

    def leading_spaces(self, name: str) -> np.ndarray:
        """What `text` has trimmed from the start of each cell."""
        cells = self.frame[self.column(name)].astype(object).fillna("").astype(str)
        return np.asarray(cells.str.extract("^( *)")[0], object)

    def labels(self, name: str) -> np.ndarray:
        """Text that names groups, conditions or the like; empty where the cell is."""
        text = self.text(name)
        # A condition may well be called none.
        blank = [label for label in pd.unique(text) if label.casefold() in MISSING - {"", "none"}]
        remedy = (
            f"Fill it in; leave such rows out with --where; or, if that is its name, rename it as "
            f"in --value '{name}:NA=...'."
        )
        self.refuse(among(text, blank), name, "stands for a missing value", remedy)
        self._refuse_twins(name, text, spelling_aside)
        return text

    def numbers(self, name: str) -> np.ndarray:
        """A per cent is its proportion, and true and false are 1 and 0."""
        return self._parsed(name, cell_number, float, "a number")

    def matches(self, name: str, pattern: str) -> np.ndarray:
        """The rows whose whole text is of this form, in any case."""
        return self._parsed(name, lambda text: bool(re.fullmatch(pattern, text, re.I)), bool)

    def whole_numbers(self, name: str, low: int, high: int) -> np.ndarray:
        values = self.numbers(name)
        is_other = self.matches(name, "true|false|.*%")
        self.refuse((values % 1 > 0) | is_other, name, "is not a whole number")
        self.refuse(values < low, name, f"is below {low}")
        self.refuse(values > high, name, f"is over the limit of {high:,}")
        return values

    def flags(self, name: str, yes: Iterable[str] = (), no: Iterable[str] = ()) -> np.ndarray:
        """1, 0 or NaN, from the usual spellings and those given."""
        meanings = dict.fromkeys((*YES, *yes), 1.0) | dict.fromkeys((*NO, *no), 0.0)

        def flag(text: str) -> float:
            if key(text).isalpha() and key(text) in meanings:
                return meanings[key(text)]
            value = cell_number(text)
            if value not in (0, 1) and not math.isnan(value):
                raise ValueError(text)
            return value

        values = self._parsed(name, flag, float, "1 or 0")
        self._refuse_keys(name, values)
        return values

    def complete(self, name: str, values: np.ndarray) -> np.ndarray:
        self.refuse(
            values == "" if values.dtype == object else np.isnan(values), name, "is missing"
        )
        return values

    def participants(self) -> tuple[np.ndarray, list[str]]:
        """Each row's person number, and the IDs in an order that does not depend on the rows'."""
        text = self.complete("participant", self.text("participant"))
        codes, ids = levels(text)
        if len(ids) > MAX_PARTICIPANTS:
            raise InputError(
                f"Column {self.column('participant')!r} has {len(ids):,} participants; "
                f"the limit is {MAX_PARTICIPANTS:,}."
            )
        self._refuse_twins("participant", text, as_id)
        return codes, ids

    def per_person(
        self, name: str, values: np.ndarray, person: np.ndarray, remedy: str
    ) -> np.ndarray:
        """One value for each person, which may stand on any or all of their rows."""
        given = (
            pd.Series(values).mask(values == "") if values.dtype == object else pd.Series(values)
        )
        first = given.groupby(person).transform("first")
        clash = (given.notna() & (given != first)).to_numpy()
        if clash.any():
            row = int(clash.argmax())
            earlier = int(((person == person[row]) & given.notna()).argmax())
            raise InputError(
                f"Participant {self.text('participant')[row]!r} has two values in column "
                f"{self.column(name)!r}: {self.text(name)[earlier]!r} and "
                f"{self.text(name)[row]!r} ({self.rows([earlier, row])}). {remedy}"
            )
        each = given.groupby(person).first()
        return each.fillna("").to_numpy(object) if values.dtype == object else each.to_numpy()

    def rows(self, positions: Iterable[int]) -> str:
        """Where rows stand, as a spreadsheet numbers them."""
        labels = [self.frame.index[position] for position in positions]
        if len(self.frame.index.levels[0]) > 1:
            return ", ".join(f"{file} row {row}" for file, row in labels)
        return f"{'rows' if len(labels) > 1 else 'row'} {', '.join(str(row) for _, row in labels)}"

    def refuse(self, bad: np.ndarray, name: str, fault: str, remedy: str = "", **fix: Any) -> None:
        """`fix` has the options that the remedy names."""
        if bad.any():
            self._fail(bad, name, fault, remedy, **fix)

    def refuse_strays(self, bad: np.ndarray, name: str, fault: str, remedy: str) -> None:
        """Values that mean nothing. One option marks them all as missing."""
        strays = [repr(text[:20]) for text in pd.unique(self.text(name)[bad])] if bad.any() else []
        if len(strays) > 1:
            more = ", ..." if len(strays) > MAX_NAMED else ""
            remedy += (
                f" There are {len(strays):,} such values: {', '.join(strays[:MAX_NAMED])}{more}. "
                f"To mark them all as missing, add --value '{name}:{ANY_OTHER}=NA'."
            )
        # Where they are many, they are codes that were not understood.
        fix = {"values": {f"{name}:{ANY_OTHER}": "NA"}} if bad.mean() < 0.1 else {}
        self.refuse(bad, name, fault, remedy, **fix)

    def meaning_of_others(self, name: str) -> str | None:
        return self._given.get(self.column(name), {}).get(ANY_OTHER)

    def _fail(self, bad: np.ndarray, name: str, fault: str, remedy: str, **fix: Any) -> NoReturn:
        row, column = int(bad.argmax()), self.column(name)
        text = cell_text(self.frame[column].iloc[row])
        more = f" (and {bad.sum() - 1:,} more rows)" if bad.sum() > 1 else ""
        value = repr(text[:60]) if text else "the value"
        raise InputError(
            f"Column {column!r}, {self.rows([row])}: {value} {fault}{more}. {remedy}".strip(),
            fix,
        )

    def _parsed(
        self,
        name: str,
        parse: Callable[[str], Any],
        dtype: Any,
        expected: str = "",
        *,
        recode: bool = True,
    ) -> Any:
        column = self.column(name)
        codes, distinct = pd.factorize(self.frame[column], use_na_sentinel=False)
        recoded = self._recoded.get(column, {}) if recode else {}
        parsed, strays = np.empty(len(distinct), dtype), []
        spellings = [cell_text(value) for value in distinct]
        for code, text in enumerate(spellings):
            if "\0" in text:
                self._fail(codes == code, name, "holds a null character", "Is the file damaged?")
            if text == UNCALCULATED:
                remedy = "Open the workbook in a spreadsheet program, and save it again."
                self._fail(codes == code, name, "has no value", remedy)
            is_given = text.casefold() in self._given.get(column, {})
            if text.casefold() in SPREADSHEET_ERRORS and not is_given:
                self._fail(codes == code, name, "is a spreadsheet's error", "Correct its formula.")
            try:
                parsed[code] = parse(recoded.get(text.casefold(), text))
            except ValueError:
                strays.append(code)
        if strays:
            with contextlib.suppress(KeyError, ValueError):
                parsed[strays] = parse(recoded[ANY_OTHER])
                return parsed[codes]
            first = spellings[strays[0]][:60]
            remedy = f"If it stands for something, say so with --value '{name}:{first}=...'."
            self.refuse_strays(np.isin(codes, strays), name, f"is not {expected}", remedy)
        return parsed[codes]

    def _refuse_twins(self, name: str, text: np.ndarray, essence: Callable[[str], Any]) -> None:
        """Two spellings of one name would count as two."""
        seen: dict[Any, str] = {}
        for label in pd.unique(text):
            if (first := seen.setdefault(essence(label), label)) != label:
                remedy = (
                    f"If they are the same, add --value '{name}:{label}={first}'; if not, rename "
                    "one."
                )
                self._fail(text == label, name, f"is another spelling of {first!r}", remedy)

    def _refuse_keys(self, name: str, values: np.ndarray) -> None:
        """`f` may be false, or a key: it is a key if it would mean what another key means."""
        written = self._parsed(name, str.casefold, object, recode=False)
        recoded = among(written, self._given.get(self.column(name), {}))
        for letter, partner in LETTER_PAIRS.items():
            rows = (written == letter) & ~recoded
            if rows.any() and values[rows][0] in values[recoded] and partner not in written:
                remedy = f"Say what it means, with --value '{name}:{letter}=1' or =0."
                self._fail(rows, name, "may be a key, and not a yes or no", remedy)


def among(text: np.ndarray, wanted: Iterable[str]) -> np.ndarray:
    return pd.Series(text, dtype=object, copy=False).isin(list(wanted)).to_numpy()


def notes_of(parts: Iterable[xr.Dataset]) -> str:
    """What the reader noted of these trials, each line once."""
    lines = (line for part in parts for line in part.attrs.get("notes", "").splitlines())
    return "\n".join(dict.fromkeys(lines))


def levels(text: np.ndarray) -> tuple[np.ndarray, list[str]]:
    """Codes and distinct values, with p2 before p10."""

    def order(value: str) -> tuple[list[Any], str]:
        parts = re.split(r"(\d{1,18})", value)
        return [int(part) if i % 2 else part for i, part in enumerate(parts)], value

    distinct = sorted(pd.unique(text), key=order)
    return pd.Index(distinct, dtype=object).get_indexer(pd.Index(text, dtype=object)), distinct
