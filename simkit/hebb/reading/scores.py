"""The ways in which Hebb files give cycles and scores."""

import numpy as np
import pandas as pd

from simkit.base.errors import InputError
from simkit.hebb.reading.options import MAX_ITEMS, HebbReading
from simkit.tables import numbering
from simkit.tables.cells import RIGHT, WRONG
from simkit.tables.clashes import refuse_clash
from simkit.tables.numbering import read_numbers
from simkit.tables.table import Table

RARE = 0.05
MISTYPED = 0.02  # of proportions may be over 1, and are then refused as such
SPLIT = (
    "compare its levels with --within '{column}', select one with --where '{column}={value}', or "
    "fit each with --by '{column}'"
)


def read_cycles(table: Table, rows: pd.DataFrame) -> np.ndarray:
    """Cycles counted from 1, from their column or else from the order of the trials."""
    length = _reading(table).cycle_length
    person = rows.person.to_numpy()
    is_in_order = table.reading.renumber or _reading(table).presented
    if length is None and not (table.find("cycle") or table.find("trial") or is_in_order):
        guess = table.likely("trial")
        raise InputError(
            "There is no column 'cycle'. Name yours with --column cycle=COLUMN, or one that counts "
            "the trials with --column trial=COLUMN; or, if the rows are in their order, add "
            "--renumber.",
            {"columns": {"trial": guess}} if guess else {"renumber": True},
        )
    if length is None and table.find("cycle"):
        return numbering.counted_from_one(table, "cycle", read_numbers(table, "cycle"), person)
    if table.find("trial"):
        trial = numbering.read_trials(table, person) - 1
    elif _one_row_an_item(table):
        raise InputError("With one row for each item, --cycle-length needs a 'trial' column.")
    else:
        trial = numbering.in_row_order(person)
    if length is None:
        repeated = rows.assign(trial=trial)[rows.repeated].drop_duplicates()
        most = repeated.groupby(["person", "which"]).size().max() if len(repeated) else 1
        length = max(round((trial.max() + 1) / most), 1)
        if repeated.assign(trial=repeated.trial // length).duplicated().any():
            raise InputError(
                "There is no column 'cycle', and the repeated list does not come once in every "
                f"{length} trials. Give --cycle-length, or --column cycle=COLUMN."
            )
        if is_in_order and trial.min() == 0 and repeated.trial.min() >= length:
            raise InputError(
                f"The repeated list comes once in {length} trials, but nobody has it among their "
                f"first {length}. If the first are practice, leave them out with --where; if not, "
                f"add --cycle-length {length}."
            )
    table.notes.append(f"Cycles were counted from the order of the trials, {length} to a cycle.")
    return trial // length + 1


def refuse_running_on(table: Table, rows: pd.DataFrame, person: np.ndarray) -> None:
    """A later session's cycles must not go on from an earlier one's. `person` is by session."""
    spans = rows.groupby("person").cycle.agg(["min", "max"]).groupby(person)
    runs_on = (spans["min"].max() > spans["max"].min())[spans.size() > 1]
    if runs_on.mean() > 0.5:
        raise InputError(
            f"Column {table.find('cycle') or table.column('trial')!r} counts on from one of a "
            f"person's conditions to the next. Each must count from 1. {numbering.RENUMBER}"
        )


def read_scores(table: Table, rows: pd.DataFrame) -> pd.DataFrame:
    """Add `correct` and `items`, leaving one row for each trial."""
    reading = _reading(table)
    if _one_row_an_item(table):
        return _summed_items(table, rows)
    if reading.score == "list":
        table.notes.append("Each list was read as right or wrong, and counts as one item.")
        return rows.assign(correct=table.flags("correct", RIGHT, WRONG), items=1.0)
    score = table.numbers("correct")
    if reading.items is None and not table.find("items"):
        raise InputError(
            "There is no column 'items' in the header row. Give the list length with --items N, "
            "name its column with --column items=COLUMN, or add --score item if each row is one "
            "item.",
            {"columns": {"items": guess}} if (guess := table.likely("items")) else None,
        )
    items = np.full(len(table), reading.items or np.nan, float)
    if table.find("items"):
        items = table.whole_numbers("items", 1, MAX_ITEMS)
        table.refuse(np.isnan(items) & ~np.isnan(score), "items", "is missing")
        _refuse_stray_lengths(table, items)
        if reading.items:
            differs = np.isfinite(items) & (items != reading.items)
            table.refuse(
                differs, "items", f"is not the {reading.items} of --items", "Drop --items."
            )
    table.refuse(
        score < 0, "correct", "is negative", "Mark a missing score as in --value correct:-99=NA."
    )
    if _is_per_cent(table, score, items):
        score = _counts_from_proportions(table, score / 100, items)
    elif not reading.presented and _is_proportion(table, score, items):
        score = _counts_from_proportions(table, score, items)
    table.refuse(score % 1 > 0, "correct", "is not a whole number of items")
    table.refuse(score > items, "correct", "is more than the number of items in the list")
    return rows.assign(correct=score, items=items)


def without_duplicates(table: Table, repeated: np.ndarray) -> Table:
    """Count each repeated row once, keeping fillers that merely have the same score."""
    copy_of = table.frame.groupby(list(table.frame.columns), dropna=False, sort=False).ngroup()
    rows = pd.DataFrame({"copy_of": copy_of.to_numpy()})
    number = rows.groupby("copy_of").cumcount()
    if table.find("trial") and (table.find("position") or not _one_row_an_item(table)):
        keep = number == 0
    else:
        # With nothing to tell fillers apart, the repeated list shows how often a cycle was copied.
        rows = rows.assign(person=table.text("participant"), cycle=table.text("cycle"))
        copies = rows.groupby("copy_of").copy_of.transform("size")
        fewest = copies.where(repeated).groupby([rows.person, rows.cycle]).transform("min")
        times = fewest.fillna(fewest.groupby(rows.person).transform("min")).fillna(1)
        keep = (number == 0).where(copies % times > 0, number < copies / times)
        unsure = (copies % times > 0) & (copies > 1)
        fault = "may be a copy or another filler with the same score"
        table.refuse(
            unsure.to_numpy(), "correct", fault, "Add a 'trial' column, or delete the copies."
        )
    kept = table.subset(keep.to_numpy(bool))
    kept.notes.append(f"{len(table) - len(kept):,} repeated rows were dropped.")
    return kept


def _reading(table: Table) -> HebbReading:
    assert isinstance(table.reading, HebbReading)
    return table.reading


def _refuse_stray_lengths(table: Table, items: np.ndarray) -> None:
    lengths, rows = np.unique(items[np.isfinite(items)], return_counts=True)
    longer = rows.sum() - rows.cumsum()[:-1]
    stray = (lengths[1:] > 2 * lengths[:-1]) & (longer < RARE * rows.sum())
    if stray.any():
        usual = lengths[stray.argmax()]
        fault = f"is over twice the length of nearly all other lists (at most {usual:.0f})"
        table.refuse(items > usual, "items", fault, "Correct it, or delete the row.")


def _is_per_cent(table: Table, score: np.ndarray, items: np.ndarray) -> bool:
    """Without the sign. Each must still fit the length of its list."""
    over = (score > items)[score > 0]
    mostly_over = 2 * over.sum() > len(over)
    return bool(mostly_over and np.nanmax(score) <= 100 and _reading(table).score != "count")


def _is_proportion(table: Table, score: np.ndarray, items: np.ndarray) -> bool:
    """Refuse scores that could be counts of items, or marks for whole lists."""
    if (declared := _reading(table).score) == "proportion":
        return True
    per_cent = table.matches("correct", ".*%")
    if per_cent.any():
        table.refuse(per_cent & (declared == "count"), "correct", "is no count", "Drop --score.")
        table.refuse(~per_cent & (score > 0), "correct", "has no %, as other scores do")
        return True
    is_mark = table.matches("correct", "true|false")
    if declared is None and np.isin(score[np.isfinite(score)], (0, 1)).all():
        is_mark |= score == 1
    table.refuse(
        is_mark & (items > 1),
        "correct",
        "seems to mark a whole list as right or wrong, and not to count its items",
        "To analyse it as one item a trial, add --score list. If each row is one item, add "
        "--score item; if 1 is one item of the list, --score count.",
    )
    return declared is None and bool((score % 1 > 0).any() and (score > 1).mean() < MISTYPED)


def _one_row_an_item(table: Table) -> bool:
    if score := _reading(table).score:
        return score == "item"
    if _reading(table).presented or not table.find("position"):
        return False
    try:
        table.flags("correct", RIGHT, WRONG)
    except InputError:
        return False  # scores of whole lists, so the position is that of the list in its cycle
    if table.find("items"):
        return bool((table.numbers("items") > 1).any())
    return _reading(table).items != 1


def _summed_items(table: Table, rows: pd.DataFrame) -> pd.DataFrame:
    correct = table.flags("correct", RIGHT, WRONG)
    trial = ["person", "cycle", "repeated", "which", "trial"]
    if table.find("position"):
        rows = rows.assign(position=table.complete("position", table.text("position")))
    if table.find("trial"):
        rows = rows.assign(trial=table.complete("trial", table.text("trial")))
    elif table.find("position"):
        # The n-th time that a position comes up in a cycle belongs to its n-th filler.
        rows = rows.assign(trial=rows.groupby(list(rows.columns)).cumcount() * ~rows.repeated)
        table.notes.append("Items were put into lists by the order of the rows.")
    elif table.find("items") or _reading(table).items:
        rows = rows.assign(trial=_lists_by_length(table, rows))
        table.notes.append("Items were put into lists by the order of the rows.")
    else:
        raise InputError(
            "One row for each item needs a 'trial' or a 'position' column, to tell lists apart. "
            "Name it with --column trial=COLUMN."
        )
    if "position" in rows:
        refuse_clash(
            table,
            rows[[*trial, "position"]],
            "has position {position} more than once in one list of cycle {cycle}",
            ["participant", "correct", *rows.columns],
            SPLIT,
            "Name the column that numbers the trials with --column trial=COLUMN.",
        )
    lists = (
        rows.assign(correct=correct, row=rows.index)
        .groupby(trial)
        .agg(correct=("correct", "sum"), items=("correct", "count"), row=("row", "first"))
    )
    lists = lists.reset_index().set_index("row").sort_index().drop(columns="trial")
    if lists["items"].max() > MAX_ITEMS:
        raise InputError(f"A list has {lists['items'].max():,} items; the limit is {MAX_ITEMS:,}.")
    table.notes.append(
        f"Each row was read as one item, and {np.isnan(correct).sum():,} unscored items were left "
        "out of their lists."
    )
    return lists.assign(correct=lists.correct.where(lists["items"] > 0))


def _lists_by_length(table: Table, rows: pd.DataFrame) -> pd.Series:
    length = _reading(table).items or table.complete(
        "items", table.whole_numbers("items", 1, MAX_ITEMS)
    )
    alike = rows.assign(length=length).groupby([*rows.columns, "length"])
    remedy = "Name the column that numbers the lists with --column trial=COLUMN."
    is_uneven = (alike.person.transform("size") % length > 0).to_numpy()
    table.refuse(is_uneven, "correct", "is in a cycle whose rows make no whole lists", remedy)
    return alike.cumcount() // length * (MAX_ITEMS + 1) + length


def _counts_from_proportions(table: Table, score: np.ndarray, items: np.ndarray) -> np.ndarray:
    table.refuse(score > 1, "correct", "is over 1, in a column of proportions")
    known = score[~np.isnan(score)]
    decimals = next((d for d in (2, 3) if np.allclose(known, known.round(d), 0, 1e-9)), 4)
    count = np.round(score * items)
    table.refuse(
        np.abs(score - count / items) > 0.51 * 10.0**-decimals,
        "correct",
        "is not a possible proportion for the length of its list",
        "Check --items or the 'items' column.",
    )
    if np.nanmax(items) > 10**decimals:
        raise InputError(
            f"Column {table.column('correct')!r} has too few decimals to give counts for lists "
            f"of {np.nanmax(items):.0f} items."
        )
    table.notes.append("Scores were read as proportions of the list length.")
    return count
