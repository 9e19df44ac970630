"""`analyze`: from a file, a table or a Dataset to results."""

import json
from functools import partial
from pathlib import Path
from typing import Any

import xarray as xr

from simkit.category.analysis import Analysis
from simkit.data import category as category_data
from simkit.data.files import files_of
from simkit.data.reading import CategoryReading
from simkit.data.stacking import join_trees, replications_of
from simkit.data.table import Source, notes_of
from simkit.errors import InputError
from simkit.exclusions import with_loaded_rule
from simkit.report.display import join_tables
from simkit.report.folder import ResultsFolder
from simkit.report.text import command_line, count
from simkit.seeds import check_seed
from simkit.settings import check_workers, plain, split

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
PER_TASK = 8


def analyze(
    data: Source,
    output: str | Path | None = None,
    *,
    seed: int = 0,
    workers: int | None = None,
    progress: bool = True,
    **settings: Any,
) -> xr.DataTree:
    """Find states, saturation and early detection in category trials, or in each of a batch.

    `settings` are those of `Analysis` and `CategoryReading`. A stage that the data cannot carry is
    skipped, with its reason in the answer. With `output`, tables and a report are written there.
    """
    analysis, reading = split(settings, Analysis, CategoryReading)
    check_seed(seed)
    check_workers(workers)
    folder = None
    if output is not None:
        folder = ResultsFolder(output, "analyze", TABLES, "analysis.nc", files_of(data))
    trials = category_data.read(data, reading, analysis.groups)
    if 2 * trials.sizes["trial"] < analysis.block_size:
        raise InputError(
            f"{trials.sizes['trial']} trials do not fill half a block of {analysis.block_size} "
            "(--block-size)."
        )
    dim = "replication" if "replication" in trials.dims else None
    parts: dict[Any, xr.Dataset] = replications_of(trials) if dim else {"": trials}

    # Only now, so that a bad file is refused without waiting for JAX and CatBoost.
    from simkit import parallel
    from simkit.category import reports, results, wording

    each = parallel.map_parts(
        partial(results.analyse_parts, with_loaded_rule(analysis), seed),
        parts,
        PER_TASK,
        "Analysing",
        workers,
        progress,
    )
    first = next(iter(each.values()))
    resolved = plain(analysis) | plain(reading) | {"groups": json.loads(first.attrs["groups"])}
    first.attrs["settings"] = json.dumps(resolved)
    skipped = {label: json.loads(tree.attrs["skipped"]) for label, tree in each.items()}
    result = join_trees(each, dim)
    result.attrs = first.attrs | {
        "answer": f"{count(len(each), 'replication')} analysed." if dim else wording.answer(first),
        "notes": notes_of([trials]),
        "main_table": "early" if first["early"].sizes["row"] else "states",
        "skipped": json.dumps(skipped if dim else skipped[""]),
        "seed": str(seed),
        "paradigm": "category",
    }
    if folder:
        line = command_line("analyze", data, folder.path, analysis, reading, seed=seed)
        tables = {name: join_tables(each, name, dim) for name in TABLES if name in result.children}
        folder.save(
            result,
            tables,
            reports.report(result, first, line),
            skipped=json.loads(result.attrs["skipped"]),
        )
    return result
