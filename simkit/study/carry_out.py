"""Carry out a study of any kind, or try one part of it."""

import contextlib
import json
import math
import time
from pathlib import Path
from typing import Annotated, Any

import xarray as xr
from pydantic import Field

from simkit.base.errors import InputError
from simkit.base.settings import Settings, check_workers, plain
from simkit.compute.workers import connected
from simkit.report.text import command_line
from simkit.results.folder import ResultsFolder
from simkit.results.stacking import as_dataset
from simkit.study.chunks import Chunks
from simkit.study.dry_run import forecast
from simkit.study.findings import Findings
from simkit.study.kinds.base import Kind
from simkit.study.paradigm import Paradigm
from simkit.study.prepared import Prepared, kind_of, prepare
from simkit.study.real_data import decide
from simkit.study.replay import replay
from simkit.study.report import report
from simkit.study.runner import Runner
from simkit.study.study_file import Study
from simkit.tables.files import files_of

PREREGISTRATION = "preregistration.txt"


class RunOptions(Settings):
    """What to do with a study, and where."""

    workers: int | None = None
    scheduler: Any = None
    progress: bool = True
    dry_run: bool = False
    fresh: bool = False
    verify: bool = False
    time_budget: Annotated[float, Field(gt=0)] | None = None
    replay: int | None = None
    cell: int | None = None
    data: Any = None
    reading: dict[str, Any] = Field(default_factory=dict)

    def model_post_init(self, context: Any) -> None:
        check_workers(self.workers)
        if sum([self.dry_run, self.replay is not None, self.data is not None]) > 1:
            raise InputError("Choose one of --dry-run, --replay and --data.")
        if self.reading and self.data is None:
            name = next(iter(self.reading))
            raise InputError(f"Unknown option {name!r}; those for reading a file need --data.")
        if self.cell is not None and not self.is_single:
            raise InputError("--cell goes with --replay or --data.")
        if self.fresh and self.is_single:
            raise InputError("--fresh goes with a whole study, not with --replay or --data.")
        if (self.verify or self.time_budget) and self.is_single:
            raise InputError("--verify and --time-budget go with a whole study.")
        if self.workers is not None and self.scheduler is not None:
            raise InputError("Give --workers or --scheduler, not both.")

    @property
    def is_single(self) -> bool:
        """Whether it is for one experiment, replayed or real."""
        return self.replay is not None or self.data is not None


def carry_out(
    study: Study, paradigm: Paradigm, options: RunOptions, *, file: Path | None, output: Path | None
) -> xr.DataTree:
    """`file` is where the study came from, if it has a file."""
    deadline = time.monotonic() + (options.time_budget or math.inf)
    home = file.absolute().parent if file else Path.cwd()
    kind = kind_of(study, paradigm, home)
    if "decision" not in kind.sections and (options.verify or not study.twin):
        raise InputError(f"A {kind.name} study has no twin, and nothing to --verify.")
    folder = _folder(output, kind, options) if output else None
    prepared = prepare(kind, paradigm, home)
    chunks = Chunks(None)
    if output and not (options.fresh and options.dry_run):
        chunks = Chunks(output / "chunks", read_only=options.is_single)
    runner = Runner(chunks, options.workers, progress=options.progress, verify=options.verify)
    if options.dry_run:
        return _result(prepared, _with_cautions(forecast(prepared, runner), prepared), [])
    with contextlib.ExitStack() as stack:
        if folder and not options.is_single:
            stack.enter_context(folder.locked())
        runner.client = stack.enter_context(connected(options.scheduler))
        if options.fresh:
            chunks.clear()
        if options.replay is not None:
            prepared, found, records = replay(prepared, options.cell, options.replay, runner)
        elif options.data is not None:
            prepared, found, records = decide(prepared, options.cell, options.data, options.reading)
        else:
            runner.deadline = deadline
            running = kind.run_in_time if options.time_budget else kind.run
            found, records = running(prepared, runner)
            found = _with_cautions(found, prepared)
        result = _result(prepared, found, records)
        if folder:
            line = _to_reproduce(study, file, output, options)
            page = report(prepared, result, found, line, is_single=options.is_single)
            folder.save(
                result,
                found.tables,
                page.files() | _preregistration(found),
                converged=found.reliable,
                computed=runner.computed,
            )
    return result


def _folder(output: Path, kind: Kind, options: RunOptions) -> ResultsFolder:
    """A single experiment gets a folder of its own, so that the study's results stay."""
    tables = ["summary", *kind.tables]
    if options.replay is not None:
        output = output / f"replay-{options.cell or 1}-{options.replay}"
        tables = ["trials"]
    elif options.data is not None:
        output = output / "data"
        tables = ["decision"]
    more = [PREREGISTRATION] if "decision" in kind.sections and not options.is_single else []
    return ResultsFolder(
        output, "run", [*tables, "replications"], "results.nc", files_of(options.data), more
    )


def _preregistration(found: Findings) -> dict[str, bytes]:
    text = "".join(f"{paragraph}\n\n" for paragraph in found.preregistration)
    return {PREREGISTRATION: text.encode()} if text else {}


def _with_cautions(found: Findings, prepared: Prepared) -> Findings:
    cautions = prepared.cautions()
    paragraphs = list(found.preregistration)
    if paragraphs:
        paragraphs[-1] = " ".join([paragraphs[-1], *cautions])
    return found._replace(answer=" ".join([found.answer, *cautions]), preregistration=paragraphs)


def _to_reproduce(study: Study, file: Path | None, output: Path | None, options: RunOptions) -> str:
    more = {
        "replay": options.replay,
        "cell": options.cell,
        "verify": options.verify or None,
        **options.reading,
    }
    if options.data is not None:
        more["data"] = options.data if isinstance(options.data, str | Path) else "FILE"
    if file:
        return command_line("run", [file], output, **more)
    given = "".join(f", {name}={x!r}" for name, x in plain(more).items() if x is not None)
    return f"simkit.run(simkit.Study(**{plain(study.given())!r}), {str(output)!r}{given})"


def _result(prepared: Prepared, found: Findings, records: list[xr.Dataset]) -> xr.DataTree:
    nodes = {name: as_dataset(table) for name, table in found.tables.items()}
    nodes |= {f"records/{number}": one for number, one in enumerate(records, 1)}
    result = xr.DataTree.from_dict(nodes)
    result.attrs = {
        "answer": found.answer,
        "notes": found.notes,
        "main_table": next(iter(found.tables)),
        "converged": int(found.reliable),
        "kind": prepared.kind.name,
        "paradigm": prepared.paradigm.name,
        "seed": str(prepared.study.seed),
        "study": json.dumps(plain(prepared.study) | {"paradigm": prepared.paradigm.name}),
        "settings": json.dumps(prepared.settings()),
    }
    return result
