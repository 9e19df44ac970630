"""Settings and code as plain values, and the hashes of those that key seeds and results."""

import dataclasses
import hashlib
import inspect
import json
from collections.abc import Mapping
from types import CodeType
from typing import Any

from simkit.settings import Settings
from simkit.user_code import is_users


def fingerprint(*values: Any) -> int:
    """A 64-bit number that is the same in every process, for seeds and stored results."""
    text = json.dumps(plain(values, with_source=True), sort_keys=True)
    return int.from_bytes(hashlib.sha256(text.encode()).digest()[:8])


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
            if is_users(module):
                used |= {f"{name}.{k}": v for k, v in vars(module).items() if k in names}

    def described(value: Any) -> Any:
        value = inspect.unwrap(value) if callable(value) else value
        if inspect.isfunction(value) and is_users(inspect.getmodule(value)):
            return _source(value, seen)
        if inspect.isclass(value) and is_users(inspect.getmodule(value)):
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
