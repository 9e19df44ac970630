"""The least share of their errors that a learner gets rid of: the setting `min_removed`."""

from typing import Annotated

from pydantic import Field

LOWEST_FLOOR, USUAL_FLOOR = 0.05, 0.25

Floor = Annotated[float, Field(ge=LOWEST_FLOOR, le=1 - LOWEST_FLOOR)]


def other_floors(floor: float) -> list[float]:
    """A lower and a higher one, for a sensitivity analysis."""
    both = (max(floor / 2, LOWEST_FLOOR), min(floor + 0.25, 1 - LOWEST_FLOOR))
    return [other for other in both if other != floor]
