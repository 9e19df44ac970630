"""A user's code is never stale, and runs on every kind of worker."""

import json
import os
import signal
from pathlib import Path

import jax
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster

import simkit
from simkit import InputError, Study
from simkit.compute import shipping
from simkit.compute import workers as parallel
from simkit.hebb import Curve, Effect, Model
from simkit.study import job

FILES = {
    "lab/__init__.py": "",
    "lab/limits.py": "def floor(): return 0.0",
    "lab/shape.py": "def rise(x): return 1.0 * x",
    "late.py": "FLOOR = 0.0",
    "named.py": "FLOOR = 0.0",
    "helpers.py": "def cutoff(): return 0.0",
    "mine.py": """
import importlib
import lab.limits
from helpers import cutoff

class Rules:
    FLOOR = 0.0

def below(trials, floor): return trials.correct.mean(("cycle", "list")).values / 9 < floor
def plain(trials): return below(trials, cutoff())
def dotted(trials): return below(trials, lab.limits.floor())
def constant(trials): return below(trials, Rules.FLOOR)
def dynamic(trials): return below(trials, importlib.import_module("named").FLOOR)
def inner(trials):
    from late import FLOOR
    return below(trials, FLOOR)
""",
    "curves.py": """
import lab.shape
from simkit.hebb import Curve, Effect, Model

def curve(person, x, repeated, scale):
    return Curve(person.baseline + (2 * lab.shape.rise(x) if repeated else 0))

OWN = Model("own", curve, [Effect("baseline", (0, 1.5), 1, (0, 0.6))])
""",
}
SLOPES = """
kind = "power"
replications = 25
design = { participants = 12, cycles = 6 }
decision.rule = "slopes"
"""
RULES = ["plain", "dotted", "constant", "dynamic", "inner"]
FLOORS = ["helpers.py", "lab/limits.py", "mine.py", "named.py", "late.py"]  # where each is set
EXCLUDING = SLOPES + f"analysis.exclude = {[f'mine:{name}' for name in RULES]}"


def write_lab(folder, study):
    for name, text in (FILES | {"study.toml": study}).items():
        (folder / name).parent.mkdir(exist_ok=True, parents=True)
        (folder / name).write_text(text)
    return folder / "study.toml"


def edit(path, old, new):
    path.write_text(path.read_text().replace(old, new))


def summary(study, output=None, **options):
    options = {"workers": 1, "progress": False} | options
    return simkit.table(simkit.run(study, output, **options), "summary")


def computed(folder):
    return json.loads((folder / "run.json").read_text())["computed"]


@pytest.mark.parametrize(
    ("rule", "file"),
    list(zip(RULES, FLOORS, strict=True)),
)
def test_an_edit_behind_an_exclusion_rule_is_noticed(tmp_path, rule, file):
    study = write_lab(tmp_path, SLOPES + f"analysis.exclude = 'mine:{rule}'")
    assert summary(study, tmp_path / "out").excluded.item() == 0
    edit(tmp_path / file, "0.0", "0.6")
    assert summary(study, tmp_path / "out").excluded.item() > 2
    summary(study, tmp_path / "out")
    assert computed(tmp_path / "out") == 0


def test_an_edit_behind_a_curve_is_noticed(tmp_path):
    study = write_lab(tmp_path, SLOPES + "truth.model = 'curves:OWN'")
    assert summary(study, tmp_path / "out").power.item() > 0.8
    edit(tmp_path / "lab/shape.py", "1.0", "0.0")
    assert summary(study, tmp_path / "out").power.item() < 0.25


def test_two_studies_may_each_have_a_module_of_one_name(tmp_path):
    first, second = (write_lab(tmp_path / name, EXCLUDING) for name in "ab")
    edit(tmp_path / "b" / "helpers.py", "0.0", "0.6")
    assert summary(first).excluded[0] == 0
    assert summary(second).excluded[0] > 2


