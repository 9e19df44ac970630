"""Load a user's own models and functions, and say where they went wrong."""

import importlib
import sys
import traceback
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from importlib.machinery import PathFinder
from pathlib import Path
from typing import Any

from simkit.base.errors import InputError, refuse_unknown
from simkit.base.fingerprints import users_modules
from simkit.base.source_files import digest_of, is_users_file, package_location

# The packages that were imported here, and the hashes of their files.
_imported: dict[str, str] = {}


def load_object(reference: Any, folder: Path | None = None) -> Any:
    """What `module:object` names, in `folder` or the working one; anything else is itself."""
    if not isinstance(reference, str):
        return reference
    module, _, name = reference.partition(":")
    with (
        _importing_from((folder or Path.cwd()).absolute()),
        reporting(f"Loading {reference!r} (expected module:object)"),
    ):
        found = getattr(importlib.import_module(module), name)
        users_modules(found)  # imports inside its functions need the folder too
    return found


def find_object[T](
    reference: object, what: str, built_in: Mapping[str, T], kind: Any, folder: Path | None = None
) -> T:
    """One that is built in, by its name; the user's, as `module:object`; or the object itself."""
    if isinstance(reference, str) and ":" not in reference:
        refuse_unknown(what, [reference], built_in)
        return built_in[reference]
    found = load_object(reference, folder)
    if not isinstance(found, kind):
        raise InputError(
            f"{reference!r} is not a {what}: it must be an instance of {kind.__name__}."
        )
    return found


def name_of(reference: object, found: Any, built_in: Mapping[str, Any]) -> str:
    """For a report. A user's own must not pass for the built-in one of its name."""
    name = reference if isinstance(reference, str) else found.name
    return name if built_in.get(name, found) == found else f"{name} (your own)"


def load_function(reference: Any, setting: str, folder: Path | None = None) -> Callable[..., Any]:
    function = load_object(reference, folder)
    if not callable(function):
        raise InputError(
            f"{setting} must be a function, or name one as module:function; not {reference!r}."
        )
    return function


@contextmanager
def reporting(what: str) -> Iterator[None]:
    """Turn an error in the user's code into a message that says where it arose."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        own = [frame for frame in frames if is_users_file(Path(frame.filename))]
        where = f" at {Path(own[-1].filename).name}, line {own[-1].lineno}" if own else ""
        raise InputError(f"{what} failed{where}: {type(error).__name__}: {error}") from error


@contextmanager
def _importing_from(folder: Path) -> Iterator[None]:
    importlib.invalidate_caches()
    _forget_outdated(folder)
    before = _users_packages()
    bytecode = sys.dont_write_bytecode
    sys.path.insert(0, str(folder))
    sys.dont_write_bytecode = True  # Python takes it for current after an edit in the same second
    try:
        yield
    finally:
        sys.dont_write_bytecode = bytecode
        sys.path.remove(str(folder))
        for name, location in _users_packages().items():
            if name not in before:
                _imported[name] = digest_of(location)


def _forget_outdated(folder: Path) -> None:
    """Python imports a name once, though its file is edited or the next study has its own."""
    outdated = set()
    for name, location in _users_packages().items():
        spec = PathFinder.find_spec(name, [str(folder)])
        # A folder without __init__.py may be one of data that merely has the module's name.
        is_here = spec and (spec.has_location or location.is_dir())
        if is_here and location.parent.resolve() != folder.resolve():
            outdated.add(name)
        if name in _imported and _imported[name] != digest_of(location):
            outdated.add(name)
    if outdated:
        outdated |= _imported.keys()  # any of them may hold something of an outdated one
        _imported.clear()
        for name in [name for name in sys.modules if name.partition(".")[0] in outdated]:
            del sys.modules[name]


def _users_packages() -> dict[str, Path]:
    names = [name for name in list(sys.modules) if "." not in name and not name.startswith("__")]
    locations = {name: package_location(name) for name in names}
    return {name: place for name, place in locations.items() if place and is_users_file(place)}
