"""Turn the lists in a study into a grid of cells."""

import itertools
import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from simkit.errors import InputError
from simkit.settings import plain
from simkit.study.spec import Study
from simkit.user_code import load_object

MAX_CELLS = 2_000
SECTIONS = ("design", "truth", "analysis", "decision")
LISTS = {"models", "contrast", "region", "begun_by", "groups", "classifiers"}
OBJECTS = {"model", "models", "exclude", "function"}

Address = tuple[str, ...]


class Cell(NamedTuple):
    axes: dict[str, Any]
    design: dict[str, Any]
    truth: dict[str, Any]
    analysis: dict[str, Any]
    decision: dict[str, Any]


def cells(study: Study, folder: Path) -> list[Cell]:
    """Files and modules that the study names are looked for in `folder`."""
    tree = {section: getattr(study, section) for section in SECTIONS}
    axes = dict(_axes(tree, ()))
    for address, levels in axes.items():
        if not levels or len({repr(plain(level)) for level in levels}) < len(levels):
            raise InputError(f"The list {'.'.join(address)} is empty, or has a value twice.")
    if (size := math.prod(map(len, axes.values()))) > MAX_CELLS:
        raise InputError(f"The grid has {size:,} cells; the limit is {MAX_CELLS:,}.")
    grid = []
    for combination in itertools.product(*axes.values()):
        chosen = dict(zip(axes, combination, strict=True))
        labels = {_column(address, list(axes)): _label(level) for address, level in chosen.items()}
        grid.append(Cell(labels, **_filled(tree, (), chosen, folder)))
    return grid


def _axes(value: Any, address: Address) -> Iterator[tuple[Address, list[Any]]]:
    if isinstance(value, dict):
        for name, item in value.items():
            yield from _axes(item, (*address, name))
    elif isinstance(value, list):
        if address[-1] == "exclude" and not all(callable(x) or isinstance(x, str) for x in value):
            raise InputError(
                "analysis.exclude names a function of the trials, as module:function. It cannot "
                "list people, since simulated people are not yours."
            )
        is_pair = address[-2:-1] == ("priors",) and not address[-1].endswith("_sd")
        # Where one value is itself a list, only a list of lists is an axis.
        if not (is_pair or address[-1] in LISTS) or (value and isinstance(value[0], list | tuple)):
            if (
                "priors" not in address
                and address[-1] not in LISTS
                and any(isinstance(x, list) for x in value)
            ):
                raise InputError(
                    f"{'.'.join(address)} takes one value, or a list of them as in [5, 6]; not a "
                    "list of lists."
                )
            yield address, value


def _filled(value: Any, address: Address, chosen: dict[Address, Any], folder: Path) -> Any:
    value = chosen.get(address, value)
    if isinstance(value, dict):
        return {
            name: _filled(item, (*address, name), chosen, folder) for name, item in value.items()
        }
    if address == ("truth", "pilot") and isinstance(value, str | Path):
        return folder / value
    if len(address) == 2 and address[1] in OBJECTS:

        def loaded(item: Any) -> Any:
            return load_object(item, folder) if isinstance(item, str) and ":" in item else item

        return list(map(loaded, value)) if isinstance(value, list) else loaded(value)
    return value


def _column(address: Address, addresses: list[Address]) -> str:
    """An axis goes by its own key, unless that is ambiguous or hides what it belongs to."""
    if address[1] == "groups" and len(address) == 4:
        return f"{address[3]}[{address[2]}]"
    if len(address) > 2:
        return ".".join(address[1:])
    twins = sum(len(other) == 2 and other[1] == address[1] for other in addresses)
    return ".".join(address) if twins > 1 else address[1]


def _label(level: Any) -> Any:
    level = plain(level)
    return (
        ", ".join(map(str, level))
        if isinstance(level, list)
        else str(level)
        if isinstance(level, dict)
        else level
    )