def test_a_change_to_simkit_or_fresh_computes_again(tmp_path, monkeypatch):
    study, out = write_lab(tmp_path, SLOPES), tmp_path / "out"
    summary(study, out)
    monkeypatch.setattr(job, "SIMKIT_SOURCE", "after git pull")
    for options, expected in (({}, 50), ({}, 0), ({"fresh": True}, 50)):
        summary(study, out, **options)
        assert computed(out) == expected
    assert len(list(out.glob("chunks/*/*.nc"))) == 2


SHIFT = np.zeros(1)


def shifted(person, x, repeated, scale):
    return Curve(person.baseline + SHIFT[0])


def test_a_global_that_a_curve_reads_may_change_between_fits(small_trials):
    model, means = Model("shifted", shifted, [Effect("baseline", (0, 5), 1, (0, 1))]), []
    for SHIFT[0] in (0, 1):
        fit = simkit.fit(small_trials, model=model)
        means.append(fit["population"]["mean"].sel(parameter="baseline_mean").item())
    assert means[0] - means[1] == pytest.approx(1, abs=0.05)


@pytest.fixture(scope="module")
def client():
    options = {"n_workers": 1, "threads_per_worker": 1, "host": "127.0.0.1", "silence_logs": 50}
    with (
        LocalCluster(dashboard_address="127.0.0.1:0", **options) as cluster,
        Client(cluster) as client,
    ):
        yield client


@pytest.mark.slow
def test_workers_without_the_files_run_the_code_as_it_now_is(tmp_path, client):
    study = write_lab(tmp_path, EXCLUDING + "\ntruth.model = 'curves:OWN'")
    for floor in ("0.0", "0.4"):
        for file in FLOORS:
            edit(tmp_path / file, "0.0", floor)
        alone = summary(study)
        pd.testing.assert_frame_equal(summary(study, workers=2), alone)
        pd.testing.assert_frame_equal(summary(study, workers=None, scheduler=client), alone)
    assert (alone.excluded > 0).all()


def test_workers_take_the_precision_of_the_caller_and_reserve_no_gpu_memory():
    def setting(task):
        return jax.numpy.zeros(1).dtype.name, os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"]

    for x64, dtype in ((True, "float64"), (False, "float32")):
        with jax.enable_x64(x64):
            found = dict(parallel.run_tasks(setting, [1, 2], label="", workers=2, progress=False))
        assert set(found.values()) == {(dtype, "false")}


def test_a_worker_with_another_simkit_is_refused():
    with pytest.raises(InputError, match="another version of simkit"):
        shipping.run(shipping.pack(abs)._replace(source="older"), 1)


def test_a_killed_worker_ends_in_a_message_on_resuming(tmp_path):
    def fatal(trials):
        os.kill(os.getpid(), signal.SIGKILL)

    study = Study(kind="power", analysis={"exclude": fatal}, decision={"rule": "slopes"})
    with pytest.raises(InputError, match="run the same command again to resume"):
        summary(study, tmp_path, workers=2)


def test_a_cluster_without_workers_says_what_it_waits_for(client, monkeypatch, capsys):
    monkeypatch.setattr(parallel, "SECONDS_BETWEEN_LINES", 0.05)
    client.cluster.scale(0)
    while client.nthreads():
        pass
    client.loop.add_callback(client.loop.call_later, 1, client.cluster.scale, 1)
    assert dict(parallel.run_tasks(abs, [-1], label="", client=client)) == {-1: 1}
    assert "the cluster has no workers" in capsys.readouterr().err


def test_the_slurm_recipe_retires_and_replaces_its_workers():
    page = (Path(__file__).parents[2] / "docs" / "studies.md").read_text("utf-8")
    recipe = page.split("```py\n")[1].split("cluster.adapt(")
    names = {}
    local = (
        "SLURMCluster(scheduler_options={'host': '127.0.0.1', 'dashboard_address': '127.0.0.1:0'},"
    )
    exec(recipe[0].replace("SLURMCluster(", local), names)
    with names["cluster"] as cluster:
        script = cluster.job_script()
    assert len(recipe) == 2
    assert "--lifetime 110m" in script
    assert "--memory-limit 3.73GiB" in script
