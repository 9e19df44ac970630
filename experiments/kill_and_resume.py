"""Kill a study at ten random moments, resume it each time, and compare it with an unbroken one."""

import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd

STUDY = """kind = "recovery"
replications = 64
design = { participants = 30, cycles = 10, fillers = 2, items = 8 }
truth.item_correlation = 0
analysis = { model = "gradual", likelihood = "binomial" }
"""

with tempfile.TemporaryDirectory() as name:
    folder, moments = Path(name), random.Random(0)
    (folder / "study.toml").write_text(STUDY)

    def start(output):
        command = [sys.executable, "-m", "simkit", "run", "study.toml", "-o", output, "--quiet"]
        return subprocess.Popen(
            command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        )

    def finished():
        return set(folder.glob("broken/chunks/*/*.nc"))

    start("unbroken").wait()
    for _ in range(10):
        before = finished()
        with start("broken") as process:
            # Start-up is skipped, since a kill there would test little.
            while finished() == before and process.poll() is None:
                time.sleep(0.01)
            time.sleep(moments.uniform(0, 0.4))
            process.kill()
        print(
            f"exit {process.returncode} with {len(finished())} chunks; none lost: "
            f"{before <= finished()}",
            flush=True,
        )
    start("broken").wait()
    for table in ("replications", "estimates"):
        same = pd.read_csv(folder / "broken" / f"{table}.csv").equals(
            pd.read_csv(folder / "unbroken" / f"{table}.csv")
        )
        print(f"{table}.csv identical: {same}")
