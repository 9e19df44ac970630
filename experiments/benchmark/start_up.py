"""What a user waits for before any work is done."""

import json
import statistics
import sys
import tempfile
from pathlib import Path

from measuring import SIMKIT, kept, run

GRID = """kind = "recovery"
replications = 1
design = { participants = [20, 40, 60, 80, 120, 160], cycles = 10 }
analysis.model = "gradual"
"""


def rows():
    for name, measure in (("waits", waits), ("compiling", compiling), ("grid", grid)):
        with tempfile.TemporaryDirectory() as folder:
            for figure, value in kept(name, measure, Path(folder)).items():
                yield {"figure": figure, "value": value}


def waits(folder):
    def median(*command, **options):
        return statistics.median(run(*command, folder=folder, **options)["wall"] for _ in range(7))

    (folder / "bad.csv").write_text("participant,cycle,repeated,correct,items\na,1,0,12,9\n")
    imports = median(sys.executable, "-c", "import jax, catboost, sklearn")
    return {
        "importing jax, catboost and sklearn, s": imports,
        "--help, over that": median(*SIMKIT, "--help") / imports,
        "refusing a bad file, over that": median(*SIMKIT, "fit", "bad.csv", "-o", "out", status=2)
        / imports,
    }


def compiling(folder):
    seconds = {}
    for name, people in (("first", 83), ("second", 96)):
        run(*SIMKIT, "simulate", "hebb", "--participants", people, "-o", "a.csv", folder=folder)
        run(*SIMKIT, "fit", "a.csv", "-o", name, folder=folder)
        about = json.loads((folder / name / "run.json").read_text())
        seconds[f"compiling for a {name} fit, s"] = about["compile_seconds"]
    return seconds


def grid(folder):
    (folder / "grid.toml").write_text(GRID)
    run(*SIMKIT, "run", "grid.toml", "-o", "out", "--workers", 1, folder=folder)
    programs = len(list(folder.glob("cache/compiled/*.xla")))
    return {"compilations for six sample sizes": programs / 2}  # the sweep, and warm-up's slopes
