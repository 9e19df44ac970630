"""Turn the lists in a study into a grid of cells."""

import itertools
import math
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from simkit.base.errors import InputError
from simkit.base.settings import plain
from simkit.base.user_code import load_object
from simkit.study.study_file import Study

MAX_GRID_CELLS = 2_000
SECTIONS = ("design", "truth", "analysis", "decision")
OBJECTS = {"model", "models", "likelihood", "exclude", "function"}  # may be module:object

Address = tuple[str, ...]


class Cell(NamedTuple):
    axes: dict[str, Any]
    design: dict[str, Any]
    truth: dict[str, Any]
    analysis: dict[str, Any]
    decision: dict[str, Any]


def cells_of(study: Study, folder: Path, lists: Collection[str]) -> list[Cell]:
    """Files and modules are looked for in `folder`. `lists` are the keys whose value is a list."""
    tree = {section: getattr(study, section) for section in SECTIONS}
    axes = dict(_axes(tree, (), lists))
    for address, levels in axes.items():
        if not levels or len({repr(plain(level)) for level in levels}) < len(levels):
            raise InputError(f"The list {'.'.join(address)} is empty, or has a value twice.")
    if (size := math.prod(map(len, axes.values()))) > MAX_GRID_CELLS:
        raise InputError(f"The grid has {size:,} cells; the limit is {MAX_GRID_CELLS:,}.")
    grid = []
    for combination in itertools.product(*axes.values()):
        chosen = dict(zip(axes, combination, strict=True))
        labels = {_column(address, list(axes)): _label(level) for address, level in chosen.items()}
        grid.append(Cell(labels, **_filled(tree, (), chosen, folder)))
    return grid


def _axes(
    value: Any, address: Address, lists: Collection[str]
) -> Iterator[tuple[Address, list[Any]]]:
    if isinstance(value, dict):
        for name, item in value.items():
            yield from _axes(item, (*address, name), lists)
    elif isinstance(value, list) and _is_axis(value, address, lists):
        yield address, value


def _is_axis(value: list[Any], address: Address, lists: Collection[str]) -> bool:
    """Where one value is itself a list, only a list of lists is an axis."""
    if address[-1] == "exclude" and not all(callable(x) or isinstance(x, str) for x in value):
        raise InputError(
            "analysis.exclude names a function of the trials, as module:function. It cannot list "
            "people, since simulated people are not yours."
        )
    is_nested = any(isinstance(item, list | tuple) for item in value)
    if "priors" in address:
        return is_nested or address[-1].endswith("_sd")  # whose prior is one number
    if address[-1] in lists:
        return is_nested
    if is_nested:
        raise InputError(
            f"{'.'.join(address)} takes one value, or a list of them as in [5, 6]; not a list of "
            "lists."
        )
    return True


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
    if address[1] in ("groups", "conditions", "lists") and len(address) == 4:
        return f"{address[3]}[{address[2]}]"
    if len(address) > 2:
        return ".".join(address[1:])
    twins = sum(len(other) == 2 and other[1] == address[1] for other in addresses)
    return ".".join(address) if twins > 1 else address[1]


def _label(level: Any) -> Any:
    level = plain(level)
    if isinstance(level, list):
        return ", ".join(map(str, level))
    return str(level) if isinstance(level, dict) else level
