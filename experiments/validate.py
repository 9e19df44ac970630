"""Measure again the figures of docs/validation.md, and write them to results/validation/tables.md.

    python experiments/validate.py [--worlds FILE] [--list] [CHECK ...]

A stopped run goes on where it was. Results are filed under a hash of simkit's code, so none is
older than the last change to it. The checks need the `benchmark` and `dev` extras, and the public
data. FILE has the independent worlds of other_worlds.py; without it those checks are left out.
"""

import argparse
import os
import subprocess
import sys
import time
import tomllib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import tomli_w

from simkit.base.source_files import SIMKIT_SOURCE
from simkit.cli.main import UNRELIABLE
from simkit.compute.threads import cores
from simkit.compute.workers import WORKER_ENVIRONMENT

ROOT = Path(__file__).absolute().parents[1]
RESULTS = Path("results/validation").absolute()
FOLDER = RESULTS / SIMKIT_SOURCE[:12]

SHARES = {"groups": {"uninformed": {"learner_share": 0.5}, "informed": {"learner_share": 0.8}}}
CONTRAST = {"quantity": "learner_share", "contrast": ["informed", "uninformed"]}
PLAN = {
    "kind": "plan",
    "replications": 200,
    "seed": 1,
    "truth": SHARES,
    "analysis": {"model": "mixture", "likelihood": "beta-binomial"},
    "decision": CONTRAST | {"rule": "interval"},
}
SEQUENTIAL = {
    "kind": "power",
    "replications": 50,
    "seed": 1,
    "design": {"cycles": 20},
    "truth": SHARES,
    "decision": CONTRAST | {"rule": "bayes-factor", "threshold": 6},
    "sequential": {"first": 20, "step": 10, "last": 100},
}
PLAN_PROBLEMS = ("clear-small", "limit", "clear-bayes-factor", "clear-pilot", "onset")


def script(name, *arguments):
    return [ROOT / "experiments" / f"{name}.py", *arguments]


def tests(*files):
    return [
        "-m",
        "pytest",
        "-q",
        "-s",
        "-p",
        "no:cacheprovider",
        *(ROOT / "tests" / x for x in files),
    ]


def study_file(name, sections):
    FOLDER.mkdir(parents=True, exist_ok=True)
    (FOLDER / f"{name}.toml").write_text(tomli_w.dumps(sections))
    return f"{name}.toml"


def study(name, like=None, **changes):
    """One of the folder `studies`, or one that is `like` it but for these changes."""
    sections = tomllib.loads((ROOT / "studies" / f"{like or name}.toml").read_text()) | changes
    return {name: [["-m", "simkit", "run", study_file(name, sections), "-o", name]]}


