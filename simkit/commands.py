"""The commands. Each takes any paradigm through the same steps.

Whatever needs JAX is imported late, so that bad input is refused without waiting for it.
"""

import json
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import pandas as pd
import xarray as xr

from simkit import checking, paradigms
from simkit.base.errors import InputError, refuse_unknown
from simkit.base.seeds import check_seed
from simkit.base.settings import Settings, check_workers, plain, split
from simkit.experiment.design import BaseDesign
from simkit.report.drawing import FigureSettings
from simkit.report.text import command_line, flattened
from simkit.results import netcdf, outputs
from simkit.results.csv_files import csv_bytes
from simkit.results.display import table
from simkit.results.folder import ResultsFolder
from simkit.study import study_file
from simkit.study.paradigm import Paradigm
from simkit.study.study_file import Study
from simkit.tables import saved_options
from simkit.tables.files import files_of
from simkit.tables.public import fetch
from simkit.tables.table import Source

if TYPE_CHECKING:
    from simkit.report.figures import PaperFigure
    from simkit.report.page import Page

type OnAnswer = Callable[[xr.DataTree], None]  # called before the model checks and the report

STORED_AS = {
    "fit": "fit.nc",
    "compare": "comparison.nc",
    "analyze": "analysis.nc",
    "predict": "prediction.nc",
    "run": "results.nc",
}
TITLES = {
    "fit": "fit",
    "compare": "model comparison",
    "analyze": "analysis",
    "predict": "predictions",
}


def simulate(
    design: BaseDesign,
    truth: Settings | None = None,
    replications: int | Sequence[int] | None = None,
    seed: int = 0,
    output: str | Path | None = None,
    *,
    paradigm: object = None,
) -> xr.Dataset:
    """Simulate the paradigm that `design` belongs to, with the truth stored beside the trials.

    `replications` is a count or a list of their numbers, and adds a `replication` dimension.
    `output` is a .csv or a .nc file; only the second holds the truth. `paradigm` is for your own.
    """
    file = None if output is None else _claimed(Path(output), "simulate", (".csv", ".nc"))
    check_seed(seed)
    found = paradigms.first(
        paradigm,
        lambda one: isinstance(design, one.design) and isinstance(truth, one.truth | None),
        "this Design and Truth; both must be of one paradigm",
    )
    simulator = found.simulator(design, found.truth() if truth is None else truth)
    trials = simulator.simulate(
        simulator.numbers_of(1 if replications is None else replications), seed
    )
    if replications is None:
        trials = trials.isel(replication=0, drop=True)
    if file:
        is_table = file.suffix == ".csv"
        content = csv_bytes(found.to_table(trials)) if is_table else netcdf.to_bytes(trials)
        outputs.write(file.parent, {file.name: content}, "simulate")
    return trials


def check(
    data: Source,
    output: str | Path | None = None,
    *,
    save_options: str | Path | None = None,
    paradigm: object = None,
    by: str | None = None,
    **options: Any,
) -> xr.DataTree:
    """Read trials as `fit` would, and say what was understood.

    `output` is a .csv file for the scored trials. `save_options` is a .toml file for the reading
    options, which any command then takes as `options`.
    """
    trials_file, options_file = (
        None if name is None else _claimed(Path(name), "check", (suffix,), files_of(data))
        for name, suffix in ((output, ".csv"), (save_options, ".toml"))
    )
    given = saved_options.with_saved(options)
    attempt = checking.checked(paradigms.ranked("fit", paradigm, data, given), data, given, by)
    result = checking.overview(attempt, by)
    contents = []
    if trials_file:
        contents.append((trials_file, csv_bytes(table(result, "trials"))))
    if options_file:
        contents.append((options_file, saved_options.to_bytes(attempt.reading)))
    for file, content in contents:
        outputs.write(file.parent, {file.name: content}, "check")
        result.attrs["notes"] += f"\nWrote {file}."
    return result


def fit(data: Source, output: str | Path | None = None, **options: Any) -> xr.DataTree:
    """Fit a model to trials, or to each replication of a batch, until it has converged.

    The options are the command's own, as keywords. With `output`, tables and a report are written.
    """
    return _analyse("fit", data, output, **options)


def compare(data: Source, output: str | Path | None = None, **options: Any) -> xr.DataTree:
    """Compare models by how well they predict a left-out participant. It is called as `fit` is."""
    return _analyse("compare", data, output, **options)


