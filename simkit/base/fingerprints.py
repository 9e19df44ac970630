"""A hash of settings, data and the user's code, under which results are kept.

The source files of the user's modules go into it whole. A notebook has no file, and a running
program can change a value that no file shows, so each of the user's functions also brings its
compiled code and the values that it reads.
"""

import contextlib
import copy
import dis
import hashlib
import importlib.util
import sys
from collections.abc import Collection, Iterator, Mapping
from functools import cached_property
from pathlib import Path
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any, NamedTuple

import numpy as np

from simkit.base.settings import Settings
from simkit.base.source_files import digest_of, is_users, is_users_file, package_location

# Python's own bookkeeping in a class: none of it bears on a result.
CLASS_BOOKKEEPING = {
    "__dict__",
    "__weakref__",
    "__slotnames__",
    "__firstlineno__",
    "_abc_impl",
    "__signature__",
    "__annotate_func__",
    "__annotations_cache__",
}
FILLER_STEPS = {"EXTENDED_ARG", "PUSH_NULL"}  # of compiled code


def fingerprint(*values: Any) -> str:
    """The same in every process, until something changes that the values depend on."""
    return _Survey().digest(values)[:16]


class UsersModules(NamedTuple):
    needed: dict[str, ModuleType]
    imported_inside: dict[str, ModuleType]  # those of them that a function imports as it runs


def users_modules(*values: Any) -> UsersModules:
    """The user's modules that the values need. This imports those named inside functions."""
    survey = _Survey()
    survey.digest(values)

    def within(packages: Collection[str]) -> dict[str, ModuleType]:
        loaded = dict(sys.modules)
        return {name: x for name, x in loaded.items() if name.partition(".")[0] in packages}

    return UsersModules(within(survey.packages), within(survey.imported_inside))


class _Survey:
    def __init__(self) -> None:
        self.packages: dict[str, str] = {}  # the user's, each with the hash of its files
        self.imported_inside: set[str] = set()
        self._known: dict[int, tuple[Any, str]] = {}  # holding a value keeps its id its own

    def digest(self, value: Any) -> str:
        if isinstance(value, str | bytes | int | float | complex | None):
            return repr(value)
        if id(value) not in self._known:
            self._known[id(value)] = value, "itself"
            text = " ".join([type(value).__name__, *map(self.digest, self._parts(value))])
            self._known[id(value)] = value, hashlib.sha256(text.encode()).hexdigest()
        return self._known[id(value)][1]

    def _parts(self, value: Any) -> list[Any]:
        if isinstance(value, Settings):
            return [dict(value)]
        if isinstance(value, Mapping):
            return sorted(map(self.digest, value.items()))
        if isinstance(value, set | frozenset):
            return sorted(map(self.digest, value))
        if isinstance(value, list | tuple):
            return list(value)
        if isinstance(value, np.ndarray):
            content = (
                value.tolist()
                if value.dtype == object
                else hashlib.sha256(value.tobytes()).digest()
            )
            return [str(value.dtype), value.shape, content]
        if isinstance(value, CodeType):
            return [value.co_code, value.co_names, value.co_consts]
        if isinstance(value, FunctionType):
            return self._function(value)
        if isinstance(value, ModuleType):
            return [value.__name__, self._source(value.__name__)]
        if isinstance(value, type):
            return self._class(value)
        return _state(value)

    def _source(self, module: str) -> str:
        """A library stands for its version. A script is left out: it holds the study's size too."""
        name = module.partition(".")[0]
        location = package_location(name)
        if name == "__main__" or location is None:
            return ""
        if not is_users_file(location):
            return str(vars(sys.modules[name]).get("__version__"))
        if name not in self.packages:
            self.packages[name] = digest_of(location)
        return self.packages[name]

    def _class(self, kind: type) -> list[Any]:
        named = [kind.__qualname__, self._source(kind.__module__)]
        module = sys.modules.get(kind.__module__)
        if module and not is_users(module):
            return named
        own = {
            name: value
            for name, value in vars(kind).items()
            if name not in CLASS_BOOKKEEPING and not name.startswith("__pydantic")
        }
        return [*named, kind.__bases__, own]

    def _function(self, function: FunctionType) -> list[Any]:
        code = function.__code__
        parts = [function.__qualname__, self._source(function.__module__ or ""), code]
        users = is_users_file(Path(code.co_filename))
        if not users and "<locals>" not in code.co_qualname:
            return parts
        reads = {}
        for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
            with contextlib.suppress(ValueError):  # not assigned yet
                reads[name] = cell.cell_contents
        names = {name for inner in _nested(code) for name in inner.co_names}
        if users:
            reads |= {name: x for name, x in function.__globals__.items() if name in names}
            for name, module in _imported_inside(function).items():
                reads[f"import {name}"] = module
                self.imported_inside.add(name.partition(".")[0])
        return [*parts, function.__defaults__, function.__kwdefaults__, _attributes(reads, names)]


