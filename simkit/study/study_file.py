"""What a study is, and how it is read from a file."""

import re
import tomllib
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from simkit.base.errors import InputError
from simkit.base.settings import Settings

MAX_REPLICATIONS = 100_000
BACKSLASH = (
    "Within double quotes, TOML takes a backslash for an escape. Write a path with forward "
    "slashes, or put it in single quotes."
)

Section = Annotated[
    dict[str, Any],
    BeforeValidator(lambda value: value.given() if isinstance(value, Settings) else value),
]


class Study(Settings):
    """Each section is a dict, or the settings object itself. A list makes an axis of the grid."""

    kind: str
    paradigm: Any = None
    """Its name, or MODULE:OBJECT for your own. By default the first that simkit has."""
    replications: Annotated[int, Field(ge=1, le=MAX_REPLICATIONS)] = 200
    seed: Annotated[int, Field(ge=0)] = 0
    twin: bool = True
    """Whether a power study also runs with nothing to find, for the rate of false positives."""
    source: str | None = None
    """Where the truth's values come from, for the preregistration."""
    options: str | None = None
    """A file of saved reading options, for the real trials of --data."""
    design: Section = Field(default_factory=dict)
    truth: Section = Field(default_factory=dict)
    analysis: Section = Field(default_factory=dict)
    decision: Section = Field(default_factory=dict)
    plan: Section = Field(default_factory=dict)
    sequential: Section = Field(default_factory=dict)


def load(path: Path) -> Study:
    try:
        text = path.read_text("utf-8-sig")
    except (OSError, UnicodeError) as error:
        raise InputError(f"Cannot read the study {path}: {error}.") from None
    # Even where it parses: "pilots\\new" holds a line break.
    if found := re.search(r'^\s*(pilot|\S+\.pilot)\s*=\s*"[^"\n]*?(?<!\\)\\(?![\\u])', text, re.M):
        line = text.count("\n", 0, found.end()) + 1
        raise InputError(f"Cannot read the study {path}, line {line}. {BACKSLASH}")
    try:
        return Study(**tomllib.loads(text))
    except tomllib.TOMLDecodeError as error:
        hint = f" {BACKSLASH}" if "\\" in text else ""
        raise InputError(f"Cannot read the study {path}: {error}.{hint}") from None
