"""What import-linter cannot check."""

import re
import subprocess
import sys
from pathlib import Path

import simkit

PACKAGE = Path(simkit.__file__).parent
PARADIGMS = ("hebb", "category")


def test_only_the_registry_names_a_paradigm():
    general = [
        file
        for file in PACKAGE.rglob("*.py")
        if file.relative_to(PACKAGE).parts[0] not in PARADIGMS
    ]
    naming = [
        file for file in general if re.search("(?i)hebb|categor(y|ies)", file.read_text("utf-8"))
    ]
    assert naming == [PACKAGE / "paradigms.py"]


def test_a_paradigm_is_loaded_only_when_it_is_used():
    script = (
        "import sys, simkit.commands\n"
        "print([x for x in ('simkit.hebb', 'simkit.category', 'jax') if x in sys.modules])\n"
        "simkit.simulate(simkit.hebb.Design(participants=2))\n"
        "print([x for x in ('simkit.hebb', 'simkit.category', 'catboost') if x in sys.modules])"
    )
    said = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert said.splitlines() == ["[]", "['simkit.hebb']"]
