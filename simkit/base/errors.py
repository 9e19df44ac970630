"""The one exception that a user can put right."""

import difflib
from collections.abc import Iterable, Mapping
from typing import Any


class InputError(Exception):
    """A file, a table or a setting cannot be used. The message names the cause.

    `fix` has any options that will probably put it right.
    """

    def __init__(self, message: str, fix: Mapping[str, Any] | None = None) -> None:
        super().__init__(message)
        self.fix = dict(fix or {})


def unknown(what: str, name: str, known: Iterable[str]) -> InputError:
    """An error that suggests the nearest known name."""
    known = list(known)
    nearest = difflib.get_close_matches(str(name), known, n=1)
    hint = f"Did you mean {nearest[0]!r}?" if nearest else f"Choose from: {', '.join(known[:50])}."
    return InputError(f"Unknown {what} {name!r}. {hint}")


def refuse_unknown(what: str, names: Iterable[str], known: Iterable[str]) -> None:
    known = list(known)
    if strangers := [name for name in names if name not in known]:
        raise unknown(what, strangers[0], known)


class TooLittleData(InputError):
    """These data cannot carry the analysis. In a study that is one failed replication."""


class WorkerLost(InputError):
    def __init__(self, remedy: str) -> None:
        super().__init__(
            f"A worker was killed, most likely for lack of memory. {remedy} A study keeps its "
            "finished replications: run the same command again to resume."
        )
