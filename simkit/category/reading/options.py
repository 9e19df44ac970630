"""How to read a file of category trials."""

from simkit.tables.options import Reading

MAX_CATEGORIES = 10


class CategoryReading(Reading):
    target_category: str | None = None
    """With several categories, the one to set against the rest. By default all count."""
    trial_within: str | None = None
    """The column of blocks or runs, where trials are numbered anew in each."""
