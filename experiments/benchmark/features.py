"""Every feature through the command line and through Python, on three sizes of input.

For the command, cold is an empty cache of compiled code. For Python, which writes no report, cold
is the first call in a process, imports included. A study's size is its replications, which compile
nothing new, so it is timed cold only at its smallest.
"""

import json
import sys
import tempfile
from pathlib import Path

from measuring import SIMKIT, kept, run

SEED = 2027
TRUTHS = {  # not the defaults, on which the sampler was tuned
    "hebb": {
        "learner_share": 0.55,
        "baseline_mean": 0.2,
        "onset_mean": -0.8,
        "cycles_to_mastery": 5,
    },
    "category": {"learner_share": 0.8, "lapse": 0.08},
}
COMMANDS = {  # the paradigm, and the numbers of people
    "simulate hebb": ("hebb", (10, 100, 1000)),
    "simulate category": ("category", (20, 76, 760)),
    "fit": ("hebb", (10, 100, 1000)),
    "compare": ("hebb", (10, 40, 400)),
    "analyze": ("category", (20, 76, 760)),
}
SMALL = "design = { participants = 40, cycles = 10, fillers = 2, items = 8 }\n"
GROUPS = "truth.groups = { a.learner_share = 0.4, b.learner_share = 0.85 }\n"
CONTRAST = "decision.contrast = ['a', 'b']\n"
CATEGORY = "paradigm = 'category'\n"
STUDIES = {  # the rest of the study file, and the numbers of replications
    "recovery": ("truth.learner_share = 0.55\ntruth.baseline_mean = 0.2", (2, 20, 200)),
    "calibration": (SMALL, (2, 5, 50)),
    "identifiability": (SMALL, (2, 5, 50)),
    "model-recovery": (SMALL + "truth.model = 'gradual'", (1, 2, 20)),
    "power": (SMALL + GROUPS + CONTRAST + "decision.rule = 'interval'", (1, 3, 30)),
    "plan": (GROUPS + CONTRAST + "decision.rule = 'slopes'", (60, 100, 1000)),
    "benchmark": (CATEGORY + "truth.learners = 'stages'", (1, 2, 20)),
    "power, category": (
        CATEGORY + GROUPS + CONTRAST + "decision.rule = 'learner-rate'",
        (2, 20, 200),
    ),
}
TWICE = """import json, time
start = time.perf_counter()
import simkit
{}
middle = time.perf_counter()
{}
print(json.dumps(dict(cold=middle - start, warm=time.perf_counter() - middle)))
"""


def rows():
    for name, (_, sizes) in COMMANDS.items():
        for people in sizes:
            with tempfile.TemporaryDirectory() as folder:
                yield kept(f"{name} {people}", command, name, people, Path(folder))
    for name in STUDIES:
        with tempfile.TemporaryDirectory() as folder:
            yield from kept(name, study, name, Path(folder))


def command(name, people, folder):
    paradigm = COMMANDS[name][0]
    truth = TRUTHS[paradigm]
    words = ["simulate", paradigm, "--participants", people, "--seed", SEED]
    words += [f"--truth={key}={value}" for key, value in truth.items()]
    if name.startswith("simulate"):
        design = f"simkit.{paradigm}.Design(participants={people})"
        call = f"simkit.simulate({design}, simkit.{paradigm}.Truth(**{truth}), seed={SEED})"
    else:
        run(*SIMKIT, *words, "-o", folder / "trials.csv")
        words, call = [name, "trials.csv"], f"simkit.{name}('trials.csv')"
    return {"feature": name, "size": people} | timed(folder, words, call, call)


def study(name, folder):
    rest, sizes = STUDIES[name]
    found = []
    for size in sizes:
        head = f"kind = '{name.partition(',')[0]}'\nseed = {SEED}\nreplications = {size}\n"
        (folder / f"{size}.toml").write_text(head + rest)
        calls = (f"simkit.run('{n}.toml')" for n in (sizes[0], size))
        row = {"feature": f"run {name}", "size": size}
        found.append(row | timed(folder, ["run", f"{size}.toml"], *calls))
    return found


def timed(folder, words, first_call, call):
    def command_line():
        output = Path(tempfile.mkdtemp(dir=folder), "out.csv" if words[0] == "simulate" else "")
        found = run(*SIMKIT, *words, "-o", output, folder=folder)
        about = output / "run.json"
        return found | (json.loads(about.read_text()) if about.exists() else {})

    cold = command_line() if first_call == call else {}
    warm = command_line()
    python = run(sys.executable, "-c", TWICE.format(first_call, call), folder=folder)
    sampling = warm.get("sampling_seconds", 0) - warm.get("compile_seconds", 0)
    return {
        "command_cold": cold.get("wall"),
        "command_warm": warm["wall"],
        "command_gb": max(warm["gb"], cold.get("gb", 0)),
        "python_cold": python["cold"] if cold else None,
        "python_warm": python["warm"],
        "python_gb": python["gb"],
        "over_sampling": warm["wall"] / sampling if sampling > 0 else None,
    }
