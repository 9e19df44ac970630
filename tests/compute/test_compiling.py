import dataclasses
import os
import subprocess
import sys

import jax
import numpy as np
import pytest

from simkit.compute import compiling, executables
from simkit.hebb import models
from simkit.hebb.task import TASK
from simkit.hierarchy.likelihoods.base import Lists
from simkit.hierarchy.likelihoods.beta_binomial import BINOMIAL
from simkit.hierarchy.problem import for_sampling
from simkit.hierarchy.task import Summed
from simkit.inference import chains

X = np.arange(3, dtype=np.float32)


@pytest.fixture
def new_process(tmp_path, monkeypatch):
    """Call it to forget all that is not on disk. It returns a log of the work done since."""
    monkeypatch.setenv("SIMKIT_CACHE_DIR", str(tmp_path))
    work, compile_, as_text = [], jax.stages.Lowered.compile, jax.stages.Lowered.as_text
    monkeypatch.setattr(jax.stages.Lowered, "as_text", lambda x: work.append("trace") or as_text(x))
    monkeypatch.setattr(
        jax.stages.Lowered, "compile", lambda x: work.append("compile") or compile_(x)
    )

    def restart():
        monkeypatch.setattr(compiling, "_loaded", {})
        work.clear()
        return work

    return restart


def own_function():
    """Any of simkit's own functions will do."""
    return compiling.call(chains.thinned, (), X)


def test_own_code_is_loaded_without_tracing_until_the_source_changes(new_process, monkeypatch):
    for expected in (["trace", "compile"], []):
        work = new_process()
        own_function()
        assert work == expected
    monkeypatch.setattr(executables, "SIMKIT_SOURCE", "edited")
    work = new_process()
    own_function()
    assert work == ["trace"]


def test_another_processor_compiles_its_own_code(new_process, monkeypatch):
    new_process(), own_function()
    monkeypatch.setattr(executables, "_platform", lambda: "older")
    work = new_process()
    own_function()
    assert work == ["trace", "compile"]


def test_a_users_function_is_never_stale(new_process):
    def scaled(_, x):
        return factor * x

    for factor, expected in ((2, ["trace", "compile"]), (3, ["trace", "compile"]), (2, ["trace"])):
        work = new_process()
        np.testing.assert_array_equal(compiling.call(scaled, 0, X), factor * X)
        assert work == expected


def test_a_users_model_does_not_pass_for_the_built_in_one_of_its_name():
    edited = dataclasses.replace(models.GRADUAL, curve=models.NO_LEARNING.curve)
    summed = Summed(BINOMIAL, (), Lists(1, equal=True))
    assert for_sampling(TASK, models.GRADUAL, summed).built_in
    assert for_sampling(TASK, edited, summed).built_in is None


def test_a_damaged_or_unwritable_cache_only_costs_time(new_process, tmp_path, monkeypatch):
    def doubled():
        return compiling.call(lambda _, x: 2 * x, 0, X)

    new_process(), doubled()
    (file,) = tmp_path.glob("compiled/*.xla")
    file.write_bytes(file.read_bytes()[:-100])
    for folder in (tmp_path, file / "not a folder"):
        monkeypatch.setenv("SIMKIT_CACHE_DIR", str(folder))
        work = new_process()
        np.testing.assert_array_equal(doubled(), 2 * X)
        assert work == ["trace", "compile"]


@pytest.mark.parametrize("intruder", ["folder", "text", "another program"])
def test_a_foreign_file_in_the_cache_is_passed_over(new_process, tmp_path, intruder):
    new_process(), compiling.call(lambda _, x: -x, 0, X)
    (other,) = tmp_path.glob("compiled/*")
    expected = own_function()
    for file in set(tmp_path.glob("compiled/*")) - {other}:
        file.unlink()
        if intruder == "folder":
            file.mkdir()
        else:
            file.write_bytes(b"\0\xff" * 300 if intruder == "text" else other.read_bytes())
    work = new_process()
    np.testing.assert_array_equal(own_function(), expected)
    assert work == ["trace", "compile"]


def test_a_new_process_can_run_stored_linear_algebra(tmp_path):
    program = (
        "import jax, numpy\n"
        "from simkit.compute import executables\n"
        "x = numpy.full((1, 1), 4.0, 'f')\n"
        "lower = lambda: jax.jit(jax.numpy.linalg.cholesky).lower(x)\n"
        "assert executables.get(lower, 'root', ())(x) == 2"
    )
    for _ in range(2):
        environment = os.environ | {"SIMKIT_CACHE_DIR": str(tmp_path)}
        subprocess.run([sys.executable, "-c", program], env=environment, check=True)
