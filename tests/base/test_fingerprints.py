"""A key changes with all that a result depends on, and with nothing else."""

import subprocess
import sys
from pathlib import Path

import pytest

from simkit.base.fingerprints import fingerprint
from simkit.base.source_files import is_users_file
from simkit.hebb import Design, Truth
from simkit.hebb.paradigm import PARADIGM

# As typed into a notebook, where there is no file to hash. Each reads a value in its own way.
CELLS = {
    "constant": "def rule(x): return x < VALUE",
    "global": "LIMIT = VALUE\ndef low(x): return x < LIMIT\ndef rule(x): return low(x)",
    "default": "def rule(x, limit=VALUE): return x < limit",
    "closure": "def make(limit): return lambda x: x < limit\nrule = make(VALUE)",
    "class": "class Rules:\n    FLOOR = VALUE\ndef rule(x): return x < Rules.FLOOR",
    "method": "class R:\n    def low(s, x): return x < s.a\nr = R(); r.a = VALUE\nrule = r.low",
    "property": "class R:\n    a = property(lambda s: VALUE)\ndef rule(x): return x < R().a",
    "partial": "import functools\nrule = functools.partial(max, VALUE)",
    "set": "S = {'a', 'b', 'c', 'VALUE'}\ndef rule(x): return x in S or x in {'p', 'q', 'r'}",
    "array": "import numpy as np\nA = np.zeros(5000); A[2500] = VALUE\ndef rule(x): return A[x]",
    "frame": "import pandas as pd\nT = pd.DataFrame({'a': ['x', 'VALUE']})\ndef rule(x): return T",
    "jit": "import jax\nW = jax.numpy.ones(3) * VALUE\n@jax.jit\ndef rule(x): return W * x",
    "scipy": "from scipy import stats\nD = stats.norm(VALUE)\ndef rule(x): return D.cdf(x)",
    "dataclass": "import dataclasses\n@dataclasses.dataclass\nclass C:\n    limit: int = VALUE\n"
    "def rule(x): return x < C().limit",
    "enum": "import enum\nclass E(enum.Enum):\n    A = VALUE\ndef rule(x): return x < E.A.value",
    "lock": "import threading\nLOCK = threading.Lock()\ndef rule(x): return LOCK and x < VALUE",
}


def key_of(cell, value):
    names = {"__name__": "__main__"}
    exec(CELLS[cell].replace("VALUE", str(value)), names)
    return fingerprint(names["rule"])


@pytest.mark.parametrize("cell", CELLS)
def test_a_changed_value_changes_the_key(cell):
    assert key_of(cell, 1) == key_of(cell, 1) != key_of(cell, 2)


def test_keys_are_the_same_in_another_process(monkeypatch):
    monkeypatch.setenv("PYTHONHASHSEED", "123")
    script = (
        f"import runpy; test = runpy.run_path({__file__!r})\n"
        "print(*(test['key_of'](cell, 1) for cell in test['CELLS']))"
    )
    theirs = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert dict(zip(CELLS, theirs, strict=True)) == {cell: key_of(cell, 1) for cell in CELLS}


def test_a_library_is_known_wherever_it_is_installed(tmp_path):
    (tmp_path / "numpy-2.1.dist-info").mkdir()
    assert not is_users_file(Path("/usr/lib/python3/dist-packages/numpy/__init__.py"))
    assert not is_users_file(tmp_path / "numpy" / "linalg" / "__init__.py")
    assert is_users_file(tmp_path / "mine.py")


def test_using_a_simulator_leaves_its_key_as_it_was():
    simulator = PARADIGM.simulator(Design(), Truth())
    before = fingerprint(simulator)
    assert simulator.example.sizes["participant"] == 1
    assert fingerprint(simulator) == before != fingerprint(simulator.sized(5))
