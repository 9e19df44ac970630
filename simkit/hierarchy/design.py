"""What a design says where people may have several sessions."""

from typing import Annotated, Literal, Self

from pydantic import Field

from simkit.experiment.design import BaseDesign


class SessionDesign(BaseDesign):
    order: Literal["counterbalanced", "fixed"] = "counterbalanced"
    """In which people meet within-person conditions: each starts one further on, or all alike."""
    missed_sessions: Annotated[float, Field(ge=0, lt=1)] = 0.0
    """The probability that a person misses one of their conditions."""

    def whole(self) -> Self:
        return super().whole().replace(missed_sessions=0)
