"""Runs that last: resuming, damage, and other workers. The analysis is the cheap slope test."""

import errno
import json
import os
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import filelock
import pandas as pd
import pytest
from distributed import Client, LocalCluster

import simkit
from simkit import InputError, Study
from tests.support import prepared

STUDY = Study(
    kind="power",
    replications=75,
    design={"participants": 8, "cycles": 5},
    decision={"rule": "slopes"},
)


def run(study, folder, **options):
    result = simkit.run(study, folder, progress=False, **{"workers": 1} | options)
    return simkit.table(result, "replications")


def computed(folder):
    return json.loads((folder / "run.json").read_text())["computed"]


@pytest.fixture(scope="module")
def unbroken():
    return run(STUDY, None)


def test_only_what_is_new_is_computed(tmp_path, unbroken):
    run(STUDY.replace(replications=30), tmp_path)
    pd.testing.assert_frame_equal(run(STUDY, tmp_path), unbroken)
    assert computed(tmp_path) == 2 * 45  # each has a twin without learning
    run(STUDY.replace(decision={"rule": "slopes", "alpha": 0.01}), tmp_path)
    assert computed(tmp_path) == 0
    run(STUDY.replace(design={"participants": [6, 8], "cycles": 5}), tmp_path)
    assert computed(tmp_path) == 2 * 75
    run(STUDY.replace(truth={"baseline_mean": 0}), tmp_path)
    assert computed(tmp_path) == 2 * 75
    pd.testing.assert_frame_equal(run(STUDY, tmp_path), unbroken)
    assert computed(tmp_path) == 0


def test_a_truncated_chunk_is_computed_again(tmp_path, unbroken):
    run(STUDY, tmp_path)
    chunk = next(tmp_path.glob("chunks/*/*.nc"))
    chunk.write_bytes(chunk.read_bytes()[:2000])
    pd.testing.assert_frame_equal(run(STUDY, tmp_path), unbroken)
    assert computed(tmp_path) == 25


def test_a_full_disk_loses_no_finished_chunk(tmp_path, unbroken, monkeypatch):
    room = iter(range(2))

    def fsync(descriptor):
        if next(room, None) is None:
            raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
        patch.setattr(os, "fsync", fsync)
        run(STUDY, tmp_path)
    assert len(list(tmp_path.glob("chunks/*/*"))) == 2
    pd.testing.assert_frame_equal(run(STUDY, tmp_path), unbroken)
    assert computed(tmp_path) == 100


def test_a_second_run_on_the_same_folder_is_refused(tmp_path):
    (tmp_path / ".simkit").mkdir()
    with (
        filelock.FileLock(tmp_path / ".simkit" / "run.lock"),
        pytest.raises(InputError, match="Another run"),
    ):
        run(STUDY, tmp_path)


def test_a_killed_run_with_two_workers_resumes(tmp_path, unbroken):
    text = (
        "kind = 'power'\nreplications = 75\n[design]\nparticipants = 8\ncycles = "
        "5\n[decision]\nrule = 'slopes'\n"
    )
    (study := tmp_path / "study.toml").write_text(text)
    with subprocess.Popen(
        [sys.executable, "-m", "simkit", "run", study, "-o", tmp_path, "--workers", "2"]
    ) as process:
        while not list(tmp_path.glob("chunks/*/*.nc")) and process.poll() is None:
            time.sleep(0.005)
        process.send_signal(signal.SIGKILL)
    pd.testing.assert_frame_equal(run(study, tmp_path), unbroken)
    assert 0 < computed(tmp_path) < 150


@pytest.mark.slow
def test_dask_gives_the_same_results_though_a_worker_is_lost(tmp_path, unbroken):
    options = {
        "n_workers": 2,
        "threads_per_worker": 1,
        "host": "127.0.0.1",
        "dashboard_address": "127.0.0.1:0",
        "silence_logs": 50,
    }
    with LocalCluster(**options) as cluster, Client(cluster) as client:
        victim = next(iter(client.run(os.getpid).values()))

        def kill_once_under_way():
            deadline = time.monotonic() + 120
            while not list(tmp_path.glob("chunks/*/*.nc")) and time.monotonic() < deadline:
                time.sleep(0.005)
            os.kill(victim, signal.SIGKILL)

        (killer := threading.Thread(target=kill_once_under_way, daemon=True)).start()
        found = run(STUDY, tmp_path, workers=None, scheduler=cluster.scheduler_address)
        killer.join()
    pd.testing.assert_frame_equal(found, unbroken)


def test_a_replay_exports_the_very_data(tmp_path, unbroken):
    replayed = run(STUDY, tmp_path, replay=7)
    assert replayed.data_checksum.item() == unbroken.data_checksum[6]
    assert len(pd.read_csv(tmp_path / "replay-1-7" / "trials.csv")) == 8 * 5 * 4


def test_a_dry_run_writes_nothing(tmp_path):
    result = simkit.run(STUDY, tmp_path / "out", dry_run=True)
    assert "150 replications left" in result.attrs["answer"]
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    "path",
    sorted((Path(__file__).parents[2] / "studies").glob("*.toml")),
    ids=lambda path: path.name,
)
def test_the_shipped_studies_are_valid(path):
    from simkit.study import study_file

    ready = prepared(study_file.load(path), path.parent)
    assert ready.kind.wanted(ready)
