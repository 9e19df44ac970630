"""Whose code a module is, and what tells one state of that code from another."""

import hashlib
import sys
import sysconfig
from functools import cache
from importlib.metadata import version
from pathlib import Path
from types import ModuleType

SIMKIT = Path(__file__).parents[1]
LIBRARIES = (
    "jax",
    "jaxlib",
    "blackjax",
    "optax",
    "numpy",
    "scipy",
    "xarray",
    "arviz-stats",
    "scikit-learn",
    "catboost",
)


@cache
def library_versions() -> dict[str, str]:
    """Of the libraries that results depend on."""
    return {name: version(name) for name in LIBRARIES}


def digest_of(location: Path) -> str:
    """Of one file, or of all Python files in a package. Line endings do not count."""
    files = sorted(location.rglob("*.py")) if location.is_dir() else [location]
    texts = [file.read_bytes().splitlines() for file in files if file.is_file()]
    return hashlib.sha256(b"\0".join(map(b"\n".join, texts))).hexdigest()


# Taken on import, so that it is that of the code in memory.
SIMKIT_SOURCE = digest_of(SIMKIT)


def package_location(name: str) -> Path | None:
    """The folder of the loaded top-level package that a module is in, or its lone file."""
    module = sys.modules.get(name.partition(".")[0])
    attributes = getattr(module, "__dict__", {})
    found = next(iter(attributes.get("__path__", ())), None) or attributes.get("__file__")
    return Path(found) if found else None


def is_users(module: ModuleType) -> bool:
    """Whether it is neither simkit, nor Python's own, nor an installed library."""
    location = package_location(module.__name__)
    if module.__name__ == "__main__" or module.__name__ not in sys.modules:
        return True
    return location is not None and is_users_file(location)


@cache
def is_users_file(file: Path) -> bool:
    if str(file).startswith("<frozen") or {"site-packages", "dist-packages"} & set(file.parts):
        return False
    if any(file.is_relative_to(folder) for folder in (SIMKIT, sysconfig.get_path("stdlib"))):
        return False
    # A library may be installed anywhere, but has the record of its installation beside it.
    return not any(
        any(folder.parent.glob(f"{folder.stem.lower()}-*.dist-info"))
        for folder in (file, *file.parents)
        if folder.stem.isidentifier()
    )
