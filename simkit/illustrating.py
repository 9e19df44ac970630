"""The figures of any result, fresh or stored."""

import xarray as xr

from simkit.base.errors import InputError
from simkit.experiment.analysis import Reported
from simkit.report.drawing import Drawing, FigureSettings
from simkit.report.figures import PaperFigure
from simkit.report.rendering import Labels, rendered
from simkit.results.display import settings_of
from simkit.results.stacking import part_of
from simkit.study.paradigm import Paradigm

COMMANDS = {"posterior": "fit", "comparison": "compare", "blocks": "analyze"}  # by a telling node


def figures_of(
    result: xr.DataTree, paradigm: Paradigm, settings: FigureSettings
) -> dict[str, PaperFigure]:
    labels = Labels(settings.labels)
    drawings = _drawings(result, paradigm)
    found = {one.name: rendered(one, settings.millimetres, labels) for one in drawings}
    if not found:
        raise InputError("That result has no figures.")
    if unused := settings.labels.keys() - labels.used:
        raise InputError(f"No figure has the words {min(unused)!r}. Capitals matter.")
    return found


def _drawings(result: xr.DataTree, paradigm: Paradigm) -> list[Drawing]:
    if "kind" in result.attrs:
        from simkit.study.prepared import kinds_of

        is_whole_study = "summary" in result.children
        return kinds_of(paradigm)[result.attrs["kind"]].drawings(result) if is_whole_study else []
    if "predictions" in result.children and paradigm.predictor:
        return paradigm.predictor.drawings(result)
    command = next((x for node, x in COMMANDS.items() if node in result.children), None)
    if command is None:
        return []
    analysis = paradigm.analyses[command]
    sizes = result["observed_data"].sizes
    assert issubclass(analysis, Reported)
    if "replication" in sizes:
        raise InputError("That result is a batch. For figures, analyse one replication alone.")
    if "level" not in sizes:
        return analysis.drawings(result)
    levels = enumerate(result["observed_data"].coords["level"].values, 1)
    return [
        one.of_part(number, f"{settings_of(result)['by']} = {level}")
        for number, level in levels
        for one in analysis.drawings(part_of(result, "level", level))
    ]
