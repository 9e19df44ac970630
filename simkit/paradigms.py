"""The registry: the one place outside their own folders that knows the paradigms."""

from collections.abc import Callable, Iterator
from importlib import import_module
from pathlib import Path

from simkit.base.errors import InputError, refuse_unknown
from simkit.base.user_code import find_object
from simkit.study.paradigm import Paradigm

BUILT_IN = {"hebb": "simkit.hebb.paradigm", "category": "simkit.category.paradigm"}


def built_in() -> Iterator[Paradigm]:
    """Each is imported only when it is reached. The first that can serve is the default."""
    return map(find, BUILT_IN)


def find(reference: object, folder: Path | None = None) -> Paradigm:
    """By its name, as `module:object` in `folder`, or itself. None is the default."""
    reference = next(iter(BUILT_IN)) if reference is None else reference
    if isinstance(reference, str) and ":" not in reference:
        refuse_unknown("paradigm", [reference], BUILT_IN)
        paradigm: Paradigm = import_module(BUILT_IN[reference]).PARADIGM
        return paradigm
    return find_object(reference, "paradigm", {}, Paradigm, folder)


def first(reference: object, can: Callable[[Paradigm], bool], what: str) -> Paradigm:
    """The paradigm named; or, if none is, the first that `can`. `what` words a refusal."""
    for paradigm in built_in() if reference is None else [find(reference)]:
        if can(paradigm):
            return paradigm
    named = (
        "No paradigm has" if reference is None else f"The {find(reference).name} paradigm has no"
    )
    raise InputError(f"{named} {what}.")


def with_command(command: str, reference: object = None) -> Paradigm:
    return first(reference, lambda paradigm: command in paradigm.commands, f"command {command}")
