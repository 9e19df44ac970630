"""Checked, immutable settings."""

from collections.abc import Mapping
from typing import Annotated, Any, Self

import pydantic
from pydantic import Field

from simkit.errors import InputError, unknown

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

    def __init__(self, **values: Any) -> None:
        fields = type(self).model_fields
        if self.model_config["extra"] == "forbid":
            for name in values.keys() - fields.keys():
                raise unknown("setting", name, fields)
        try:
            super().__init__(**values)
        except pydantic.ValidationError as error:
            first = error.errors()[0]
            name = ".".join(map(str, first["loc"]))
            if first["type"] == "missing":
                raise InputError(f"The setting {name} is needed.") from None
            raise InputError(f"Setting {name} = {first['input']!r}: {first['msg']}.") from None

    def replace(self, **values: Any) -> Self:
        return type(self)(**self.given() | values)

    def given(self) -> dict[str, Any]:
        """The settings that were set, rather than left to their defaults."""
        return {name: value for name, value in self if name in self.model_fields_set}


def split(values: Mapping[str, Any], *kinds: type[Settings]) -> list[Any]:
    """Build each kind of settings from the keywords that belong to it."""
    known = [name for kind in kinds for name in kind.model_fields]
    for name in values.keys() - known:
        raise unknown("setting", name, known)
    return [kind(**{k: v for k, v in values.items() if k in kind.model_fields}) for kind in kinds]


def flag(name: str, repeated: bool = False) -> str:
    """A setting's option. One that takes a NAME=VALUE at a time is singular: --column, --prior."""
    return "--" + (name.removesuffix("s") if repeated else name).replace("_", "-")
