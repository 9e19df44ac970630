"""Load a user's own models and functions."""

import importlib
import sys
from pathlib import Path
from typing import Any

import cloudpickle

from simkit.errors import InputError


def load_object(reference: Any, folder: Path | None = None) -> Any:
    """What `module:object` names, also in `folder` or the working one; anything else is itself."""
    if not isinstance(reference, str):
        return reference
    module, _, name = reference.partition(":")
    sys.path.append(str(folder or Path.cwd()))
    try:
        loaded = importlib.import_module(module)
        if is_users(loaded):
            cloudpickle.register_pickle_by_value(loaded)  # workers may not have the file
        return getattr(loaded, name)
    except (ImportError, AttributeError, ValueError, TypeError) as error:
        raise InputError(f"Cannot load {reference!r} (expected module:object): {error}.") from None
    finally:
        sys.path.pop()


def is_users(module: Any) -> bool:
    name = getattr(module, "__name__", "").partition(".")[0]
    installed = "site-packages" in (getattr(module, "__file__", None) or "")
    return not (installed or name == "simkit" or name in sys.stdlib_module_names)
