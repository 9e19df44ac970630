import shlex
import subprocess
import sys
from html import unescape

import pandas as pd
import pytest

import simkit
from simkit.cli.main import main
from simkit.study import study_file
from tests.support import prepared


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def command(text):
    return main(shlex.split(text))


SIMULATE = "simulate hebb --participants 20 --cycles 10 --fillers 2 --items 8 --seed 1"


def test_the_command_in_a_report_reproduces_it(tmp_path):
    assert command(f"{SIMULATE} --truth item_correlation=0 -o 'my trials.csv'") == 0
    assert command("fit 'my trials.csv' -o out --model gradual --prior gain_mean=1,2 --seed 3") == 0
    first = pd.read_csv("out/population.csv")
    line = unescape((tmp_path / "out/report.html").read_text().split("<pre>")[1].split("</pre>")[0])
    assert command(line.removeprefix("simkit ").replace("-o out", "-o again")) == 0
    pd.testing.assert_frame_equal(pd.read_csv("again/population.csv"), first)


def test_an_unconverged_fit_is_written_with_a_remedy(tmp_path, capsys):
    command(f"{SIMULATE} --truth baseline_mean=3 -o trials.nc")
    assert command("fit trials.nc -o out --max-draws 250") == 3
    assert "Not converged" in capsys.readouterr().out
    assert "--max-draws 40000" in (tmp_path / "out/report.html").read_text()


def test_the_answer_is_printed_before_the_report_is_drawn(monkeypatch, capsys):
    def fail(page, workers):
        raise OSError("no room")

    monkeypatch.setattr("simkit.report.page.Page.files", fail)
    command("simulate category --participants 4 --trials 40 -o trials.csv")
    assert command("analyze trials.csv -o out") == 2
    assert "of 4 people have learned" in capsys.readouterr().out


def test_groups_from_the_command_line():
    command(f"{SIMULATE} --truth a.learner_share=0 --truth b.learner_share=1 -o trials.nc")
    assert simkit.load("trials.nc")["true_learner"].values.tolist() == [False] * 10 + [True] * 10


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("fit nothing.csv -o out", "No data file"),
        ("fit bad.csv -o out", "Column 'correct', row 2"),
        ("analyze bad.csv -o out", "no column 'target'"),
        ("run bad.csv -o out", "Cannot read the study"),
        ("simulate hebb --participants 0 -o x.csv", "participants"),
        ("simulate category --truth lapse=2 -o x.csv", "lapse"),
        ("simulate hebb -o bad.csv", "did not write it"),
        ("datasets page2007 -o x.csv", "Did you mean 'page2006'"),
        ("init power -o bad.csv", "exists"),
        ("fit bad.csv -o out --workers 0", "workers must be from 1"),
        (f"analyze bad.csv -o out --block-size {10**20}", "the limit is"),
        (f"simulate hebb -o x.csv --replications {10**20}", "over the limit"),
    ],
)
def test_bad_input_exits_with_2_and_leaves_nothing(tmp_path, capsys, text, message):
    (tmp_path / "bad.csv").write_text("participant,cycle,repeated,correct,items\na,1,1,12,9\n")
    assert command(text) == 2
    assert message in capsys.readouterr().err
    assert [path.name for path in tmp_path.iterdir()] == ["bad.csv"]


@pytest.mark.parametrize(
    "words",
    [
        "recovery",
        "calibration",
        "model-recovery",
        "identifiability",
        "benchmark",
        "power",
        "plan",
        "power --paradigm category",
        "plan --paradigm category",
    ],
)
def test_every_starter_file_is_a_valid_study(tmp_path, words):
    assert command(f"init {words} -o study.toml") == 0
    assert (
        prepared(study_file.load(tmp_path / "study.toml"), tmp_path).study.kind == words.split()[0]
    )


def test_help_and_refusals_need_no_heavy_library_and_importing_changes_no_setting():
    script = (
        "import sys; from simkit.cli.main import main\n"
        "main(['fit', 'nothing.csv', '-o', 'out']); main(['analyze', 'nothing.csv', '-o', 'out'])\n"
        "assert not {'jax', 'catboost', 'sklearn', 'matplotlib'} & set(sys.modules)\n"
        "import jax; before = dict(jax.config.values); import simkit.study.kinds\n"
        "assert all(jax.config.values[name] == value for name, value in before.items())"
    )
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0
