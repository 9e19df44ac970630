"""Score what was recalled against what was shown."""

from collections import Counter
from collections.abc import Callable

import numpy as np
import pandas as pd
from rapidfuzz.distance import Levenshtein

from simkit.base.errors import InputError
from simkit.hebb.reading import misreadings, sequences
from simkit.hebb.reading.options import HebbReading
from simkit.hebb.reading.sequences import Items
from simkit.tables.table import Table
from simkit.tables.wide import series_of

REPEATED_FROM = 3  # times that a person sees a list; twice may be chance
SAME_TRIAL = 0.4  # of the rows follow one of their own trial, where lists have two items or more
SEQUENCE = "list as shown"


def in_position(shown: Items, recalled: Items) -> int:
    return sum(item == own for item, own in zip(shown, recalled, strict=False))


def anywhere(shown: Items, recalled: Items) -> int:
    return (Counter(shown) & Counter(recalled)).total()


def less_edits(shown: Items, recalled: Items) -> int:
    """After Kalm & Norris (2016)."""
    return max(len(shown) - Levenshtein.distance(shown, recalled), 0)


SCORINGS: dict[str, tuple[Callable[[Items, Items], int], str]] = {
    "position": (in_position, "by position"),
    "item": (anywhere, "by item, in any order"),
    "edit": (less_edits, "as the list's length less its edit distance (Kalm & Norris, 2016)"),
}


def scored(table: Table, reading: HebbReading, *, find_repeated: bool) -> Table:
    """With one row for each list, and `correct` and `items` worked out."""
    table, shown, recalled = _lists(table, reading)
    shown, recalled = sequences.without_blanks(shown, recalled)
    misreadings.refuse_other_screens(table, reading, recalled)
    misreadings.refuse_lost_zeros(table, reading)
    misreadings.refuse_misfits(reading, shown, recalled)
    score, how = SCORINGS[reading.scoring]
    correct = np.array([score(*pair) for pair in zip(shown, recalled, strict=True)], float)
    first, answer = (" ".join(item or "_" for item in x[0]) for x in (shown, recalled))
    table.notes.append(
        f"Recall was scored {how}. For example, {first} was recalled as {answer or 'nothing'}: "
        f"{correct[0]:.0f} of {len(shown[0])}."
    )
    person = table.text("participant")
    is_empty = pd.Series([not one for one in recalled])
    # After their last answer, someone may have left.
    correct[is_empty[::-1].groupby(person[::-1]).cummin()[::-1].to_numpy(bool)] = np.nan
    if count := int((is_empty & np.isfinite(correct)).sum()):
        table.notes.append(f"Lists of which nothing was recalled score 0 ({count:,} of them).")
    table = table.with_derived(correct=correct, items=list(map(len, shown)))
    return _with_repeated(table, person, shown) if find_repeated else table


def refuse_several(table: Table, session: np.ndarray, repeated: np.ndarray) -> None:
    """A session has one repeated list, unless the file says otherwise."""
    if not table.find(SEQUENCE):
        return
    lists = pd.Series(table.text(SEQUENCE)[repeated]).groupby(session[repeated])
    is_other = repeated.copy()
    is_other[repeated] = lists.transform("first") != lists.obj
    remedy = (
        "If a new one begins with each block or condition, name that column with --within. If "
        "fillers recur too, name the column that marks the repeated list with --column "
        "repeated=COLUMN. If a list has several rows, keep one with --where."
    )
    table.refuse(is_other, SEQUENCE, "is a second list that this person saw repeatedly", remedy)


def suggested(table: Table) -> dict[str, str]:
    """The options for a table that seems to hold raw recall."""
    series = [f"{stem}*" for stem in series_of(table.frame.columns)]
    names = [*series, *table.frame.columns]
    presented = table.likely("presented", names)
    recalled = table.likely("recalled", [name for name in names if name != presented])
    return {"presented": presented, "recalled": recalled} if presented and recalled else {}


