"""What the jobs of both paradigms have in common."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

from simkit import __version__
from simkit.fingerprints import fingerprint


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
        parts = (__version__, self.method, self.design, self.world, settings, self.seed)
        return f"{fingerprint(*parts):016x}"

    @property
    def sizes(self) -> dict[str, int]:
        return dict(self.design.sizes(list(self.world.values)))