def analyze(data: Source, output: str | Path | None = None, **options: Any) -> xr.DataTree:
    """Describe trials in stages, skipping any that the data cannot carry. Call it like `fit`."""
    return _analyse("analyze", data, output, **options)


def predict(
    analysis: xr.DataTree | str | Path,
    data: Source,
    output: str | Path | None = None,
    **options: Any,
) -> xr.DataTree:
    """For each new person, the probability that they will learn, from their trials so far.

    `analysis` is what `analyze` or `fit` returned, or its folder or its .nc file.
    """
    stored, file = _stored(analysis)
    if not isinstance(stored, xr.DataTree) or "observed_data" not in stored.children:
        raise InputError("predict needs the result of analyze or fit first, and then new trials.")
    found = paradigms.first(
        stored.attrs["paradigm"], lambda one: "predict" in one.commands, "command predict"
    )
    known = found.commands["predict"]
    predictor = found.predictor
    assert predictor
    settings, reading = split(saved_options.with_saved(options), known.settings, found.reading)
    folder = None
    if output is not None:
        inputs = [*files_of(data), *files_of(file)]
        folder = ResultsFolder(output, "predict", known.tables, STORED_AS["predict"], inputs)
    paradigms.refuse_others(found, data, reading)
    result = predictor.predict(stored, data, reading, settings)
    applied = plain(settings) | plain(reading)
    result.attrs |= {"settings": json.dumps(applied), "seed": stored.attrs["seed"]}
    if folder:
        page = _page("predict", found, result)
        page.take(predictor.drawings(result))
        line = command_line("predict", [file or "ANALYSIS", data], folder.path, settings, reading)
        page.methods(predictor.describe(page, result), flattened(applied), line)
        folder.save(result, {name: table(result, name) for name in known.tables}, page.files())
    return result


def figures(
    result: xr.DataTree | str | Path,
    output: str | Path | None = None,
    *,
    width: Literal["column", "page"] | float | None = None,
    labels: dict[str, str] | None = None,
    paradigm: object = None,
) -> dict[str, PaperFigure]:
    """The figures of a result or of its folder, by name, each with its `caption` and `data`.

    `width` is "column", "page" or a number of millimetres. `labels` puts your words in place of
    ours, as in {"Cycle": "Repetition"}. `output` is a folder for their files.
    """
    from simkit.illustrating import figures_of
    from simkit.report.figure_files import files_of as figure_files

    settings = FigureSettings(width=width, labels=labels or {})
    stored, _ = _stored(result)
    if not isinstance(stored, xr.DataTree) or "answer" not in stored.attrs:
        raise InputError("figures needs the result of fit, compare, analyze, predict or run.")
    own = paradigms.find(paradigm or stored.attrs["paradigm"])
    found = figures_of(stored, own, settings)
    if output is not None:
        outputs.write(Path(output), figure_files(found), "figures")
    return found


def _stored(result: xr.DataTree | str | Path) -> tuple[xr.DataTree, Path | None]:
    if not isinstance(result, str | Path):
        return result, None
    inside = (Path(result) / name for name in STORED_AS.values())
    file = next(filter(Path.is_file, inside), Path(result))
    return netcdf.load(file), file


def run(
    study: Study | str | Path,
    output: str | Path | None = None,
    *,
    workers: int | None = None,
    scheduler: Any = None,
    progress: bool = True,
    dry_run: bool = False,
    fresh: bool = False,
    verify: bool = False,
    time_budget: float | None = None,
    replay: int | None = None,
    cell: int | None = None,
    data: Source | None = None,
    **reading: Any,
) -> xr.DataTree:
    """Run a study, or what is left of it if `output` already holds some replications.

    `scheduler` is the address of a Dask scheduler, or a `Client`. `fresh` discards the replications
    that were kept. Instead of running the study, `dry_run` tries it and estimates its time and
    memory; `replay` repeats that one replication and exports its data; and `data` applies its
    analysis and decision to real trials, read with `reading`. The last two take a `cell` of the
    grid, counted from 1. `verify` checks, by plain fits, what was found from fits that were stopped
    early. After `time_budget` seconds, the answer so far is given.
    """
    file = None if isinstance(study, Study) else Path(study)
    study = study if isinstance(study, Study) else study_file.load(Path(study))
    paradigm = paradigms.find(study.paradigm, file.parent if file else None)

    reading = saved_options.with_saved(reading)
    if data is not None and study.options:
        home = file.parent if file else Path()
        reading = saved_options.with_saved(reading | {"options": home / study.options})

    from simkit.study.carry_out import RunOptions, carry_out

    options = RunOptions(
        workers=workers,
        scheduler=scheduler,
        progress=progress,
        dry_run=dry_run,
        fresh=fresh,
        verify=verify,
        time_budget=time_budget,
        replay=replay,
        cell=cell,
        data=data,
        reading=reading,
    )
    return carry_out(
        study, paradigm, options, file=file, output=None if output is None else Path(output)
    )


