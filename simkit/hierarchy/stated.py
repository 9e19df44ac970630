"""What the tables of a truth say: its factors, and the values of each cell.

A level's table may hold tables of another factor's levels, which then speak of that combination.
"""

import itertools
import math
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from simkit.base.errors import InputError, refuse_unknown
from simkit.experiment.layout import BETWEEN, LIST, WITHIN, Factor, Layout
from simkit.hierarchy.model import Model

SHORTHANDS = {  # a table of levels, for a factor of this name and role
    "groups": ("group", BETWEEN),
    "conditions": ("condition", WITHIN),
    "lists": ("repeated_list", LIST),
}
TABLES = (*SHORTHANDS, BETWEEN, WITHIN)  # the last two hold tables of named factors

Given = dict[str, float]  # the values that a user set, by the name of a parameter or a unit


class Statement(NamedTuple):
    where: dict[str, str]  # the levels that it speaks of, by factor
    values: Given


def factors_in(table: Mapping[str, Any]) -> list[Factor]:
    found = [Factor(name, role, tuple(levels)) for name, role, levels in _factor_tables(table)]
    if len({factor.name for factor in found}) < len(found):
        raise InputError("The truth has two factors of one name.")
    return found


def statements(
    table: Mapping[str, Any], layout: Layout, where: dict[str, str] | None = None
) -> Iterator[Statement]:
    where = where or {}
    yield Statement(where, {k: number(k, x) for k, x in table.items() if k not in TABLES})
    for name, role, levels in _factor_tables(table):
        alike = layout.names(role)
        factors = {x.name: x for x in layout.factors if x.name not in where}
        name = alike[0] if len(alike) == 1 and name not in factors else name
        refuse_unknown("factor in the truth", [name], factors or ["(none is left)"])
        refuse_unknown(f"level of {name} in the truth", levels, factors[name].levels)
        for level, inner in levels.items():
            yield from statements(inner, layout, where | {name: level})


def values_in(cell: dict[str, str], every: list[Statement], model: Model) -> Given:
    """For each parameter, what the statement that speaks of the most of its levels says."""
    said: dict[str, list[tuple[dict[str, str], str, float]]] = {}
    for where, values in (one for one in every if one.where.items() <= cell.items()):
        for one, other in itertools.combinations(values, 2):
            if parameter_of(model, one) == parameter_of(model, other):
                raise InputError(
                    f"The truth sets both {one} and {other}, which are the same thing."
                )
        for name, value in values.items():
            said.setdefault(parameter_of(model, name), []).append((where, name, value))
    found = {}
    for own in said.values():
        last = [one for one in own if not any(one[0].items() < x[0].items() for x in own)]
        if len({one[1:] for one in last}) > 1:
            both = " and for ".join(", ".join(where.values()) for where, _, _ in last)
            raise InputError(
                f"The truth sets {last[0][1]} for {both}, so it is unclear in "
                f"{', '.join(cell.values())}. Set it for that combination too, as in "
                f"groups.GROUP.conditions.CONDITION.{last[0][1]}."
            )
        found[last[0][1]] = last[0][2]
    return found


def parameter_of(model: Model, name: str) -> str:
    return model.units[name].mean.name if name in model.units else name


def number(name: str, value: Any) -> float:
    is_number = isinstance(value, int | float | np.number) and not isinstance(value, bool)
    if not is_number or not math.isfinite(value):
        raise InputError(f"The truth {name} must be a number, not {value!r}.")
    return float(value)


def _factor_tables(table: Mapping[str, Any]) -> Iterator[tuple[str, str, dict[str, Any]]]:
    for key in (key for key in table if key in TABLES and table[key]):
        named = {SHORTHANDS[key][0]: table[key]} if key in SHORTHANDS else _tables(key, table[key])
        for name, levels in named.items():
            yield name, SHORTHANDS[key][1] if key in SHORTHANDS else key, _tables(key, levels)


def _tables(key: str, value: Any) -> dict[str, Any]:
    if (
        not value
        or not isinstance(value, dict)
        or not all(isinstance(x, dict) for x in value.values())
    ):
        example = "NAME" if key in SHORTHANDS else "FACTOR.LEVEL"
        raise InputError(
            f"In the truth, {key} needs a table for each level: [truth.{key}.{example}]."
        )
    return {str(name): inner for name, inner in value.items()}
