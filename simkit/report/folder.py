"""The folder that a command writes its results to."""

import json
import platform
from collections.abc import Callable, Iterable, Mapping
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd
import xarray as xr

from simkit import __version__
from simkit.clock import Stopwatch
from simkit.data import outputs, stored

if TYPE_CHECKING:
    from simkit.report.page import Page

LIBRARIES = (
    "jax",
    "blackjax",
    "numpy",
    "scipy",
    "xarray",
    "arviz-stats",
    "scikit-learn",
    "catboost",
)


class ResultsFolder:
    """Made before the work starts, so that a folder that cannot be used is refused at once."""

    def __init__(self, path: str | Path, command: str, tables: Iterable[str], netcdf: str) -> None:
        self.path, self._command, self._netcdf = Path(path), command, netcdf
        self._stopwatch = Stopwatch()
        figures = [
            f"figures/{file.name}" for file in self.path.glob(f"figures/{command}-*.p[nd][gf]")
        ]
        self._names = [
            *(f"{name}.csv" for name in tables),
            netcdf,
            "report.html",
            "run.json",
            *figures,
        ]
        outputs.claim(self.path, self._names)

    def save(
        self,
        result: xr.DataTree,
        tables: Mapping[str, pd.DataFrame],
        report: Callable[[], "Page"],
        **about: Any,
    ) -> None:
        files = {f"{name}.csv": outputs.csv_bytes(table) for name, table in tables.items()}
        files[self._netcdf] = stored.to_bytes(result)
        # The numbers go first, so that nothing in the report can lose them.
        outputs.write(self.path, files, self._command, stale=self._names)
        outputs.write(self.path, report().files(), self._command)
        run = {
            "simkit_format": stored.FORMAT_VERSION,
            "command": self._command,
            **self._stopwatch.read(),
            "seed": int(result.attrs["seed"]),
            "settings": json.loads(result.attrs["settings"]),
            **about,
            "versions": {"simkit": __version__, "python": platform.python_version()}
            | {name: version(name) for name in LIBRARIES},
        }
        outputs.write(
            self.path, {"run.json": json.dumps(run, indent=2).encode() + b"\n"}, self._command
        )
