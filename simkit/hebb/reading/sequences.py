"""The items of a list, from a cell or from a series of columns."""

import ast
import json
import re
import unicodedata
from collections.abc import Sequence
from functools import cache
from itertools import pairwise

import numpy as np
import pandas as pd

from simkit.base.errors import InputError
from simkit.tables.table import Table

type Items = tuple[str, ...]

NO_ANSWER = {"", "na", "n/a", "nan", "none", "null", "undefined"}
SEPARATOR = re.compile(r"\s*[,;|]\s*|\s+")
E_PRIME_KEY = re.compile(r"\{(\w+|\W)\}")
ERASING = {"backspace", "delete"}
SILENT = {"return", "enter", "num_enter", "shift", "lshift", "rshift", "capslock"}


def columns_for(table: Table, option: str, name: str) -> list[str]:
    """In a pattern, * stands for a number."""
    if "*" not in name:
        return [table.column(name)]
    pattern = r"[\W_]*(\d+)[\W_]*".join(map(re.escape, name.split("*", 1)))
    found = [own for x in table.frame.columns if (own := re.fullmatch(pattern, x, re.I))]
    if not found:
        raise InputError(
            f"No column is named like {name!r}, as {option} says, with a number for the *. The "
            f"header row has: {', '.join(table.frame.columns[:40])}."
        )
    return [own[0] for own in sorted(found, key=lambda own: int(own[1]))]


def from_columns(table: Table, columns: Sequence[str]) -> list[Items]:
    """One item in each."""
    rows = zip(*map(table.text, columns), strict=True)
    return [tuple(map(item_of, row)) for row in rows]


def from_cells(cells: np.ndarray, *, are_characters: bool | None = None) -> list[Items]:
    """Unless it is told, items are single characters if nothing stands between them."""
    codes, distinct = pd.factorize(cells)
    parts = [_parts(text) for text in distinct]
    texts = [parts[code][0] for code in codes if len(parts[code]) == 1]
    are_apart = 2 * sum(bool(SEPARATOR.search(text)) for text in texts) > len(texts)

    def items(own: list[str]) -> Items:
        if len(own) != 1:
            return tuple(own)
        if are_apart or are_characters is False:
            words = SEPARATOR.split(own[0])
            return tuple(
                [x for word in words for x in (word if are_characters and word else [word])]
            )
        if len(words := SEPARATOR.split(own[0])) > 2 and max(map(len, words)) == 1:
            return tuple(words)
        return tuple([character.strip() for character in own[0]])

    each = list(map(items, parts))
    return [each[code] for code in codes]


def _parts(text: str) -> list[str]:
    """The items of a list, or of a record of answers; or one text that is still to be split."""
    text = unicodedata.normalize("NFKC", text)  # some keyboards type full-width letters
    if text.casefold() in NO_ANSWER:
        return []
    if (written := _written_list(text)) is not None:
        return _as_typed([item_of(str(part)) for part in written])
    keys = [own[1] or own[0] for own in re.finditer(f"{E_PRIME_KEY.pattern}|.", text.casefold())]
    return ["".join(" " if one == "space" else one for one in _as_typed(keys)).strip("[]()")]


def _written_list(text: str) -> list[object] | None:
    """As JSON or Python writes it."""
    for read in (json.loads, ast.literal_eval) if text[0] in "[({" else ():
        try:
            found = read(text)
        except ValueError, SyntaxError, TypeError, RecursionError, MemoryError:
            continue
        if isinstance(found, dict | list | tuple):
            return list(found.values() if isinstance(found, dict) else found)
    return None


def _as_typed(keys: list[str]) -> list[str]:
    """What is left once the keys that erase and end an answer have done their work."""
    characters = [one.removeprefix("num_") for one in keys if one not in ERASING | SILENT]
    if 2 * sum(len(one) > 1 and one != "space" for one in characters) > len(characters):
        return keys  # words, among which enter is one more
    kept: list[str] = []
    for one in keys:
        if one in ERASING:
            del kept[-1:]
        elif one not in SILENT:
            kept.append(one.removeprefix("num_"))
    return kept


def item_of(text: str) -> str:
    return unicodedata.normalize("NFKC", text).strip().casefold()


def without_blanks(shown: list[Items], recalled: list[Items]) -> tuple[list[Items], list[Items]]:
    """NA and the like are empty places; unless, as the syllable na, one is shown within lists."""
    within = {a for one in set(shown) for a, b in pairwise(one) if b not in NO_ANSWER}
    blanks = NO_ANSWER - within

    @cache
    def cleaned(items: Items) -> Items:
        kept = ["" if item in blanks else item for item in items]
        while kept and not kept[-1]:
            kept.pop()
        return tuple(kept)

    return list(map(cleaned, shown)), list(map(cleaned, recalled))
