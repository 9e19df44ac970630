"""Formulas, such as `onset ~ condition + span`. They are parsed, and never evaluated."""

import re
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np

from simkit.base.errors import InputError

MAX_LENGTH = 300  # characters
MAX_PRODUCTS = 8  # each of which may double the number of terms
AS_FACTOR, SQUARE = "C", "square"
TRANSFORMS: dict[str, Callable[[np.ndarray], np.ndarray]] = {"log": np.log, "sqrt": np.sqrt}
UNCHANGED = ("scale", "center")  # as every covariate is standardised
NAME = r"\s*(`[^`]+`|[^\W\d][\w.]*)\s*"
ALLOWED = "A formula may name columns, and use +, *, :, log(x), sqrt(x), I(x^2), scale(x) and C(x)."


class Part(NamedTuple):
    column: str
    transform: str = ""

    def __str__(self) -> str:
        if self.transform == SQUARE:
            return f"{self.column}^2"
        return f"{self.transform}({self.column})" if self.transform else self.column


class Formula(NamedTuple):
    subject: str  # an effect, or the share
    terms: tuple[tuple[Part, ...], ...]  # each a product


@cache
def parsed(text: str) -> Formula:
    import formulaic  # only a formula waits for it

    def refusal(why: str) -> InputError:
        return InputError(f"Cannot use the formula {text[:MAX_LENGTH]!r}: {why}")

    subject, *right = (side.strip() for side in text.split("~"))
    if len(right) != 1 or not subject or not right[0]:
        raise refusal("write an effect, ~, and what it depends on, as in 'onset ~ condition'.")
    bare = re.sub(rf"`[^`]*`|I\({NAME}(\^|\*\*)\s*2\s*\)", "x", right[0])
    if "|" in bare:
        raise refusal("leave out the part with |. Differences between people are always fitted.")
    if len(text) > MAX_LENGTH or len(re.findall("[*:/%]", bare)) > MAX_PRODUCTS:
        raise refusal(f"the limits are {MAX_LENGTH} characters and {MAX_PRODUCTS} products.")
    if re.search(r"\^|\*\s*\*", bare):
        raise refusal(ALLOWED)
    try:
        terms = [list(term.factors) for term in formulaic.SimpleFormula.from_spec(right[0])]
    except Exception:  # its parser raises several kinds, and each means the same to a user
        raise refusal(f"it cannot be parsed. {ALLOWED}") from None
    found = []
    for factors in (own for own in terms if [x.expr for x in own] != ["1"]):
        parts = [_part(x.expr, x.eval_method.value) for x in factors]
        if None in parts:
            raise refusal(f"it has {factors[parts.index(None)].expr!r}. {ALLOWED}")
        found.append(tuple(filter(None, parts)))
    return Formula(subject, tuple(found))


def _part(text: str, kind: str) -> Part | None:
    if kind == "lookup":
        return Part(text)
    if squared := re.fullmatch(rf"I\({NAME}(?:\^|\*\*)\s*2\s*\)", text):
        return Part(squared[1].strip("`"), SQUARE)
    call = re.fullmatch(rf"(\w+)\({NAME}\)", text)
    if call and call[1] in (*TRANSFORMS, *UNCHANGED, AS_FACTOR):
        return Part(call[2].strip("`"), "" if call[1] in UNCHANGED else call[1])
    return None
