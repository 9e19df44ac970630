"""Checked, immutable settings."""

import dataclasses
from collections.abc import Mapping
from typing import Annotated, Any, Self, get_args, get_origin

import pydantic
from pydantic import Field
from pydantic.fields import FieldInfo

from simkit.base.errors import InputError, refuse_unknown

MAX_NUMBER = 10**12  # no count, cost or rate needs more, and arithmetic on it stays exact
MAX_WORKERS = 1024

Proportion = Annotated[float, Field(ge=0, le=1)]


class Settings(pydantic.BaseModel):
    """A field's docstring is its help text on the command line."""

    model_config = pydantic.ConfigDict(
        frozen=True,
        extra="forbid",
        allow_inf_nan=False,
        arbitrary_types_allowed=True,
        coerce_numbers_to_str=True,
        use_attribute_docstrings=True,
    )

    def __init__(self, /, **values: Any) -> None:
        fields = type(self).model_fields
        if self.model_config["extra"] == "forbid":
            refuse_unknown("setting", values, fields)
        try:
            super().__init__(**values)
        except pydantic.ValidationError as error:
            first = error.errors()[0]
            name = ".".join(map(str, first["loc"]))
            if first["type"] == "missing":
                raise InputError(f"The setting {name} is needed.") from None
            raise InputError(f"Setting {name} = {first['input']!r}: {first['msg']}.") from None
        for name, value in self.given().items():
            if name != "seed" and _is_too_large(value):
                raise InputError(f"Setting {name} = {value!r}: the limit is {MAX_NUMBER:,}.")

    def replace(self, **values: Any) -> Self:
        return type(self)(**self.given() | values)

    def given(self) -> dict[str, Any]:
        """The settings that were set, rather than left to their defaults."""
        return {name: value for name, value in self if name in self.model_fields_set}


def _is_too_large(value: Any) -> bool:
    if isinstance(value, Mapping):
        value = list(value.values())
    if isinstance(value, list | tuple):
        return any(map(_is_too_large, value))
    return isinstance(value, int | float) and abs(value) > MAX_NUMBER


def check_workers(workers: int | None) -> None:
    if workers is not None and workers not in range(1, MAX_WORKERS + 1):
        raise InputError(f"workers must be from 1 to {MAX_WORKERS:,}, not {workers!r}.")


def split(values: Mapping[str, Any], *kinds: type[Settings]) -> list[Any]:
    """Build each kind of settings from the keywords that belong to it."""
    known = [name for kind in kinds for name in kind.model_fields]
    refuse_unknown("setting", values, known)
    return [kind(**{k: v for k, v in values.items() if k in kind.model_fields}) for kind in kinds]


def flag(name: str, *, repeated: bool = False) -> str:
    """A setting's option. One that takes a NAME=VALUE at a time is singular: --column, --prior."""
    return "--" + (name.removesuffix("s") if repeated else name).replace("_", "-")


def plain(value: Any) -> Any:
    """Settings as JSON types. A model, a likelihood or a function stands for its name."""
    if isinstance(value, Settings):
        value = dict(value)
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if hasattr(value, "__qualname__"):
        return f"{value.__module__}:{value.__qualname__}"
    if dataclasses.is_dataclass(value):
        return getattr(value, "name", repr(value))
    if hasattr(value, "tolist"):
        return value.tolist()
    return value if isinstance(value, str | int | float | None) else str(value)


def merged(values: list[Any]) -> Any:
    """Several sets of plain settings as one, in which a setting that varies is a list."""
    if all(isinstance(value, dict) for value in values):
        names = dict.fromkeys(name for value in values for name in value)
        return {name: merged([value[name] for value in values if name in value]) for name in names}
    distinct = list({repr(value): value for value in values}.values())
    return distinct[0] if len(distinct) == 1 else distinct


def forms_of(field: FieldInfo) -> list[Any]:
    """A field's type; and if it is a union, each type in that, without its limits."""
    forms = [field.annotation, *get_args(field.annotation)]
    return [get_args(form)[0] if get_origin(form) is Annotated else form for form in forms]


def takes_list(field: FieldInfo) -> bool:
    return any(get_origin(form) in (list, tuple) for form in forms_of(field))


def takes_one_at_a_time(field: FieldInfo) -> bool:
    """Whether its option is given once for each value, which keeps `--group a FILE` plain."""
    return takes_list(field) and str in forms_of(field)


def nested(flat: Any) -> Any:
    """Dotted names, as the command line gives them, as tables within tables."""
    if not isinstance(flat, Mapping):
        return flat
    found: dict[str, Any] = {}
    for name, value in flat.items():
        *path, last = [name] if isinstance(value, Mapping) else str(name).split(".")
        table = found
        for part in path:
            table = table.setdefault(part, {})
            if not isinstance(table, dict):
                raise InputError(f"{part} cannot be both a value and a table, as in {name}.")
        if last in table:
            raise InputError(f"{name} cannot be both a value and a table.")
        table[last] = value
    return found