def _attributes(reads: dict[str, Any], names: set[str]) -> dict[str, Any]:
    """Add what a function may take from the user's modules, as in `lab.limits.FLOOR`."""
    found = dict(reads)
    waiting = list(reads.values())
    opened = set()
    for module in waiting:
        if isinstance(module, ModuleType) and module not in opened and is_users(module):
            opened.add(module)
            used = {f"{module.__name__}.{k}": x for k, x in vars(module).items() if k in names}
            found |= used
            waiting += used.values()
    return found


def _nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _nested(constant)


def _imported_inside(function: FunctionType) -> dict[str, ModuleType]:
    """Import now those of the user's modules that the function will import when it runs."""
    modules = {}
    for name, members in _imports(function.__code__):
        # The function itself may expect the failure, and will otherwise report it.
        with contextlib.suppress(Exception):
            full = importlib.util.resolve_name(name, function.__globals__.get("__package__"))
            spec = importlib.util.find_spec(full.partition(".")[0])
            if spec and is_users_file(Path(_location(spec))):
                __import__(full, fromlist=members)
                modules[full] = sys.modules[full]
    return modules


def _location(spec: Any) -> str:
    """A module that is built into Python has none, and raises StopIteration."""
    return spec.origin if spec.has_location else next(iter(spec.submodule_search_locations or ()))


def _imports(code: CodeType) -> Iterator[tuple[str, tuple[str, ...]]]:
    for inner in _nested(code):
        steps = [step for step in dis.get_instructions(inner) if step.opname not in FILLER_STEPS]
        for level, members, step in zip(steps, steps[1:], steps[2:], strict=False):
            if step.opname == "IMPORT_NAME":
                yield "." * level.argval + step.argval, members.argval or ()
            elif members.argval == "import_module" and isinstance(step.argval, str):
                yield step.argval, ()


def _state(value: Any) -> list[Any]:
    """What pickle would save of any other object."""
    if value is np.random.mtrand._rand:  # NumPy's unseeded state, held by scipy's distributions
        return []
    if isinstance(value, property):
        return [value.fget]
    if isinstance(value, cached_property):
        return [value.func]
    if isinstance(value, MethodType):
        return [value.__self__, value.__func__]
    if hasattr(value, "__wrapped__"):  # as by jax.jit or staticmethod
        return [value.__wrapped__]
    try:
        saved = _without_cached(value).__reduce_ex__(4)
    except TypeError, NotImplementedError:  # a lock or an open file holds no settings
        return []
    if isinstance(saved, str):
        return [saved]
    return [list(part) if isinstance(part, Iterator) else part for part in saved]


def _without_cached(value: Any) -> Any:
    """What simkit works out from an object, and keeps on it, is no part of that object."""
    ours = [kind for kind in type(value).__mro__ if kind.__module__.startswith("simkit.")]
    cached = [k for kind in ours for k, x in vars(kind).items() if isinstance(x, cached_property)]
    if not cached:
        return value
    bare = copy.copy(value)
    for name in cached:
        vars(bare).pop(name, None)
    return bare
