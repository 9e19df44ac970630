"""What the jobs of both paradigms have in common."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import jax

from simkit.fingerprints import fingerprint
from simkit.source_files import SIMKIT_SOURCE, library_versions


@dataclass(frozen=True)
class CellJob:
    # Settings that only word the results are left out of the key, so that they refit nothing.
    wording_only: ClassVar[tuple[str, ...]]

    method: str
    design: Any
    world: Any
    analysis: Any  # the settings of that method
    seed: int

    @cached_property
    def key(self) -> str:
        settings = {name: x for name, x in self.analysis if name not in self.wording_only}
        code = (SIMKIT_SOURCE, library_versions(), jax.config.values["jax_enable_x64"])
        groups = list(self.world.values)  # their order is that of the simulated people
        return fingerprint(code, self.method, self.design, self.world, groups, settings, self.seed)

    @property
    def sizes(self) -> dict[str, int]:
        return dict(self.design.sizes(list(self.world.values)))
