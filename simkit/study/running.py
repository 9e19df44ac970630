"""`run`: carry out a study of any kind."""

import contextlib
import json
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import filelock
import xarray as xr

from simkit.data.stacking import as_dataset
from simkit.errors import InputError
from simkit.fingerprints import plain
from simkit.report.folder import ResultsFolder
from simkit.report.text import command_line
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
MAX_FAILED = 0.1


def run(
    study: Study | str | Path,
    output: str | Path | None = None,
    *,
    workers: int | None = None,
    scheduler: Any = None,
    progress: bool = True,
    dry_run: bool = False,
    replay: int | None = None,
    cell: int | None = None,
    data: Any = None,
    **reading: Any,
) -> xr.DataTree:
    """Run a study, or what is left of it if `output` already holds some replications.

    `scheduler` is the address of a Dask scheduler, or a `Client`. Instead of running the study,
    `dry_run` estimates its time and memory; `replay` repeats that one replication and exports its
    data; and `data` applies its analysis and decision to real trials, read with `reading`. The
    last two take a `cell` of the grid, counted from 1.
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
    source = study
    home = Path.cwd() if isinstance(study, Study) else Path(study).absolute().parent
    study = study if isinstance(study, Study) else spec.load(Path(study))
    path = None if output is None else Path(output)
    tables = ["summary", *TABLES.get(study.kind, ())]
    if path and (replay is not None or data is not None):
        # A folder of its own, so that the study's results stay as they are.
        path /= "data" if replay is None else f"replay-{cell or 1}-{replay}"
        tables = ["decision", "trials"]
    folder = ResultsFolder(path, "run", [*tables, "replications"], "results.nc") if path else None

    from simkit.study import forecast, kinds, reports, single

    prepared = kinds.prepare(study, home)
    runner = Runner(Store(path / "chunks" if path else None), workers, progress=progress)
    if dry_run:
        return _result(study, prepared.settings(), forecast.forecast(prepared, runner), [])
    with _locked(path), _connected(scheduler) as runner.client:
        if replay is not None:
            found, records = single.replay(prepared, cell, replay)
        elif data is not None:
            found, records = single.decide(prepared, cell, data, reading)
        else:
            found, records = prepared.run(runner)
        result = _result(study, prepared.settings(), found, records)
        if folder:
            line = _to_reproduce(source, output, replay=replay, cell=cell, data=data, **reading)
            report = partial(reports.report, prepared, result, found, line)
            folder.save(
                result,
                found.tables,
                report,
                converged=bool(result.attrs["converged"]),
                computed=runner.computed,
            )
    return result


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
    result, answer, failed = xr.DataTree.from_dict(nodes), found.answer, 0.0
    if "replications" in found.tables:
        lost = ~found.tables["replications"].converged.astype(bool)
        failed = lost.mean()
        if len(lost) > 1 and lost.any():
            answer += f" {lost.sum():,} of {len(lost):,} replications failed or did not converge."
    result.attrs = {
        "answer": answer,
        "main_table": next(iter(found.tables)),
        "converged": int(failed <= MAX_FAILED),
        "kind": study.kind,
        "paradigm": study.paradigm,
        "seed": str(study.seed),
        "study": json.dumps(plain(study)),
        "settings": json.dumps(settings),
    }
    return result


@contextlib.contextmanager
def _locked(path: Path | None) -> Iterator[None]:
    """The system drops the lock when its process dies, however it dies."""
    with contextlib.ExitStack() as stack:
        if path:
            (path / ".simkit").mkdir(parents=True, exist_ok=True)
            try:
                stack.enter_context(filelock.FileLock(path / ".simkit" / "run.lock", timeout=0))
            except filelock.Timeout:
                raise InputError(
                    f"Another run is using {path}. Wait for it, or choose another -o."
                ) from None
        yield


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