def _lists(table: Table, reading: HebbReading) -> tuple[Table, list[Items], list[Items]]:
    assert reading.presented and reading.recalled
    of_shown = sequences.columns_for(table, "--presented", reading.presented)
    column, question = _column_and_question(table, reading.recalled)
    of_recalled = sequences.columns_for(table, "--recalled", column)
    is_blank = table.is_blank(*of_shown)
    if len(of_shown) == len(of_recalled) == 1 and _has_one_item_a_row(table, of_shown[0]):
        table = table.without(is_blank & table.is_blank("position"), "show no item")
        return _joined(table, *of_shown, *of_recalled)
    table = table.without(is_blank, "show no list")
    written = table.text(of_shown[0])
    with_commas = sequences.with_commas_like(written)
    shown = (
        sequences.from_columns(table, of_shown)
        if len(of_shown) > 1
        else sequences.shown_lists(with_commas(written))
    )
    if len(of_recalled) > 1:
        return table, shown, sequences.from_columns(table, of_recalled)
    # A space may hold the first place; unless it stands after every separator of the file.
    is_padded = (table.leading_spaces(of_shown[0]) != "").any()
    cells = table.text(*of_recalled)
    cells = cells if is_padded else table.leading_spaces(*of_recalled) + cells
    if question:
        cells = np.array([str(sequences.record_in(x).get(question, "")) for x in cells], object)
    else:
        misreadings.refuse_several_questions(of_recalled[0], cells, shown)
    return table, shown, sequences.recalled_lists(with_commas(cells), shown)


def _column_and_question(table: Table, name: str) -> tuple[str, str]:
    """As in response.Q0, where a cell holds the answers to several questions."""
    column, _, question = name.rpartition(".")
    if "*" in name or table.find(name) or not column or not table.find(column):
        return name, ""
    asked = {one for text in set(table.text(column)) for one in sequences.record_in(text)}
    return (column, question) if question in asked else (name, "")


def _has_one_item_a_row(table: Table, column: str) -> bool:
    """A column `position` may also give a whole list's place in its cycle."""
    if not table.find("position"):
        return False
    if table.find("trial"):
        rows = pd.DataFrame({name: table.text(name) for name in ("participant", "trial")})
        return bool((rows == rows.shift()).all(axis=1).mean() > SAME_TRIAL)
    return bool(pd.Series(table.text(column)).str.len().max() == 1)


def _joined(table: Table, shown: str, recalled: str) -> tuple[Table, list[Items], list[Items]]:
    """A list's rows stand together. Without trial numbers, their positions must rise."""
    position = table.complete("position", table.numbers("position"))
    names = [name for name in ("participant", "cycle", "trial") if table.find(name)]
    rows = pd.DataFrame({name: table.text(name) for name in names})
    begins = (rows != rows.shift()).any(axis=1).to_numpy(copy=True)
    if not table.find("trial"):
        begins[1:] |= np.diff(position) <= 0
    order = np.lexsort([position, begins.cumsum()])
    is_twice = ~begins & (np.diff(position[order], prepend=np.nan) == 0)
    remedy = "Keep one row for each item, with --where."
    table.refuse(is_twice[order.argsort()], "position", "comes twice in one list", remedy)

    def lists(column: str) -> list[Items]:
        each = np.split(table.text(column)[order], np.flatnonzero(begins)[1:])
        return [tuple(map(sequences.item_of, cells)) for cells in each]

    firsts = table.subset(begins)
    firsts.notes.append("Each row was read as one item of a list.")
    return firsts, lists(shown), lists(recalled)


def _with_repeated(table: Table, person: np.ndarray, shown: list[Items]) -> Table:
    written = pd.Series([" ".join(one) for one in shown])
    repeated = (written.groupby([person, written]).transform("size") >= REPEATED_FROM).to_numpy()
    if not repeated.any():
        raise InputError(
            f"There is no column 'repeated', and nobody saw any list {REPEATED_FROM} times. Name "
            "the column with --column repeated=COLUMN."
        )
    table.notes.append(
        f"The repeated list is the one that a person saw at least {REPEATED_FROM} times."
    )
    return table.with_derived(repeated=repeated.astype(int), **{SEQUENCE: written.to_numpy(object)})
