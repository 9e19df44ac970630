"""Checked, immutable settings, and their fingerprints."""

import dataclasses
import hashlib
import importlib
import inspect
import json
import sys
from collections.abc import Mapping
from pathlib import Path
from types import CodeType
from typing import Annotated, Any, Self

import cloudpickle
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


def load_object(reference: Any, folder: Path | None = None) -> Any:
    """What `module:object` names, also in `folder` or the working one; anything else is itself."""
    if not isinstance(reference, str):
        return reference
    module, _, name = reference.partition(":")
    sys.path.append(str(folder or Path.cwd()))
    try:
        loaded = importlib.import_module(module)
        if _is_users(loaded):
            cloudpickle.register_pickle_by_value(loaded)  # workers may not have the file
        return getattr(loaded, name)
    except (ImportError, AttributeError, ValueError, TypeError) as error:
        raise InputError(f"Cannot load {reference!r} (expected module:object): {error}.") from None
    finally:
        sys.path.pop()


def plain(value: Any, with_source: bool = False) -> Any:
    """`value` as JSON types. With `with_source`, a user's function stands for what it does."""
    if isinstance(value, Settings):
        value = dict(value)
    elif dataclasses.is_dataclass(value) and not isinstance(value, type):
        value = vars(value) if with_source else getattr(value, "name", repr(value))
    if isinstance(value, Mapping):
        return {str(key): plain(item, with_source) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item, with_source) for item in value]
    if hasattr(value, "tolist"):
        return value.tolist()
    if with_source and hasattr(value, "to_dict") and not isinstance(value, type):
        return plain(value.to_dict(), with_source)
    if with_source and hasattr(value, "__wrapped__"):
        value = inspect.unwrap(value)
    if inspect.isfunction(value):
        name = f"{value.__module__}:{value.__qualname__}"
        return _source(value, set()) if with_source and not name.startswith("simkit.") else name
    if with_source and hasattr(value, "keywords") and hasattr(value, "func"):
        return plain([value.func, value.args, value.keywords], with_source)
    if with_source and callable(value) and inspect.isfunction(type(value).__call__):
        return plain([type(value).__call__, vars(value)], with_source)
    return value if isinstance(value, str | int | float | None) else str(value)


def _source(function: Any, seen: set[Any]) -> Any:
    """A function's code, with the constants and the user's other functions that it refers to."""
    if function in seen:
        return function.__qualname__
    seen.add(function)
    codes, names = [function.__code__], set()
    for code in codes:
        codes += [inner for inner in code.co_consts if isinstance(inner, CodeType)]
        names.update(code.co_names)
    used = {name: function.__globals__[name] for name in names & function.__globals__.keys()}
    used |= inspect.getclosurevars(function).nonlocals
    for name, module in list(used.items()):
        if inspect.ismodule(module):
            del used[name]
            if _is_users(module):
                used |= {f"{name}.{k}": v for k, v in vars(module).items() if k in names}

    def described(value: Any) -> Any:
        value = inspect.unwrap(value) if callable(value) else value
        if inspect.isfunction(value) and _is_users(inspect.getmodule(value)):
            return _source(value, seen)
        if inspect.isclass(value) and _is_users(inspect.getmodule(value)):
            return [
                _source(method, seen)
                for method in vars(value).values()
                if inspect.isfunction(method)
            ]
        return getattr(value, "__qualname__", None) or plain(value, True)

    def constant(value: Any) -> str:
        return repr(sorted(map(repr, value)) if isinstance(value, frozenset) else value)

    body = [
        [c.co_code.hex(), c.co_names, [constant(k) for k in c.co_consts if type(k) is not CodeType]]
        for c in codes
    ]
    defaults = plain([function.__defaults__, function.__kwdefaults__], True)
    return [body, defaults, {name: described(value) for name, value in used.items()}]


def _is_users(module: Any) -> bool:
    name = getattr(module, "__name__", "").partition(".")[0]
    installed = "site-packages" in (getattr(module, "__file__", None) or "")
    return not (installed or name == "simkit" or name in sys.stdlib_module_names)


def fingerprint(*values: Any) -> int:
    """A 64-bit number that is the same in every process, for seeds and stored results."""
    text = json.dumps(plain(values, with_source=True), sort_keys=True)
    return int.from_bytes(hashlib.sha256(text.encode()).digest()[:8])


def flag(name: str, repeated: bool = False) -> str:
    """A setting's option. One that takes a NAME=VALUE at a time is singular: --column, --prior."""
    return "--" + (name.removesuffix("s") if repeated else name).replace("_", "-")
