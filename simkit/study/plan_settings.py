"""The [plan] section of a study: its target, its range and its costs."""

import math
from numbers import Real
from typing import Annotated, Any

from pydantic import Field

from simkit.base.errors import InputError
from simkit.base.settings import Settings
from simkit.base.user_code import reporting
from simkit.experiment.design import People
from simkit.study.job import AnyJob

Cost = Annotated[float, Field(ge=0)]


class PlanSettings(Settings):
    target: Annotated[float, Field(ge=0.05, le=0.97)] = 0.8
    """The power to reach."""
    participants: tuple[People, People] = (10, 300)
    """The range to search: people in each group, or in one of weight 1 in `allocation`."""
    cost_per_person: Cost = 1.0
    cost_per_trial: Cost = 0.0
    cost: Any = None
    """Instead, a function of (people, design)."""

    @property
    def middle(self) -> int:
        return round(math.sqrt(math.prod(self.participants)))

    def cost_of(self, job: AnyJob, times_as_many: float = 1) -> float:
        people = round(times_as_many * job.simulator.people)
        if self.cost is None:
            return people * (self.cost_per_person + self.cost_per_trial * job.simulator.trials_each)
        with reporting("The function plan.cost"):
            cost = self.cost(people, job.simulator.design)
        if isinstance(cost, bool) or not isinstance(cost, Real) or not 0 <= float(cost) < math.inf:
            raise InputError(
                f"plan.cost must return a number of 0 or more, not {cost!r} (for {people} people)."
            )
        return float(cost)
