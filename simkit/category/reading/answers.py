"""Each row's right answer and response."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from simkit.base.errors import InputError, unknown
from simkit.base.names import key
from simkit.category.reading.dataset import check_count
from simkit.tables.cells import MISSING, RIGHT, WRONG
from simkit.tables.table import Table, among, levels

TARGET, OTHER = ("target",), ("nontarget", "nottarget", "distractor", "other")
UNANSWERED = dict.fromkeys(("timeout", "time-out", "too slow", "no response"), "")
NEEDS_RESPONSE = (
    "With more than two categories, 'correct' cannot tell which wrong answer was given. Name the "
    "column of the response itself with --column response=COLUMN."
)


class Answers(NamedTuple):
    target: np.ndarray
    response: np.ndarray
    names: Sequence[str] = ()  # of the categories, if all of them count


def read_answers(table: Table, target_category: str | None, expected: Sequence[str]) -> Answers:
    """`expected` are the categories of the task, where a few trials may not show them all."""
    if target_category is not None:
        target, response, names = _by_name(table, _categories(table))
        if target_category not in names:
            raise unknown("target category", target_category, names[:50])
        code = names.index(target_category)
        return Answers(1.0 * (target == code), np.where(response >= 0, response == code, np.nan))
    if not _all_count(table):
        return _with_target(table)
    names = _categories(table)
    if set(names) <= set(expected):
        return _by_name(table, expected)
    check_count(len(names))
    if len(names) == 2:
        category = table.text("category")
        names.sort(key=lambda name: -(category == name).sum())
        table.notes.append(f"For sensitivity and specificity, the target is {names[1]!r}.")
    return _by_name(table, names)


def _all_count(table: Table) -> bool:
    if not (table.find("category") and table.find("target")):
        return bool(table.find("category"))
    answers = set(table.text("response")) if table.find("response") else set()
    return len(answers & set(table.text("category")) - {""}) > 2


def _categories(table: Table) -> list[str]:
    name = _category_column(table)
    return levels(table.complete(name, table.labels(name)))[1]


def _by_name(table: Table, names: Sequence[str]) -> Answers:
    index = pd.Index(names, dtype=object)
    target = index.get_indexer(table.text(_category_column(table))).astype(float)
    if not table.find("response") and table.find("correct"):
        if len(names) > 2:
            raise InputError(NEEDS_RESPONSE)
        return Answers(target, 1 - np.abs(target - _correct(table)), names)
    text = table.recoded("response", UNANSWERED).text("response")
    if (other := table.meaning_of_others("response")) is not None:
        text = np.where(among(text, names) | table.is_blank("response") | (text == ""), text, other)
    response = index.get_indexer(text)
    blank = among(text, (x for x in set(text) if x.casefold() in MISSING))
    remedy = (
        f"Say which it means, as in --value 'response:KEY={names[0]}'. Mark no answer as in "
        "--value response:0=NA."
    )
    table.refuse_strays((response < 0) & ~blank, "response", "is not one of the categories", remedy)
    return Answers(target, np.where(response < 0, np.nan, response), names)


def _with_target(table: Table) -> Answers:
    target = table.complete("target", table.flags("target", TARGET, OTHER))
    if table.find("response") or not table.find("correct"):
        response = table.recoded("response", UNANSWERED).flags("response", TARGET, OTHER)
        if table.find("correct"):
            correct = _correct(table)
            differs = np.isfinite(response + correct) & ((response == target) != (correct == 1))
            remedy = "1 in 'response' must mean 'said target', whichever button that was."
            table.refuse(differs, "correct", "disagrees with the target and the response", remedy)
        return Answers(target, response)
    if table.find("category") and len(set(table.text("category"))) > 2:
        raise InputError(NEEDS_RESPONSE)
    table.notes.append(
        "Responses were derived from 'correct', taking the task to have two answers."
    )
    return Answers(target, 1 - np.abs(target - _correct(table)))


def _correct(table: Table) -> np.ndarray:
    return table.recoded("correct", UNANSWERED).flags("correct", RIGHT, WRONG)


def right_of_several(
    table: Table, target_category: str | None, target: np.ndarray, response: np.ndarray
) -> np.ndarray | None:
    """Where people chose among more than two categories, whether each answer was right."""
    if target_category is None and not table.find("category"):
        return None
    name = _category_column(table)
    category = table.text(name)
    known = set(category) - {""}
    if len(known) <= 2:
        return None
    if target_category is not None:
        answer = table.text("response") if table.find("response") else category[:0]
        return category == answer if len(set(answer) & known) > 2 else None
    # Someone has reduced the task to two answers, and kept the real ones in another column.
    for column in table.frame.columns:
        has_few_values = table.frame[column].nunique() <= 2 * len(known)
        if key(column) != key(table.column(name)) and has_few_values:
            answer = table.text(column)
            says_target = among(answer, set(category[target == 1]))
            if len(set(answer) & known) > 2 and (says_target == (response == 1)).all():
                return category == answer
    return None


def _category_column(table: Table) -> str:
    return "category" if table.find("category") or not table.find("target") else "target"
