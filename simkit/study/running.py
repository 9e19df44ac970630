"""`run`: carry out a study of any kind."""

import contextlib
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import xarray as xr

from simkit.data.files import files_of
from simkit.data.stacking import as_dataset
from simkit.errors import InputError
from simkit.report.folder import ResultsFolder
from simkit.report.text import command_line
from simkit.settings import check_workers, plain
from simkit.study import spec
from simkit.study.findings import Findings
from simkit.study.runner import Runner
from simkit.study.spec import Study
from simkit.study.store import Store

TABLES = {
    "recovery": ["estimates", "individuals", "classification"],
    "identifiability": ["tradeoffs"],
    "benchmark": ["states", "early", "tests"],
    "plan": ["search"],
}


def run(
    study: Study | str | Path,
    output: str | Path | None = None,
    *,
    workers: int | None = None,
    scheduler: Any = None,
    progress: bool = True,
    dry_run: bool = False,
    fresh: bool = False,
    replay: int | None = None,
    cell: int | None = None,
    data: Any = None,
    **reading: Any,
) -> xr.DataTree:
    """Run a study, or what is left of it if `output` already holds some replications.

    `scheduler` is the address of a Dask scheduler, or a `Client`. `fresh` discards the replications
    that were kept. Instead of running the study, `dry_run` tries it and estimates its time and
    memory; `replay` repeats that one replication and exports its data; and `data` applies its
    analysis and decision to real trials, read with `reading`. The last two take a `cell` of the
    grid, counted from 1.
    """
    if dry_run + (replay is not None) + (data is not None) > 1:
        raise InputError("Choose one of --dry-run, --replay and --data.")
    if reading and data is None:
        raise InputError(
            f"Unknown option {next(iter(reading))!r}; those for reading a file need --data."
        )
    if cell is not None and replay is None and data is None:
        raise InputError("--cell goes with --replay or --data.")
    if workers is not None and scheduler is not None:
        raise InputError("Give --workers or --scheduler, not both.")
    is_single = replay is not None or data is not None
    if fresh and is_single:
        raise InputError("--fresh goes with a whole study, not with --replay or --data.")
    check_workers(workers)
    source = study
    home = Path.cwd() if isinstance(study, Study) else Path(study).absolute().parent
    study = study if isinstance(study, Study) else spec.load(Path(study))
    folder, store = None, Store(None)
    if output is not None:
        path, tables = Path(output), ["summary", *TABLES.get(study.kind, ())]
        if not (fresh and dry_run):
            store = Store(path / "chunks", read_only=is_single)
        if is_single:
            # A folder of its own, so that the study's results stay as they are.
            path /= "data" if replay is None else f"replay-{cell or 1}-{replay}"
            tables = ["decision", "trials"]
        folder = ResultsFolder(path, "run", [*tables, "replications"], "results.nc", files_of(data))

    from simkit.study import forecast, kinds, reports, single

    prepared = kinds.prepare(study, home)
    runner = Runner(store, workers, progress=progress)
    if dry_run:
        found = _with_cautions(forecast.forecast(prepared, runner), prepared.cautions())
        return _result(study, prepared.settings(), found, [])
    with contextlib.ExitStack() as stack:
        if folder and not is_single:
            stack.enter_context(folder.locked())
        runner.client = stack.enter_context(_connected(scheduler))
        if fresh:
            store.clear()
        if replay is not None:
            prepared, found, records = single.replay(prepared, cell, replay, runner)
        elif data is not None:
            prepared, found, records = single.decide(prepared, cell, data, reading)
        else:
            found, records = prepared.run(runner)
            found = _with_cautions(found, prepared.cautions())
        result = _result(study, prepared.settings(), found, records)
        if folder:
            line = _to_reproduce(source, output, replay=replay, cell=cell, data=data, **reading)
            report = reports.report(prepared, result, found, line, is_single)
            about = {"converged": found.reliable, "computed": runner.computed}
            folder.save(result, found.tables, report, **about)
    return result


def _with_cautions(found: Findings, cautions: list[str]) -> Findings:
    return found._replace(answer=" ".join([found.answer, *cautions]))


def _to_reproduce(study: Study | str | Path, output: Any, data: Any, **options: Any) -> str:
    if data is not None:
        options["data"] = data if isinstance(data, str | Path) else "FILE"
    if not isinstance(study, Study):
        return command_line("run", study, output, **options)
    given = "".join(f", {name}={x!r}" for name, x in plain(options).items() if x is not None)
    return f"simkit.run(simkit.Study(**{plain(study.given())!r}), {str(output)!r}{given})"


def _result(
    study: Study, settings: dict[str, Any], found: Findings, records: list[xr.Dataset]
) -> xr.DataTree:
    nodes = {name: as_dataset(table) for name, table in found.tables.items()}
    nodes |= {f"records/{number}": one for number, one in enumerate(records, 1)}
    result = xr.DataTree.from_dict(nodes)
    result.attrs = {
        "answer": found.answer,
        "notes": found.notes,
        "main_table": next(iter(found.tables)),
        "converged": int(found.reliable),
        "kind": study.kind,
        "paradigm": study.paradigm,
        "seed": str(study.seed),
        "study": json.dumps(plain(study)),
        "settings": json.dumps(settings),
    }
    return result


@contextlib.contextmanager
def _connected(scheduler: Any) -> Iterator[Any]:
    if not isinstance(scheduler, str):
        yield scheduler
        return
    try:
        from distributed import Client

        client = Client(scheduler, timeout=20, set_as_default=False)
    except ImportError:
        raise InputError("--scheduler needs Dask: install simkit with its cluster extra.") from None
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot reach a Dask scheduler at {scheduler}: {error}") from None
    with client:
        yield client
