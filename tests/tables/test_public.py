import functools
import http.server
import os
import threading

import numpy as np
import pytest

import simkit
from simkit import InputError
from simkit.category.reading import table as category
from simkit.category.reading.options import CategoryReading
from simkit.hebb.public_data import DATASETS
from simkit.hebb.reading import table as hebb
from simkit.hebb.reading.options import HebbReading
from simkit.tables import public


def test_page2006(public_data):
    parts = hebb.read(simkit.datasets("page2006"), HebbReading(), by="condition")
    for name, items, ends in [("silent", 8, [0.52, 0.75]), ("suppression", 5, [0.57, 0.70])]:
        assert parts[name].correct.shape == (72, 16, 3)
        accuracy = parts[name].correct.isel(list=-1).mean("participant") / items
        np.testing.assert_allclose(accuracy[[0, -1]], ends, atol=0.0051)


@pytest.mark.slow
def test_piatkowski2026(public_data):
    rows = simkit.datasets("piatkowski2026")
    assert rows.groupby("experiment").size().tolist() == [1933, 2940]
    assert rows.groupby("experiment").participant.nunique().tolist() == [33, 49]
    assert rows.groupby("participant").size().min() == 13
    with pytest.raises(InputError, match="--by 'block'"):
        hebb.read(rows, HebbReading())
    assert hebb.read(rows, HebbReading(), by="block")["1"].correct.shape == (82, 10, 3)


def test_multiclarid2025(public_data):
    trials = category.read(simkit.datasets("multiclarid2025"), CategoryReading())
    assert trials.response.isnull().sum("trial").values.tolist() == [4, 1, 17, 2, 0]
    late = trials.isel(trial=slice(120, 180))
    np.testing.assert_allclose(
        late.response.where(late.target == 1).mean("trial"),
        [0.07, 0.71, 0.27, 0.79, 0.80],
        atol=0.0051,
    )
    np.testing.assert_allclose(
        1 - late.response.where(late.target == 0).mean("trial"),
        [0.89, 1, 0.82, 0.96, 0.80],
        atol=0.0051,
    )


def test_roark2021(public_data):
    rows = simkit.datasets("roark2021")
    assert rows.groupby("participant").size().agg(["count", "min", "max"]).tolist() == [
        99,
        215,
        250,
    ]
    np.testing.assert_allclose(
        (rows.target == rows.response).groupby(rows.block).mean(),
        [0.67, 0.68, 0.72, 0.77, 0.77],
        atol=0.0051,
    )


def test_feng2021(public_data):
    rows = simkit.datasets("feng2021")
    assert category.read(rows, CategoryReading()).target.shape == (60, 240)
    assert rows.response.isna().sum() == 693
    accuracy = (
        (rows.category == rows.answer)
        .fillna(False)
        .groupby([rows.group, rows.run])
        .mean()
        .unstack()[[1, 6]]
    )
    np.testing.assert_allclose(accuracy.to_numpy(float), [[0.31, 0.46], [0.28, 0.45]], atol=0.0051)


def test_a_download_is_checked_and_kept_only_if_it_is_right(tmp_path, monkeypatch):
    served = tmp_path / "served" / "owner" / "made-up.txt"
    served.parent.mkdir(parents=True)
    checksum = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"  # of b"abc"
    source = public.PublicData(
        "", "", "", "owner", [served.name], checksum, lambda files: files[0].read_bytes()
    )
    monkeypatch.setitem(DATASETS, "made-up", source)
    monkeypatch.delenv("SIMKIT_DATA_DIR", raising=False)
    monkeypatch.setitem(os.environ, "SIMKIT_CACHE_DIR", str(tmp_path / "cache"))
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path / "served")
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.setattr(public, "HOST", f"http://127.0.0.1:{server.server_port}")
        served.write_bytes(b"a login page")
        with pytest.raises(InputError, match="checksum"):
            simkit.datasets("made-up")
        served.write_bytes(b"abc")
        assert simkit.datasets("made-up") == b"abc"
        server.shutdown()
    assert simkit.datasets("made-up") == b"abc"
