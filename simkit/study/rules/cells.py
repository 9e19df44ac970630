"""Rules whose subject may be a main effect, an interaction or a simple effect."""

from typing import Annotated

import numpy as np
from pydantic import Field

from simkit.base.errors import InputError
from simkit.experiment import contrasts
from simkit.experiment.episodes import sorted_cells
from simkit.study.job import AnyJob
from simkit.study.rules.base import Contrast, Rule, pair_in


class CellRule(Rule):
    contrast: Contrast | None = None
    across: Annotated[list[str], Field(min_length=2)] | None = None  # pairs of further levels
    at: list[str] = Field(default_factory=list)

    def check_cells(self, job: AnyJob, *, differs: bool) -> None:
        """`differs` says whether its quantity has a value for each cell."""
        self.weights(job)
        if differs and len(job.simulator.layout.cells) > 1 and not (self.contrast or self.at):
            raise InputError(
                "With groups or conditions, the decision needs contrast = [LEVEL, OTHER], or "
                "at = [LEVEL]."
            )

    def weights(self, job: AnyJob) -> np.ndarray:
        """On the simulated cells. Without a contrast, they give an average."""
        layout = job.simulator.layout
        across = self.across or []
        if len(across) % 2 or (across and not self.contrast):
            raise InputError(
                "decision.across takes two levels of each further factor, beside a contrast."
            )
        pairs = [pair_in(layout, "across", across[i : i + 2]) for i in range(0, len(across), 2)]
        pairs += [pair_in(layout, "contrast", self.contrast)] if self.contrast else []
        at = tuple(filter(None, map(layout.find, self.at)))
        factors = [factor for factor, *_ in (*pairs, *at)]
        if len(at) < len(self.at) or len(set(factors)) < len(factors):
            raise InputError(
                "The decision's contrast, across and at must each name levels of another factor. "
                "There are: "
                f"{', '.join(x for one in layout.factors for x in one.levels) or 'none'}."
            )
        return contrasts.Contrast(tuple(pairs), at).weights(layout)

    def fitted_weights(self, job: AnyJob) -> np.ndarray:
        return self.weights(job)[sorted_cells(job.simulator.layout)]

    @property
    def made_alike(self) -> str | None:
        """The level that all of its factor are like, where there is nothing to find."""
        levels = self.across or self.contrast
        return levels[-1] if levels else None

    @property
    def qualifiers(self) -> str:
        across = self.across or []
        pairs = [f", in {a} against {b}" for a, b in zip(across[::2], across[1::2], strict=True)]
        found = "".join(pairs) + (f", at {' and '.join(self.at)}" if self.at else "")
        return f"{found}," if found else ""
