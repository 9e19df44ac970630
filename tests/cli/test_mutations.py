"""Whatever is done to a study, an option or a table, a run ends with a status and no traceback.

SIMKIT_MUTATIONS sets the number of examples of each test, for a long run.
"""

import contextlib
import copy
import json
import os
import warnings

import pytest
from hypothesis import HealthCheck, event, given, note, settings
from hypothesis import strategies as st

import simkit
from simkit import paradigms
from simkit.category.reading import table as category
from simkit.category.settings import AnalyzeSettings
from simkit.category.truth import Truth as CategoryTruth
from simkit.cli import parser
from simkit.cli.main import main
from simkit.hebb.models import MIXTURE
from simkit.hebb.reading import table as hebb
from simkit.hebb.settings import CompareSettings, FitSettings
from simkit.hierarchy.likelihoods.beta_binomial import BETA_BINOMIAL
from simkit.study.planning.settings import PlanSettings

mutations = settings(
    max_examples=int(os.environ.get("SIMKIT_MUTATIONS", "40")),
    suppress_health_check=list(HealthCheck),
)
NUMBERS = [0, 1, 2, 3, -1, 0.5, 1e-300, 1e300, 10**20, float("nan"), float("inf")]
WORDS = [
    "",
    "x",
    "a/b",
    "NA",
    "group",
    "left",
    "gradual",
    "trial",
    "os:getcwd",
    "no:such",
    "=1",
    "é",
]
VALUES = [
    *NUMBERS,
    *WORDS,
    True,
    [],
    [1],
    [3, 4],
    ["a", "b"],
    ["b", "a"],
    [[3, 4]],
    [[]],
    {},
    {"a": 1},
]
VALUES += [{"a": {}}, {"a": {"x": "y"}}, [{"a": 1}], [1, "a"]]
CELLS = [*map(str, NUMBERS), *WORDS, "TRUE", "50%", "999", "1,5", '"', "\0", " ", "f", "P001", "\n"]

QUICK_FIT = {"max_draws": 250}
HEBB = {"participants": 6, "cycles": 10, "fillers": 2, "items": 8}
CATEGORY = {"paradigm": "category", "design": {"participants": 30, "trials": 80}}
GROUPS = {"groups": {"a": {"learner_share": 0.2}, "b": {"learner_share": 0.9}}}
AB = {"contrast": ["a", "b"]}
STUDIES = [
    {"design": HEBB, "truth": GROUPS, "decision": {"rule": "slopes"} | AB},
    {
        "design": HEBB,
        "analysis": QUICK_FIT,
        "decision": {"rule": "interval", "quantity": "gain_mean"},
    },
    {"kind": "plan", "replications": 60, "design": {"cycles": 4}, "decision": {"rule": "slopes"}}
    | {"plan": {"participants": [3, 9]}},
    *(
        {"kind": kind, "design": HEBB, "analysis": QUICK_FIT}
        for kind in ("recovery", "calibration", "identifiability")
    ),
    {"kind": "model-recovery", "design": HEBB, "truth": {"model": "gradual"}}
    | {
        "analysis": {
            "models": ["no-learning", "gradual"],
            "likelihood": "binomial",
            "max_draws": 250,
        }
    },
    *(
        CATEGORY | {"truth": GROUPS, "decision": {"rule": x} | AB}
        for x in ("mann-whitney", "learner-rate")
    ),
    CATEGORY
    | {"analysis": {"classifiers": ["threshold"]}, "decision": {"rule": "early-detection"}},
    CATEGORY
    | {
        "kind": "benchmark",
        "truth": {"learners": "stages"},
        "analysis": {"classifiers": ["threshold"]},
    },
]
TOP = ["kind", "paradigm", "replications", "seed", "design", "truth", "analysis", "decision"]
HEBB_TRUTHS = [
    *MIXTURE.parameters(BETA_BINOMIAL),
    "gain_mean",
    "gain_sd",
    "onset_cycle",
    "baseline_accuracy",
]
CHOICES = ["paper", "omit", "equations", "last third", "button", "incremental", "no-learning"]
# Most mutations are refused at once. Those that get past the checks test the most.
PLAUSIBLE = [0, 1, 2, 3, 5, 10, 50, 0.001, 0.5, 0.999]
COMMANDS = [
    "simulate hebb --participants 3 -o x.csv",
    "simulate category --participants 3 -o x.nc",
    "fit hebb.csv -o out --model plateau --max-draws 250",
    "compare hebb.csv -o out --max-draws 250 --models no-learning plateau",
    "analyze category.csv -o out --classifiers threshold",
    "run study.toml -o out --workers 1",
    "run study.toml -o out --data hebb.csv",
    "init power",
]


def toml(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{name} = {toml(x)}" for name, x in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(toml, value)) + "]"
    return str(value) if isinstance(value, float) else json.dumps(value)


def keys_of(study):
    rules = [rule for paradigm in paradigms.built_in() for rule in paradigm.rules]
    named = [x for x in rules if x.name == study.get("decision", {}).get("rule")]
    keys = {"": TOP, "plan": [*PlanSettings.model_fields] if "plan" in study else []}
    keys["decision"] = [key for rule in named for key in ("rule", "function", *rule.model_fields)]
    if study.get("paradigm") == "category":
        kinds = {
            "design": simkit.category.Design,
            "truth": CategoryTruth,
            "analysis": AnalyzeSettings,
        }
        keys |= {section: [*kind.model_fields] for section, kind in kinds.items()}
    else:
        keys["design"] = [*simkit.hebb.Design.model_fields]
        keys["truth"] = [*simkit.hebb.Truth.model_fields, *HEBB_TRUTHS]
        keys["analysis"] = [*FitSettings.model_fields, *CompareSettings.model_fields]
    return [(section, key) for section, own in keys.items() for key in own]


