"""`fit` and `compare`: from a file, a table or a Dataset to results."""

import json
from functools import partial
from pathlib import Path
from typing import Any

import xarray as xr

from simkit.data import hebb as hebb_data
from simkit.data.awareness import Awareness
from simkit.data.files import files_of
from simkit.data.reading import HebbReading
from simkit.data.stacking import join_trees, replications_of
from simkit.data.table import Source, notes_of
from simkit.hebb.analysis import Analysis, CompareSettings, FitSettings
from simkit.report.display import join_tables
from simkit.report.folder import ResultsFolder
from simkit.report.text import command_line
from simkit.seeds import check_seed
from simkit.settings import check_workers, merged, plain, split

FIT_TABLES = (
    "population",
    "natural",
    "participants",
    "contrasts",
    "awareness",
    "priors",
    "convergence",
)


def fit(
    data: Source,
    output: str | Path | None = None,
    *,
    by: str | None = None,
    seed: int = 0,
    workers: int | None = None,
    progress: bool = True,
    **settings: Any,
) -> xr.DataTree:
    """Fit a model to Hebb trials, or to each replication of a batch, until it has converged.

    `by` names a within-person condition, each level of which gets a fit of its own. `settings` are
    those of `FitSettings` and `HebbReading`. With `output`, tables and a report are written there.
    """
    analysis, reading = split(settings, FitSettings, HebbReading)
    folder = None
    if output is not None:
        folder = ResultsFolder(output, "fit", FIT_TABLES, "fit.nc", files_of(data))
    return _analyse(data, folder, by, seed, workers, progress, analysis, reading)


def compare(
    data: Source,
    output: str | Path | None = None,
    *,
    by: str | None = None,
    seed: int = 0,
    workers: int | None = None,
    progress: bool = True,
    **settings: Any,
) -> xr.DataTree:
    """Compare models by how well they predict a left-out participant.

    It takes what `fit` takes, with the settings of `CompareSettings` in place of `FitSettings`.
    """
    analysis, reading = split(settings, CompareSettings, HebbReading)
    folder = None
    if output is not None:
        folder = ResultsFolder(output, "compare", ["comparison"], "comparison.nc", files_of(data))
    return _analyse(data, folder, by, seed, workers, progress, analysis, reading)


def _analyse(
    data: Source,
    folder: ResultsFolder | None,
    by: str | None,
    seed: int,
    workers: int | None,
    progress: bool,
    analysis: Analysis,
    reading: HebbReading,
) -> xr.DataTree:
    check_seed(seed)
    check_workers(workers)
    awareness = None
    if isinstance(analysis, FitSettings) and analysis.awareness:
        awareness = Awareness(analysis.awareness, is_cycle=analysis.awareness_is == "cycle")
    parts: dict[Any, xr.Dataset] = hebb_data.read(data, reading, analysis.group, awareness, by)
    if isinstance(analysis, FitSettings):
        for part in parts.values():
            analysis.check_begun_by(*part.cycle.values[[0, -1]])
    dim = "level" if by else None
    if by is None and "replication" in parts[""].dims:
        parts, dim = replications_of(parts[""]), "replication"

    # Only now, so that a bad file is refused without waiting for JAX.
    from simkit import parallel
    from simkit.hebb import results, wording
    from simkit.hebb.estimation import chance_of
    from simkit.inference.batching import default_width

    command = "fit" if isinstance(analysis, FitSettings) else "compare"
    loaded, applied = results.with_loaded_code(analysis), {}
    for label, part in parts.items():
        own = results.resolved(analysis, chance_of(part, analysis), float(part["items"].max()))
        applied[label] = own | plain(reading) | {"by": by}
    work = partial(results.analyse_parts, loaded, seed, dim != "replication", dim is None)
    each = parallel.map_parts(work, parts, default_width(), "Fitting", workers, progress)
    attrs = {"seed": str(seed), "paradigm": "hebb"}
    for label, tree in each.items():
        tree.attrs |= attrs | {"settings": json.dumps(applied[label])}
    result = join_trees(each, dim)
    result.attrs = attrs | {
        "settings": json.dumps(merged(list(applied.values()))),
        "answer": wording.answers(each, dim, by),
        "notes": notes_of(parts.values()),
        "main_table": "population" if command == "fit" else "comparison",
        "converged": int(all(wording.converged(tree) for tree in each.values())),
    }
    if folder:
        from simkit.hebb import reports

        names = [name for name in (*FIT_TABLES, "comparison") if name in result.children]
        line = command_line(command, data, folder.path, analysis, reading, by=by, seed=seed)
        folder.save(
            result,
            {name: join_tables(each, name, by or dim) for name in names},
            reports.report(command, result, each, by or dim, line),
            converged=bool(result.attrs["converged"]),
        )
    return result
