"""The registry: the one place outside their own folders that knows the paradigms."""

from collections.abc import Callable, Iterator, Mapping
from importlib import import_module
from pathlib import Path
from typing import Any

from simkit.base.errors import InputError, refuse_unknown
from simkit.base.user_code import find_object
from simkit.study.paradigm import Paradigm
from simkit.tables.options import Reading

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


def ranked(
    command: str, reference: object, data: object, options: Mapping[str, Any]
) -> list[Paradigm]:
    """The paradigm named; or else those that have the options, first as the columns suggest."""
    default = first(reference, lambda one: command in one.commands, f"command {command}")
    able = [one for one in built_in() if command in one.commands]
    if reference is not None or len(able) == 1:
        return [default]
    reading = Reading(**{k: x for k, x in options.items() if k in Reading.model_fields})
    suggested = _suggested(data, reading)
    able.sort(key=lambda one: one not in suggested)

    def has_options(one: Paradigm) -> bool:
        known = one.commands[command].settings.model_fields | one.reading.model_fields
        return options.keys() <= known.keys()

    return list(filter(has_options, able)) or able[:1]


def refuse_others(paradigm: Paradigm, data: object, reading: Reading) -> None:
    """Refuse data whose columns are those of another paradigm."""
    if (suggested := _suggested(data, reading)) and paradigm not in suggested:
        raise InputError(
            f"These trials are of another task: {suggested[0].title}, and not {paradigm.title}."
        )


def _suggested(data: object, reading: Reading) -> list[Paradigm]:
    from simkit.experiment.columns import columns_of  # only data wait for pandas

    likely = [name for one in built_in() for name in ("participant", *one.telltales)]
    columns = columns_of(data, likely, reading)
    return [one for one in built_in() if columns & set(one.telltales)]
