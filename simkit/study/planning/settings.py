"""The [plan] section of a study: its target, its range and its costs."""

import math
from bisect import bisect_right
from numbers import Real
from typing import Annotated, Any

from pydantic import Field

from simkit.base.errors import InputError
from simkit.base.settings import Settings
from simkit.base.user_code import reporting
from simkit.experiment.design import People
from simkit.study.job import AnyJob

SMALLEST_EFFECT, LARGEST_EFFECT = 100, 40_000  # as the sizes of a search

Cost = Annotated[float, Field(ge=0)]


class PlanSettings(Settings):
    target: Annotated[float, Field(ge=0.05, le=0.97)] = 0.8
    """The power to reach."""
    participants: tuple[People, People] | People = (10, 300)
    """The range to search: people in each group, or in one of weight 1 in `allocation`."""
    exclusion_rate: Annotated[float, Field(ge=0, le=0.9)] = 0.0
    """The share of those recruited whom you expect to exclude, beyond what is simulated."""
    budget: Annotated[float, Field(gt=0)] | None = None
    """Instead of a target: find the design with the most power at this cost."""
    effect: str | None = None
    """Instead: find the value of this key of the truth that one number of participants can show."""
    between: tuple[float, float] | None = None
    """The effect's value where there is nothing to find, and its largest."""
    cost_per_person: Cost = 1.0
    cost_per_trial: Cost = 0.0
    cost: Any = None
    """Instead, a function of (people, design)."""

    def model_post_init(self, context: Any) -> None:
        has_one_size = isinstance(self.participants, int)
        if not bool(self.effect) == bool(self.between) == has_one_size:
            raise InputError(
                "Give plan.participants as a range, [low, high]. Or, to find the smallest effect, "
                "give one number, with plan.effect and plan.between."
            )
        if not self.effect and self.sizes[0] >= self.sizes[1]:
            raise InputError("plan.participants must run from low to high.")
        if self.between and self.between[0] == self.between[1]:
            raise InputError("plan.between must run from no effect to a large one.")
        if self.budget and (self.effect or "target" in self.model_fields_set):
            raise InputError(
                "plan.budget asks for the most power, so it takes no target or effect."
            )
        if self.cost is not None and {"cost_per_person", "cost_per_trial"} & self.model_fields_set:
            raise InputError("Give plan.cost, or cost_per_person and cost_per_trial; not both.")

    @property
    def sizes(self) -> tuple[int, int]:
        given = self.participants
        return (given, given) if isinstance(given, int) else given

    @property
    def best(self) -> str:
        """The column that marks the design of the answer."""
        return "best" if self.budget or self.effect else "cheapest"

    def effect_at(self, size: float) -> float:
        """Power depends on an effect's square as it does on the number of people."""
        assert self.between
        nothing, largest = self.between
        return nothing + (largest - nothing) * math.sqrt(size / LARGEST_EFFECT)

    def recruited(self, job: AnyJob, times_as_many: float = 1) -> int:
        """Each group is filled up for those who will be excluded."""
        if not self.exclusion_rate:
            return round(float(times_as_many * job.simulator.people))
        each = (times_as_many * size for size in job.simulator.sizes.values())
        return sum(math.ceil(size / (1 - self.exclusion_rate) - 1e-9) for size in each)

    def affordable(self, job: AnyJob) -> int | None:
        """The largest size in the range that the budget buys."""
        assert self.budget
        sizes = range(self.sizes[0], self.sizes[1] + 1)
        count = bisect_right(sizes, self.budget, key=lambda size: self.cost_of(job.sized(size)))
        return sizes[count - 1] if count else None

    def cost_of(self, job: AnyJob, times_as_many: float = 1) -> float:
        people = self.recruited(job, times_as_many)
        if self.cost is None:
            return people * (self.cost_per_person + self.cost_per_trial * job.simulator.trials_each)
        with reporting("The function plan.cost"):
            cost = self.cost(people, job.simulator.design)
        if isinstance(cost, bool) or not isinstance(cost, Real) or not 0 <= float(cost) < math.inf:
            raise InputError(
                f"plan.cost must return a number of 0 or more, not {cost!r} (for {people} people)."
            )
        return float(cost)