def checks(worlds):
    """Each one's commands, in order. Calibration and the reference posteriors come first."""
    found = {
        **study("calibration"),
        **study("calibration-models"),
        **study("calibration-groups"),
        **study("calibration-mixed"),
        **study("calibration-category"),
        **study(
            "calibration-no-learning",
            "calibration",
            replications=1500,
            seed=2,
            analysis={"model": "no-learning"},
        ),
        **study(
            "calibration-beta-binomial",
            "calibration",
            replications=1500,
            seed=3,
            analysis={"model": "no-learning", "likelihood": "beta-binomial"},
        ),
        "calibration-control": [script("calibration_control")],
        "reference-posteriors": [tests("hebb/test_reference.py", "hierarchy/test_design_fit.py")],
        "moves": [tests("inference/test_moves.py")],
        "evidence": [tests("inference/test_evidence.py", "hierarchy/test_verdict.py")],
        "category-numpyro": [script("category_numpyro")],
        "category-shapes": [
            script("category_verdicts", "shapes", "shapes", 20, "hypothesis-testing", "incremental")
        ],
        "plan-accuracy": [
            script("plan_accuracy", "search", "plans", 4, *PLAN_PROBLEMS),
            script("plan_accuracy", "plain", "plans", "onset", 26, 32, 44),
            script("plan_accuracy", "judge", "plans"),
        ],
        "sequential": [
            script("sequential_checks", "armitage"),
            script("sequential_checks", "cost", study_file("looks", SEQUENTIAL), "looks", 3),
        ],
        "paired-designs": [script("paired_designs", "paired")],
        "real-hebb-data": [script("real_hebb_data")],
        **study("robustness"),
        **study("robustness-paper", "robustness", analysis={"preset": "paper"}),
        **study(
            "robustness-short",
            "robustness",
            replications=40,
            seed=0,
            design={"participants": 30, "cycles": 10, "fillers": 2, "items": 8},
            truth={"world": ["easier-list"]},
        ),
        "convergence": [script("convergence")],
        "awareness": [script("awareness_coverage")],
        **study("model-recovery"),
        **study("recovery"),
        "averaging": [[ROOT / "studies" / "averaging.py"]],
        "power-exact": [script("power_exact")],
        "plan-ideas": [script("plan_ideas", study_file("ideas", PLAN), 48)],
        "solver": [script("solver")],
        "crashes": [
            script("kill_and_resume", "plan", 3),
            script("kill_and_resume", "recovery", 10),
        ],
        "category-paper": [script("category_paper"), script("category_real_and_simulated")],
        **study("category-benchmark"),
        "category-nobody": [script("category_verdicts", "nobody", "nobody", 40)],
        "category-real-fits": [
            script("category_real_fits", 1, "multiclarid2025", "roark2021"),
            script("category_real_fits", 5, "feng2021"),
        ],
        "category-prediction": [script("category_prediction", x) for x in ("simulated", "real")],
        "category-labels": [script("category_labels")],
    }
    if worlds:
        found["other-worlds"] = [
            script("other_worlds", worlds, "--likelihood", likelihood)
            for likelihood in ("empirical", "beta-binomial")
        ]
    return found


def measured(name, commands):
    """Whether it ran to its end, now or before. What it printed is then in NAME.txt."""
    if (FOLDER / f"{name}.txt").exists():
        return True
    # Each check keeps to one core, and as many checks run at once as there are cores.
    environment = os.environ | WORKER_ENVIRONMENT
    start = time.monotonic()
    printed = []
    with (FOLDER / f"{name}.log").open("w") as log:
        for command in commands:
            done = subprocess.run(
                [sys.executable, *map(str, command)],
                cwd=FOLDER,
                env=environment,
                stdout=subprocess.PIPE,
                stderr=log,
                text=True,
            )
            printed.append(done.stdout)
            # A study with many failed fits is a finding like any other.
            if done.returncode and (done.returncode != UNRELIABLE or "simkit" not in command):
                log.write(done.stdout)
                print(f"{name} failed: see {log.name}", flush=True)
                return False
    (FOLDER / f"{name}.txt").write_text("".join(printed))
    print(f"{name} took {time.monotonic() - start:.0f} s", flush=True)
    return True


def write_tables(names):
    parts = [f"# Validation of the code {FOLDER.name}\n"]
    for name in names:
        file = FOLDER / f"{name}.txt"
        text = f"```text\n{file.read_text()}```" if file.exists() else "Not measured."
        parts.append(f"## {name}\n\n{text}\n")
    (RESULTS / "tables.md").write_text("\n".join(parts))


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("chosen", nargs="*", metavar="CHECK", help="default: all")
    parser.add_argument("--worlds", type=lambda name: Path(name).absolute(), metavar="FILE")
    parser.add_argument("--list", action="store_true", help="name the checks, and stop")
    options = parser.parse_args()
    every = checks(options.worlds)
    if unknown := set(options.chosen) - set(every):
        parser.error(f"there is no check {unknown.pop()}")
    if options.list:
        print(*every, sep="\n")
        return 0
    pool = ThreadPoolExecutor(cores())
    try:
        finished = list(pool.map(lambda name: measured(name, every[name]), options.chosen or every))
    finally:
        pool.shutdown(cancel_futures=True)
        write_tables(every)
    print(f"{sum(finished)} of {len(finished)} ran to their end. See {RESULTS / 'tables.md'}.")
    return 0 if all(finished) else 1


raise SystemExit(main())