def study_file(study):
    study = {"kind": "power", "replications": 2} | study
    return "\n".join(f"{name} = {toml(value)}" for name, value in study.items())


@pytest.fixture(scope="module")
def files():
    groups = simkit.hebb.Truth(**GROUPS)
    trials = simkit.simulate(
        simkit.category.Design(participants=12, trials=80), CategoryTruth(**GROUPS)
    )
    return {
        "hebb.csv": hebb.to_table(simkit.simulate(simkit.hebb.Design(**HEBB), groups)).to_csv(
            index=False
        ),
        "category.csv": category.to_table(
            trials[["target", "response", "group", "learner"]]
        ).to_csv(index=False),
        "study.toml": study_file(STUDIES[0]),
    }


def check(words, files, tmp_path_factory):
    note(f"{words}\n{files['study.toml']}")
    folder = tmp_path_factory.mktemp("mutation")
    for name, text in files.items():
        (folder / name).write_text(text, "utf-8")
    # Absurd numbers may overflow, with a warning that a user would see and get past.
    with contextlib.chdir(folder), warnings.catch_warnings(action="ignore"):
        try:
            status = main(words)
        except SystemExit as stop:
            status = stop.code
    event(f"exit status {status}")
    assert status in (0, 2, 3)


@mutations
@given(data=st.data())
def test_study_files(files, tmp_path_factory, data):
    study = copy.deepcopy(data.draw(st.sampled_from(STUDIES)))
    places = st.lists(st.sampled_from(keys_of(study)), min_size=1, max_size=2)
    plausible = st.sampled_from(PLAUSIBLE)
    values = st.sampled_from([plausible] * 4 + [*map(st.sampled_from, (VALUES, CHOICES))])
    for section, key in data.draw(places):
        target = study.setdefault(section, {}) if section else study
        if isinstance(target, dict):
            target[key] = copy.deepcopy(data.draw(data.draw(values)))
    trials = "category.csv" if study.get("paradigm") == "category" else "hebb.csv"
    mode = data.draw(st.sampled_from(["", "", "", "--dry-run", "--replay 1", f"--data {trials}"]))
    words = f"run study.toml -o out --workers 1 --quiet {mode}".split()
    check(words, files | {"study.toml": study_file(study)}, tmp_path_factory)


def options_of(words):
    command = parser.build()
    for word in words[: 2 if words[0] == "simulate" else 1]:
        command = command._subparsers._group_actions[0].choices[word]
    # No address is made up, and nothing is written outside the test's folder.
    return sorted(
        set(command._option_string_actions) - {"--scheduler", "-o", "--output", "-h", "--help"}
    )


@mutations
@given(data=st.data())
def test_options(files, tmp_path_factory, data):
    words = data.draw(st.sampled_from(COMMANDS)).split()
    plausible = st.sampled_from(PLAUSIBLE).map(str)
    texts = st.sampled_from(
        [*map(str, NUMBERS), *WORDS, *CHOICES, "participant", "cycle", "correct"]
    )
    names = st.sampled_from(
        [
            "group",
            "trial",
            "cycle",
            "correct:1",
            "group:a",
            "gain_sd",
            "a.lapse",
            "groups",
            "pilot",
            "model",
            "x",
        ]
    )
    for option in data.draw(st.lists(st.sampled_from(options_of(words)), min_size=1, max_size=2)):
        value = data.draw(plausible | texts | st.builds("{}={}".format, names, texts) | st.none())
        words += [option] if value is None else [option, value]
    check(words, files, tmp_path_factory)


def mutated(rows, data):
    row = data.draw(st.integers(0, len(rows) - 1))
    column = data.draw(st.integers(0, 5))
    cell = data.draw(st.sampled_from(CELLS))

    def filled(cells):
        return [*cells[:column], cell, *cells[column + 1 :]]

    return data.draw(
        st.sampled_from(
            [
                lambda: [*rows[:row], filled(rows[row]), *rows[row + 1 :]],
                lambda: [rows[0], *map(filled, rows[1:])],
                lambda: [filled(cells) if cells[:1] == rows[row][:1] else cells for cells in rows],
                lambda: [cells[:column] + cells[column + 1 :] for cells in rows],
                lambda: [*rows[:row], rows[row][:column], *rows[row + 1 :]],
                lambda: rows[: row + 1],
                lambda: rows[:1] + rows[row:],
                lambda: rows[:: column + 2],
                lambda: rows + rows[row:],
            ]
        )
    )()


@mutations
@given(data=st.data())
def test_trial_tables(files, tmp_path_factory, data):
    words = data.draw(st.sampled_from([line for line in COMMANDS[2:] if ".csv" in line])).split()
    name = next(word for word in words if word.endswith(".csv"))
    rows = [line.split(",") for line in files[name].splitlines()]
    for _ in range(data.draw(st.integers(1, 2))):
        rows = mutated(rows, data)
    check(words, files | {name: "\n".join(map(",".join, rows))}, tmp_path_factory)
