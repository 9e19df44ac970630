import os
import shlex
import shutil
import tempfile
from pathlib import Path

import hypothesis
import pytest

import simkit
from simkit.cli.main import main
from simkit.hebb import Design, Truth

hypothesis.settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, max_examples=40
)
hypothesis.settings.load_profile("seeded")

SHARED_DATA = Path(__file__).parents[2] / "shared" / "data"


def pytest_configure(config):
    # One cache for the whole run, so that each shape compiles once and the user's own is untouched.
    if "SIMKIT_CACHE_DIR" not in os.environ:
        folder = os.environ["SIMKIT_CACHE_DIR"] = tempfile.mkdtemp(prefix="simkit-tests-")
        config.add_cleanup(lambda: shutil.rmtree(folder, ignore_errors=True))


@pytest.fixture
def public_data(monkeypatch):
    """Tests never download. Where a copy is at hand they run, and cannot be skipped."""
    folder = Path(os.environ.get("SIMKIT_DATA_DIR") or SHARED_DATA)
    if not folder.is_dir():
        pytest.skip("set SIMKIT_DATA_DIR to a copy of the public data")
    monkeypatch.setenv("SIMKIT_DATA_DIR", str(folder))


@pytest.fixture(scope="session")
def small_trials():
    """Most tests use this shape, to share compiled code."""
    truth = Truth(item_correlation=0.05, cycles_to_mastery=1.5, onset_mean=-1, baseline_mean=-0.3)
    return simkit.simulate(Design(participants=30, cycles=10, fillers=2, items=8), truth, seed=3)


@pytest.fixture(scope="session")
def small_fit(small_trials, tmp_path_factory):
    folder = tmp_path_factory.mktemp("fit")
    return simkit.fit(small_trials, folder), folder


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    """Run a command line in an empty folder, for its exit status and all that it said."""
    monkeypatch.chdir(tmp_path)

    def run(text):
        status = main(shlex.split(text))
        return status, " ".join("".join(capsys.readouterr()).split())

    return run
