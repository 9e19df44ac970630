"""How the names of columns are matched."""

import re


def key(name: object) -> str:
    """A column's name without its case, spacing or punctuation."""
    return re.sub(r"[\W_]+", "", str(name).casefold()) or str(name).strip()
