"""The folder that a command writes its results to."""

import json
import platform
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import filelock
import pandas as pd
import xarray as xr

from simkit import __version__
from simkit.base.errors import InputError
from simkit.base.source_files import library_versions
from simkit.compute.clock import Stopwatch
from simkit.results import netcdf, outputs
from simkit.results.csv_files import csv_bytes
from simkit.results.display import settings_of

COMMANDS = ("fit", "compare", "analyze", "predict", "run")  # each fills a folder
SECONDS_TO_WAIT = 60  # for another process to finish writing


class ResultsFolder:
    """It holds the files of one run, whole.

    Make it before the work starts, so that a folder that cannot be used is refused at once.
    """

    def __init__(
        self,
        path: str | Path,
        command: str,
        tables: Iterable[str],
        stored_as: str,
        inputs: Iterable[Path] = (),
        more: Iterable[str] = (),
    ) -> None:
        self.path = Path(path)
        self._command = command
        self._stored_as = stored_as
        self._stopwatch = Stopwatch()
        self._lock = filelock.FileLock(self.path / outputs.RECORDS / "run.lock")
        names = [*(f"{name}.csv" for name in tables), stored_as, "report.html", "run.json", *more]
        outputs.claim(self.path, [*self._earlier(), *names], command, inputs)

    @contextmanager
    def locked(self, wait: float = 0) -> Iterator[None]:
        """The system drops the lock when its process dies, however it dies."""
        (self.path / outputs.RECORDS).mkdir(parents=True, exist_ok=True)
        try:
            self._lock.acquire(timeout=wait)
        except filelock.Timeout:
            raise InputError(
                f"Another run is using {self.path}. Wait for it, or choose another -o. If none "
                f"is, delete {self._lock.lock_file}."
            ) from None
        except (NotImplementedError, OSError) as error:
            raise InputError(
                f"Cannot lock {self.path} against a second run ({error}). Some network disks "
                "allow no locks: choose a folder on another disk with -o."
            ) from None
        try:
            yield
        finally:
            self._lock.release()

    def save(
        self,
        result: xr.DataTree,
        tables: Mapping[str, pd.DataFrame],
        report: Mapping[str, bytes],
        **about: Any,
    ) -> None:
        files = {f"{name}.csv": csv_bytes(table) for name, table in tables.items()}
        files[self._stored_as] = netcdf.to_bytes(result)
        files |= report
        run = {
            "simkit_format": netcdf.FORMAT_VERSION,
            "command": self._command,
            **self._stopwatch.read(),
            "seed": int(result.attrs["seed"]),
            "settings": settings_of(result),
            **about,
            "versions": {"simkit": __version__, "python": platform.python_version()}
            | library_versions(),
        }
        files["run.json"] = json.dumps(run, indent=2).encode() + b"\n"
        with self.locked(SECONDS_TO_WAIT):
            outputs.write(self.path, files, self._command, stale=self._earlier())
        result.attrs["folder"] = str(self.path)

    def _earlier(self) -> list[str]:
        """The files of an earlier run of this command, all of which the new run replaces."""
        authors = outputs.authors(self.path)
        if others := set(authors.values()) & set(COMMANDS) - {self._command}:
            raise InputError(
                f"{self.path} holds the results of simkit {min(others)}, and a folder holds one "
                "run. Choose another -o."
            )
        return [name for name, author in authors.items() if author == self._command]
