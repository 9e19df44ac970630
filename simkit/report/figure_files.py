"""The files of figures: three kinds of image, the numbers and the caption."""

from collections.abc import Mapping
from typing import Any

import matplotlib

from simkit.compute.workers import count_workers, run_tasks
from simkit.report.figures import PaperFigure
from simkit.results.csv_files import csv_bytes

FIGURES_PER_WORKER = 4  # at least, as a worker takes as long to start as two or three take to save


def files_of(figures: Mapping[str, PaperFigure], workers: int | None = 1) -> dict[str, bytes]:
    """Each is named after its figure. matplotlib holds Python's lock, so threads would not help."""
    # A worker starts with matplotlib's defaults, not with what the user has set.
    style = {key: matplotlib.rcParams[key] for key in matplotlib.rcParams if key != "backend"}
    saved = run_tasks(
        lambda name_and_figure: _images(name_and_figure[1], style),
        list(figures.items()),
        label="Drawing",
        workers=max(1, min(count_workers(workers), len(figures) // FIGURES_PER_WORKER)),
        progress=False,
    )
    images = {name: found for (name, _), found in saved}
    files: dict[str, bytes] = {}
    for name, figure in figures.items():
        files |= {f"{name}.{kind}": image for kind, image in images[name].items()}
        files[f"{name}.csv"] = csv_bytes(figure.data)
        files[f"{name}.txt"] = f"{figure.caption}\n".encode()
    return files


def _images(figure: PaperFigure, style: dict[Any, Any]) -> dict[str, bytes]:
    with matplotlib.rc_context(style):
        found = {"png": figure.as_bytes("png")}
        figure.set_layout_engine("none")  # once is enough
        found |= {kind: figure.as_bytes(kind) for kind in ("pdf", "svg")}
        figure.set_layout_engine("constrained")
    return found
