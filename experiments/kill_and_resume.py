"""Kill a study at random moments, resume it each time, and compare it with an unbroken one.

    python kill_and_resume.py recovery|plan KILLS

The runs take turns on one worker, on two, and on a local Dask cluster.
"""

import itertools
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from distributed import LocalCluster

STUDY = """replications = 64
design.cycles = 10
design.items = 8
truth = { item_correlation = 0, gain_mean = 0.5 }
analysis = { model = "gradual", likelihood = "binomial" }
"""
KINDS = {
    "recovery": "design.participants = 30",
    "plan": """decision = { rule = "interval", quantity = "gain_mean" }
plan.participants = [5, 48]
""",
}


def main(kind, kills, folder, scheduler):
    (folder / "study.toml").write_text(f'kind = "{kind}"\n{STUDY}{KINDS[kind]}')
    moments = random.Random(0)
    places = [["--workers", "1"], ["--workers", "2"], ["--scheduler", scheduler]]

    def start(output, place):
        command = [sys.executable, "-m", "simkit", "run", "study.toml", "-o", output, "--quiet"]
        return subprocess.Popen(
            command + place, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        )

    def finished():
        return set(folder.glob("broken/chunks/*/*.nc"))

    def tables(output):
        return {file.name: file.read_bytes() for file in (folder / output).glob("*.csv")}

    for place in itertools.islice(itertools.cycle(places), kills):
        before = finished()
        with start("broken", place) as process:
            # Start-up is skipped, since a kill there would test little.
            while finished() == before and process.poll() is None:
                time.sleep(0.01)
            time.sleep(moments.uniform(0, 0.4))
            process.kill()
        print(
            f"{place[0]}: exit {process.returncode} with {len(finished())} chunks; none lost: "
            f"{before <= finished()}",
            flush=True,
        )
    assert start("broken", places[0]).wait() == 0
    for number, place in enumerate(places):
        start(f"unbroken-{number}", place).wait()
        print(*place, "gives the same tables:", tables(f"unbroken-{number}") == tables("broken"))


if __name__ == "__main__":
    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with tempfile.TemporaryDirectory() as name, LocalCluster(n_workers=2, **options) as cluster:
        main(sys.argv[1], int(sys.argv[2]), Path(name), cluster.scheduler_address)
