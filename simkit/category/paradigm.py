"""Auditory category learning, as the commands and the studies reach it."""

from collections.abc import Mapping, Sequence
from importlib.resources import files
from typing import TYPE_CHECKING, Any, ClassVar

from simkit.base.settings import Settings
from simkit.category.design import Design
from simkit.category.reading.options import CategoryReading
from simkit.category.settings import AnalyzeSettings
from simkit.study.paradigm import Command, Paradigm

if TYPE_CHECKING:
    from importlib.resources.abc import Traversable

    import pandas as pd
    import xarray as xr

    from simkit.category.truth import Truth
    from simkit.experiment.analysis import Analysis
    from simkit.experiment.simulator import Simulator
    from simkit.study.kinds.base import Kind
    from simkit.study.rules.base import Rule
    from simkit.tables.public import PublicData
    from simkit.tables.table import Source

TABLES = (
    "blocks",
    "states",
    "bic",
    "contrasts",
    "cumulative",
    "saturation",
    "early",
    "importance",
    "verdicts",
    "label_sweep",
    "participants",
)


class Category(Paradigm):
    name = "category"
    title = "Category learning"
    design = Design
    reading = CategoryReading
    generator = "learners"
    commands: ClassVar = {"analyze": Command(AnalyzeSettings, TABLES)}
    references: ClassVar = {
        "Abolfazli et al. 2020": "Abolfazli, Brechmann, Wolff & Spiliopoulou (2020). Scientific "
        "Reports. doi:10.1038/s41598-020-61703-x."
    }

    @property
    def truth(self) -> type[Settings]:
        from simkit.category.truth import Truth

        return Truth

    @property
    def templates(self) -> "Traversable":
        return files("simkit.category") / "templates"

    @property
    def datasets(self) -> Mapping[str, "PublicData"]:
        from simkit.category.public_data import DATASETS

        return DATASETS

    @property
    def analyses(self) -> Mapping[str, type["Analysis[Any, Any]"]]:
        from simkit.category.analyses import Analyze, Early, People

        return {"analyze": Analyze, "people": People, "early": Early}

    @property
    def rules(self) -> Sequence[type["Rule"]]:
        from simkit.category.rules import RULES

        return RULES

    @property
    def kinds(self) -> Sequence[type["Kind"]]:
        from simkit.category.benchmark import Benchmark

        return [Benchmark]

    def simulator(self, design: Design, truth: "Truth") -> "Simulator":
        from simkit.category.simulator import CategorySimulator
        from simkit.category.truth import stated_world

        world = stated_world(truth)
        if truth.pilot is not None:
            from simkit.category.pilot import fitted_to

            world = fitted_to(truth.pilot, world)
        return CategorySimulator(design, world)

    def read(
        self, source: "Source", reading: CategoryReading, settings: AnalyzeSettings, by: str | None
    ) -> dict[str, "xr.Dataset"]:
        from simkit.category.reading.table import read

        return {"": read(source, reading, settings.groups)}

    def to_table(self, trials: "xr.Dataset") -> "pd.DataFrame":
        from simkit.category.reading.table import to_table

        return to_table(trials)

    def what_was_read(self, trials: "xr.Dataset") -> list[str]:
        from simkit.category.wording import what_was_read

        return what_was_read(trials)

    def truths_of(self, generator: Any) -> set[str]:
        from simkit.category.truth import OWN_SETTINGS, Truth

        return OWN_SETTINGS[Truth(learners=generator).learners]


PARADIGM = Category()
