"""The blocked sampler beside its peers, each pinned to one core.

The measure is the smallest bulk ESS over the population parameters per processor second. Warm-up
and diagnostics count, and compilation does not.
"""

import json
import sys
from pathlib import Path

from measuring import RESULTS, SIMKIT, kept, run

HERE = Path(__file__).absolute().parent
REFERENCE = HERE.parents[1] / "tests" / "reference"
DATASETS, SEED = 32, 7


def rows(peers):
    silent, nobody = RESULTS / "page2006.csv", RESULTS / "no-learners.csv"
    run(
        *SIMKIT,
        "simulate",
        "hebb",
        "--truth=model=mixture",
        "--truth=learner_share=0",
        "--seed",
        SEED,
        "-o",
        nobody,
    )
    run(*SIMKIT, "datasets", "page2006", "-o", silent)
    header, *lines = silent.read_text().splitlines(keepends=True)
    silent = silent.with_stem("page2006-silent")
    silent.write_text(header + "".join(line for line in lines if ",silent," in line))
    binomial = REFERENCE / "binomial_trials.csv"
    cases = {  # the peers' file and number of seeds, and simkit's data
        "binomial": (binomial, 3, {"truth": {"item_correlation": 0}}),
        "beta-binomial": (REFERENCE / "beta-binomial_trials.csv", 3, {}),
        "page2006": (silent, 1, {"file": str(silent)}),
        "no learners": (nobody, 1, {"truth": {"learner_share": 0}}),
    }
    blocked = {}
    for case, (file, seeds, data) in cases.items():
        likelihood = "binomial" if file == binomial else "beta-binomial"
        blocked[case] = kept(f"blocked {case}", ours, data | {"likelihood": likelihood})
        yield row(case, "blocked", blocked[case], blocked)
        if peers:
            numpyro = (peers / "hebb_numpyro.py", file, "--likelihood", likelihood, "--seed")
            runs = [kept(f"NumPyro {case} {seed}", python, *numpyro, seed) for seed in range(seeds)]
            yield row(case, "NumPyro", sorted(runs, key=rate)[seeds // 2], blocked)
    # As many draws as the peers take.
    nuts = {"sampler": "nuts", "max_draws": 1000, "file": str(binomial), "datasets": 1}
    yield row("binomial", "nuts", kept("nuts", ours, nuts | {"likelihood": "binomial"}), blocked)
    if peers:
        stan = kept("Stan", python, HERE / "time_stan.py", peers / "hebb.stan", binomial)
        yield row("binomial", "Stan", stan, blocked)


def row(case, sampler, found, blocked):
    return {
        "data": case,
        "sampler": sampler,
        "min_ess": found["min_ess"],
        "seconds": found["seconds"],
        "per_second": rate(found),
        "blocked_over_this": rate(blocked[case]) / rate(found),
        "converged": found.get("converged"),
    }


def growth():
    """One fit's length is a matter of luck, so each size gets several datasets."""
    default = {"model": "plateau"}
    usual = kept("blocked default", ours, default)
    for name, size in (("participants", 1000), ("cycles", 300)):
        found = kept(
            f"ten times the {name}", ours, default | {"design": {name: size}, "datasets": 4}
        )
        yield {"ten_times_the": name, "times_the_seconds": found["seconds"] / usual["seconds"]}


def rate(found):
    return found["min_ess"] / found["seconds"]


def ours(options):
    return python(
        HERE / "time_simkit.py", json.dumps({"datasets": DATASETS, "seed": SEED} | options)
    )


def python(*arguments):
    return run(sys.executable, *arguments, one_core=True)
