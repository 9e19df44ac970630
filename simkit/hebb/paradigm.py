"""Hebb repetition learning, as the commands and the studies reach it."""

from collections.abc import Mapping, Sequence
from importlib.resources import files
from typing import TYPE_CHECKING, Any, ClassVar

from simkit.base.errors import InputError
from simkit.base.settings import Settings
from simkit.hebb.design import Design
from simkit.hebb.glossary import REFERENCES, WORDS
from simkit.hebb.reading.options import HebbReading
from simkit.hebb.settings import PRESETS, CompareSettings, FitSettings, Selection
from simkit.hierarchy.settings import COMPARISON_TABLES, FIT_TABLES
from simkit.report.text import flattened
from simkit.study.hierarchical_paradigm import HierarchicalParadigm
from simkit.study.paradigm import Command

if TYPE_CHECKING:
    from importlib.resources.abc import Traversable

    import pandas as pd
    import xarray as xr

    from simkit.experiment.analysis import Analysis
    from simkit.experiment.simulator import Simulator
    from simkit.hebb.truth import Truth
    from simkit.study.grid import Cell
    from simkit.study.kinds.base import Kind
    from simkit.study.rules.base import Rule
    from simkit.tables.public import PublicData
    from simkit.tables.table import Source


class Hebb(HierarchicalParadigm):
    name = "hebb"
    title = "Hebb repetition learning"
    design = Design
    reading = HebbReading
    telltales = ("repeated", "cycle")
    presets = tuple(PRESETS)
    commands: ClassVar = {
        "fit": Command(FitSettings, (*FIT_TABLES, "awareness"), takes_by=True),
        "compare": Command(CompareSettings, COMPARISON_TABLES, takes_by=True),
    }
    references = REFERENCES
    words = WORDS

    @property
    def truth(self) -> type[Settings]:
        from simkit.hebb.truth import Truth

        return Truth

    @property
    def worlds(self) -> Sequence[str]:
        from simkit.hebb.worlds import WORLDS

        return WORLDS

    @property
    def templates(self) -> Traversable:
        return files("simkit.hebb") / "templates"

    @property
    def datasets(self) -> Mapping[str, PublicData]:
        from simkit.hebb.public_data import DATASETS

        return DATASETS

    @property
    def analyses(self) -> Mapping[str, type[Analysis[Any, Any]]]:
        from simkit.hebb.analyses import HebbComparing, HebbFitting
        from simkit.hebb.slopes import SlopesAnalysis

        return {"fit": HebbFitting, "compare": HebbComparing, "slopes": SlopesAnalysis}

    @property
    def rules(self) -> Sequence[type[Rule]]:
        from simkit.hebb.rules import Slopes

        return [*super().rules, Slopes]

    def simulator(self, design: Design, truth: Truth) -> Simulator:
        from simkit.hebb.simulator import simulator_of

        return simulator_of(design, truth)

    def read(
        self, source: Source, reading: HebbReading, settings: Selection, by: str | None
    ) -> dict[str, xr.Dataset]:
        from simkit.hebb.reading.awareness import Awareness
        from simkit.hebb.reading.table import read

        awareness = None
        if isinstance(settings, FitSettings) and settings.awareness:
            awareness = Awareness(settings.awareness, is_cycle=settings.awareness_is == "cycle")
        return read(source, reading, settings.roles, awareness, by)

    def to_table(self, trials: xr.Dataset) -> pd.DataFrame:
        from simkit.hebb.reading.dataset import to_table

        return to_table(trials)

    def what_was_read(self, trials: xr.Dataset) -> list[str]:
        from simkit.hebb.reading.overview import what_was_read

        return what_was_read(trials)

    def accuracies(self, rows: pd.DataFrame) -> dict[str, float]:
        accuracy = rows.correct / rows["items"]
        is_late = rows.cycle > rows.cycle.median()
        return {"cycles": rows.cycle.nunique()} | {
            f"{kind}_{half}": accuracy[(rows.repeated == code) & when].mean()
            for code, kind in enumerate(("fillers", "repeated"))
            for half, when in (("first_half", ~is_late), ("second_half", is_late))
        }

    def check_grid(self, cells: Sequence[Cell], kind: Kind) -> None:
        lengths = {
            str([x for k, x in flattened(cell.design).items() if k.endswith("cycles")])
            for cell in cells
        }
        varies = len(lengths) > 1
        if varies and kind.truth_is_stated and not {"cycles", "pilot"} & cells[0].truth.keys():
            raise InputError(
                "The design varies cycles, so the truth needs `cycles` too: the length of "
                "experiment that its values are stated for. People then stay the same people at "
                "every length."
            )


PARADIGM = Hebb()