def init(kind: str, output: str | Path | None = None, paradigm: object = None) -> Path:
    """Write a commented study file, by default as `<kind>.toml`, and return its path."""
    templates: dict[str, bytes] = {}
    for one in paradigms.built_in() if paradigm is None else [paradigms.find(paradigm)]:
        if one.templates:
            for file in sorted(one.templates.iterdir(), key=str):
                templates.setdefault(file.name.removesuffix(".toml"), file.read_bytes())
    refuse_unknown("kind of study", [kind], templates)
    path = Path(output or f"{kind}.toml")
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with path.open("xb") as new:
            new.write(templates[kind])
    except FileExistsError:
        raise InputError(f"{path} exists. Move it, or choose another name with -o.") from None
    return path


def datasets(name: str | None = None, output: str | Path | None = None) -> pd.DataFrame:
    """The list of public data sets, or one of them as a trial table.

    `SIMKIT_DATA_DIR` may name a local copy, with one folder for each data set.
    """
    file = None if output is None else _claimed(Path(output), "datasets", (".csv",))
    owners = {key: one for one in paradigms.built_in() for key in one.datasets}
    if name is None:
        rows = [
            {"name": k, "paradigm": x.name} | x.datasets[k]._asdict() for k, x in owners.items()
        ]
        found = pd.DataFrame(rows)[["name", "paradigm", "description", "credit", "licence"]]
    else:
        refuse_unknown("data set", [name], owners)
        found = fetch(name, owners[name].datasets[name])
    if file:
        outputs.write(file.parent, {file.name: csv_bytes(found)}, "datasets")
    return found


def _claimed(
    file: Path, command: str, suffixes: tuple[str, ...], inputs: Iterable[Path] = ()
) -> Path:
    if file.suffix not in suffixes:
        raise InputError(f"The output must end in {' or '.join(suffixes)}, unlike {file.name}.")
    outputs.claim(file.parent, [file.name], command, inputs)
    return file


def _analyse(
    command: str,
    data: Source,
    output: str | Path | None,
    /,
    *,
    paradigm: object = None,
    by: str | None = None,
    seed: int = 0,
    workers: int | None = None,
    progress: bool = True,
    on_answer: OnAnswer | None = None,
    **given: Any,
) -> xr.DataTree:
    check_seed(seed)
    check_workers(workers)
    given = saved_options.with_saved(given)
    found = paradigms.ranked(command, paradigm, data, given)[0]
    if by is not None and not found.commands[command].takes_by:
        raise InputError(f"{command} takes no `by`. Choose one condition at a time, with `where`.")
    known = found.commands[command]
    settings, reading = split(given, known.settings, found.reading)
    folder = None
    if output is not None:
        folder = ResultsFolder(output, command, known.tables, STORED_AS[command], files_of(data))
    parts = found.read(data, reading, settings, by)

    from simkit.experiment.analysing import analyse

    analysed = analyse(
        found.analysis_for(command, settings, next(iter(parts.values()))),
        parts,
        plain(reading),
        paradigm=found.name,
        by=by,
        seed=seed,
        workers=workers,
        progress=progress,
        on_answer=on_answer,
    )
    if folder:
        line = command_line(
            command, [data], folder.path, settings, reading, paradigm=paradigm, by=by, seed=seed
        )
        page = _page(command, found, analysed.result)
        analysed.describe(page, found.what_was_read, line)
        tables = analysed.tables(known.tables)
        folder.save(analysed.result, tables, page.files(workers), **analysed.about)
    return analysed.result


def _page(command: str, paradigm: Paradigm, result: xr.DataTree) -> Page:
    from simkit.report.page import Page

    title = f"{paradigm.title}: {TITLES[command]}"
    return Page(command, title, result.attrs["answer"], paradigm.references, paradigm.words)
