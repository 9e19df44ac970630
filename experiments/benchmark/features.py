"""Every feature through the command line and through Python, on a small and a large input.

For the command, cold is an empty cache of compiled code. For Python, which writes no report, cold
is the first call in a process, imports included. A study's size is its replications, which compile
nothing new, so it is timed cold only at its smallest.
"""

import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from measuring import SIMKIT, as_words, kept, run, simulated, versions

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
CONDITIONS = {"conditions.a.onset_mean": -1, "conditions.b.onset_mean": 0}


class Command(NamedTuple):
    name: str
    paradigm: str
    sizes: tuple[int, ...]  # people
    options: dict | None = None
    truth: dict | None = None  # beside the paradigm's
    after: str | None = None  # the command whose result it takes
    is_new: bool = True  # the release lacks it


COMMANDS = {
    "simulate hebb": Command("simulate", "hebb", (10, 1000), is_new=False),
    "simulate category": Command("simulate", "category", (20, 760), is_new=False),
    "check": Command("check", "hebb", (10, 1000)),
    "fit": Command("fit", "hebb", (10, 1000), is_new=False),
    "fit --sensitivity": Command("fit", "hebb", (10, 100), {"sensitivity": True}),
    "fit --within": Command("fit", "hebb", (10, 100), {"within": "condition"}, CONDITIONS),
    "fit --covariate": Command(
        "fit", "hebb", (20, 200), {"covariate": "span"}, {"covariates.span.onset": -0.3}
    ),
    "fit, category": Command("fit", "category", (20, 200)),
    "compare": Command("compare", "hebb", (10, 200), is_new=False),
    "compare, category": Command("compare", "category", (20, 76)),
    "analyze": Command("analyze", "category", (20, 760), is_new=False),
    "predict, from an analysis": Command("predict", "category", (76, 760), after="analyze"),
    "predict, from a fit": Command("predict", "category", (20, 200), after="fit"),
    "figures": Command("figures", "hebb", (10, 100), after="fit"),
}
SMALL = "design = { participants = 40, cycles = 10, fillers = 2, items = 8 }\n"
GROUPS = "truth.groups = { a.learner_share = 0.4, b.learner_share = 0.85 }\n"
CONTRAST = "decision.contrast = ['a', 'b']\n"
CATEGORY = "paradigm = 'category'\n"
STUDIES = {  # the rest of the study file, and the numbers of replications
    "recovery": ("truth.learner_share = 0.55\ntruth.baseline_mean = 0.2", (2, 20)),
    "calibration": (SMALL, (2, 20)),
    "identifiability": (SMALL, (2, 20)),
    "model-recovery": (SMALL + "truth.model = 'gradual'", (1, 10)),
    "power": (SMALL + GROUPS + CONTRAST + "decision.rule = 'interval'", (1, 10)),
    "plan": (GROUPS + CONTRAST + "decision.rule = 'slopes'", (60, 600)),
    "benchmark": (CATEGORY + "truth.learners = 'stages'", (1, 10)),
    "power, category": (
        CATEGORY + GROUPS + CONTRAST + "decision.rule = 'learner-rate'",
        (2, 20),
    ),
}
NEW_STUDIES = {
    "robustness": (SMALL + "truth.world = ['easier-list', 'lapses']", (1, 10)),
    "power, within": (
        SMALL + "truth.conditions = { a.onset_cycle = 3, b.onset_cycle = 6 }\n"
        "decision = { rule = 'interval', quantity = 'onset_cycle', contrast = ['b', 'a'] }",
        (1, 10),
    ),
    "power, sequential": (
        "design = { cycles = 10, fillers = 2, items = 8 }\n"
        + GROUPS
        + CONTRAST
        + "decision.rule = 'bayes-factor'\nsequential = { first = 12, step = 6, last = 24 }",
        (1, 10),
    ),
    "plan, from fits": (GROUPS + CONTRAST + "decision.rule = 'interval'", (60, 200)),
}
TWICE = """import json, time
start = time.perf_counter()
import simkit
{}
middle = time.perf_counter()
{}
print(json.dumps(dict(cold=middle - start, warm=time.perf_counter() - middle)))
"""


def rows(release):
    for name, own in COMMANDS.items():
        for people in own.sizes:
            with tempfile.TemporaryDirectory() as folder:
                found = kept(f"{name} {people}", command, own, people, Path(folder), release)
            yield {"feature": name, "size": people} | found
    for name in STUDIES | NEW_STUDIES:
        with tempfile.TemporaryDirectory() as folder:
            yield from kept(name, study, name, Path(folder), release if name in STUDIES else None)


def command(own, people, folder, release):
    paradigm = own.paradigm
    truth = TRUTHS[paradigm] | (own.truth or {})
    if own.name == "simulate":
        words = [paradigm, *as_words({"participants": people, "seed": SEED, "truth": truth})]
        design = f"simkit.{paradigm}.Design(participants={people})"
        call = f"simkit.simulate({design}, simkit.{paradigm}.Truth(**{truth}), seed={SEED})"
    else:
        simulated(folder / "trials.csv", paradigm, truth=truth, participants=people, seed=SEED)
        inputs = [] if own.name == "figures" else ["trials.csv"]
        if own.after:
            run(*SIMKIT, own.after, folder / "trials.csv", "-o", folder / "earlier")
            inputs.insert(0, "earlier")
        options = own.options or {}
        words = [*inputs, *as_words(options)]
        call = f"simkit.{own.name}(*{inputs}, **{options})"
    return timed(folder, [own.name, *words], call, call, None if own.is_new else release)


def study(name, folder, release):
    rest, sizes = (STUDIES | NEW_STUDIES)[name]
    found = []
    for size in sizes:
        head = f"kind = '{name.partition(',')[0]}'\nseed = {SEED}\nreplications = {size}\n"
        (folder / f"{size}.toml").write_text(head + rest)
        calls = (f"simkit.run('{n}.toml')" for n in (sizes[0], size))
        row = {"feature": f"run {name}", "size": size}
        found.append(row | timed(folder, ["run", f"{size}.toml"], *calls, release))
    return found


def timed(folder, words, first_call, call, release):
    def command_line(environment):
        is_table = words[0] in ("simulate", "check")
        output = Path(tempfile.mkdtemp(dir=folder), "out.csv" if is_table else "")
        return run(*SIMKIT, *words, "-o", output, folder=folder, environment=environment)

    states = ("cold", "warm") if first_call == call else ("warm",)
    found = {}
    for version, environment in versions(release).items():
        runs = {state: command_line(environment) for state in states}
        code = TWICE.format(first_call, call)
        python = run(sys.executable, "-c", code, folder=folder, environment=environment)
        for state in states:
            found[f"{version}: command {state}"] = runs[state]["wall"]
            found[f"{version}: Python {state}"] = python[state]
        found[f"{version}: GB"] = max(one["gb"] for one in (*runs.values(), python))
    return found
