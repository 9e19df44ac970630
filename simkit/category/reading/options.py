"""How to read a file of category trials."""

from typing import ClassVar

from simkit.tables.options import Reading

MAX_CATEGORIES = 10


class CategoryReading(Reading):
    likely: ClassVar = Reading.likely | {
        "category": (".*categ.*|cat", ".*(corrans|cresp|correctresp.*|correctans.*)|answer"),
        "response": (".*(resp|response|choice)", ".*keys?|.*button.*"),
    }

    target_category: str | None = None
    """With several categories, the one to set against the rest. By default all count."""
    trial_within: str | None = None
    """The column of blocks or runs, where trials are numbered anew in each."""
