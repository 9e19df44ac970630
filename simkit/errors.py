"""The one exception that a user can put right."""

import difflib
from collections.abc import Iterable


class InputError(Exception):
    """A file, a table or a setting cannot be used. The message names the cause."""


def unknown(what: str, name: str, known: Iterable[str]) -> InputError:
    """An error that suggests the nearest known name."""
    known = list(known)
    nearest = difflib.get_close_matches(name, known, n=1)
    hint = f"Did you mean {nearest[0]!r}?" if nearest else f"Choose from: {', '.join(known)}."
    return InputError(f"Unknown {what} {name!r}. {hint}")


class TooLittleData(InputError):
    """These data cannot carry the analysis. In a study that is one failed replication."""
