"""A folder holds one run, whole, and no input is replaced."""

import errno
import shlex
from pathlib import Path

import filelock
import pytest

from simkit import InputError
from simkit.report import text
from simkit.results import outputs

POWER = 'kind = "power"\nreplications = 60\ndesign.cycles = 5\ndecision.rule = "slopes"\n'


def contents(folder):
    files = (path for path in Path(folder).rglob("*") if path.is_file())
    return {path: path.read_bytes() for path in files if "chunks" not in path.parts}


@pytest.fixture
def studied(command):
    Path("power.toml").write_text(POWER + "design.participants = 8")
    assert command("run power.toml -o out --workers 1")[0] == 0
    return contents("out")


def test_only_a_commands_own_unedited_files_are_replaced(tmp_path):
    outputs.write(tmp_path, {"a.csv": b"1", "b.csv": b"1"}, "fit")
    outputs.write(tmp_path, {"c.csv": b"1"}, "simulate")
    outputs.write(tmp_path, {"a.csv": b"2"}, "fit", stale=["b.csv"])
    assert outputs.authors(tmp_path) == {"a.csv": "fit", "c.csv": "simulate"}
    with pytest.raises(InputError, match="written by simkit simulate"):
        outputs.write(tmp_path, {"c.csv": b"3"}, "fit")
    for name in ("a.csv", "theirs.csv"):
        (tmp_path / name).write_bytes(b"mine")
        with pytest.raises(InputError, match="did not write it"):
            outputs.write(tmp_path, {name: b"3"}, "fit")
        assert (tmp_path / name).read_bytes() == b"mine"


def test_another_command_is_refused_and_changes_nothing(command, studied):
    for line in ("analyze trials.csv -o out", "fit trials.csv -o out"):
        status, said = command(line)
        assert (status, "holds the results of simkit run" in said) == (2, True)
    assert contents("out") == studied


def test_an_input_is_never_replaced(command):
    command("simulate hebb --participants 5 --cycles 4 -o out/population.csv")
    before = contents("out")
    for source in ("out/population.csv", "out", "'out/*.csv'"):
        status, said = command(f"fit {source} -o out")
        assert (status, "is an input" in said) == (2, True)
    assert contents("out") == before


def test_a_later_study_leaves_nothing_of_an_earlier_one(command):
    Path("plan.toml").write_text(POWER.replace("power", "plan"))
    Path("power.toml").write_text(POWER + "design.participants = 8")
    command("run plan.toml -o out --workers 1")
    assert Path("out/search.csv").exists()
    command("run power.toml -o out --workers 1")
    assert not list(Path("out").rglob("*search*"))


def test_a_file_that_is_open_elsewhere_is_found_before_the_work(command, studied, monkeypatch):
    def as_on_windows(path, mode="r", *more, plain_open=Path.open, **options):
        if path.name == "summary.csv" and "+" in mode:
            raise PermissionError(errno.EACCES, "Permission denied")
        return plain_open(path, mode, *more, **options)

    monkeypatch.setattr(Path, "open", as_on_windows)
    chunks = set(Path("out/chunks").iterdir())
    Path("power.toml").write_text(POWER + "design.participants = 9")
    status, said = command("run power.toml -o out --workers 1")
    assert (status, "close it" in said) == (2, True)
    assert set(Path("out/chunks").iterdir()) == chunks


def test_a_write_that_fails_at_any_step_changes_nothing(tmp_path, monkeypatch):
    outputs.write(tmp_path, {"a.csv": b"1", "figures/b.png": b"1"}, "fit")
    before, plain_replace, steps = contents(tmp_path), Path.replace, 0

    def failing(path, target):
        if next(countdown) == 0:
            raise PermissionError(errno.EACCES, "Permission denied")
        return plain_replace(path, target)

    monkeypatch.setattr(Path, "replace", failing)
    while True:
        countdown = iter(range(steps, -100, -1))
        try:
            outputs.write(tmp_path, {"a.csv": b"2", "c.csv": b"2"}, "fit", ["figures/b.png"])
            break
        except PermissionError:
            assert contents(tmp_path) == before
            steps += 1
    assert steps > 8
    assert list(outputs.authors(tmp_path)) == ["a.csv", "c.csv"]


def test_a_disk_without_locks_is_explained(command, studied, monkeypatch):
    def unsupported(*arguments, **options):
        raise OSError(errno.ENOLCK, "No locks available")

    monkeypatch.setattr(filelock.FileLock, "acquire", unsupported)
    status, said = command("run power.toml -o out")
    assert (status, "another disk" in said) == (2, True)


def test_the_last_line_names_the_report_of_the_data(command, studied):
    command("simulate hebb --participants 8 --cycles 5 -o real.csv")
    assert command("run power.toml -o out --data real.csv")[1].endswith("out/data/report.html.")
    assert {path: x for path, x in contents("out").items() if "data" not in path.parts} == studied


def test_the_line_to_reproduce_a_run_suits_cmd_too(monkeypatch):
    where = {"block": "1|2"}
    line = text.command_line("fit", ["my trials.csv"], "out", where=where)
    assert line == 'simkit fit "my trials.csv" -o out --where "block=1|2"'
    assert shlex.split(text.command_line("fit", ['a "$b".csv'], "out"))[2] == 'a "$b".csv'
    monkeypatch.setattr(text.sys, "platform", "win32")
    assert (
        text.command_line("fit", [r"C:\my data\a.csv"], "out")
        == r'simkit fit "C:\my data\a.csv" -o out'
    )
