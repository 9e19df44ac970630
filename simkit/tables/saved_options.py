"""Reading options, kept in a file so that each command reads the trials alike."""

import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import tomli_w

from simkit.base.errors import InputError
from simkit.base.settings import plain
from simkit.tables.options import Reading


def to_bytes(reading: Reading) -> bytes:
    given = {name: x for name, x in plain(reading.given()).items() if x is not None}
    return tomli_w.dumps(given).encode()


def with_saved(given: Mapping[str, Any]) -> dict[str, Any]:
    """The options in the file that `options` names, under those that are given beside it."""
    own = dict(given)
    if (file := own.pop("options", None)) is None:
        return own
    try:
        return overlaid(tomllib.loads(Path(file).read_text("utf-8-sig")), own)
    except (OSError, UnicodeError, TypeError, tomllib.TOMLDecodeError) as error:
        raise InputError(f"Cannot read the options in {file}: {error}.") from None


def overlaid(below: Mapping[str, Any], above: Mapping[str, Any]) -> dict[str, Any]:
    """Options that take NAME=VALUE keep the pairs of both."""
    found = dict(below)
    for name, value in above.items():
        are_pairs = isinstance(value, dict) and isinstance(found.get(name), dict)
        found[name] = found[name] | value if are_pairs else value
    return found
