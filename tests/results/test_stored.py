"""Files written by each format version must open for good. Never regenerate these fixtures."""

import json
from pathlib import Path

import pytest
import xarray as xr

import simkit
from simkit import InputError
from simkit.category import pilot
from simkit.category.paradigm import PARADIGM
from simkit.category.reading import table as category
from simkit.category.reading.options import CategoryReading
from simkit.hebb.reading import table as hebb
from simkit.hebb.reading.options import HebbReading
from simkit.study.chunks import Chunks

FORMAT_1 = Path(__file__).parent / "format-1"


def test_trials():
    trials = hebb.read(FORMAT_1 / "hebb.nc", HebbReading())[""]
    assert trials.correct.shape == (3, 10, 3)
    assert trials.true_population.sel(parameter="gain_mean") == 1.5
    assert category.read(FORMAT_1 / "category.nc", CategoryReading()).target.sum() == 2 * 10


@pytest.mark.parametrize(
    ("name", "table", "rows"),
    [
        ("fit", "population", 6),
        ("comparison", "comparison", 2),
        ("analysis", "blocks", 8),
        ("results", "replications", 2),
    ],
)
def test_results(name, table, rows):
    result = simkit.load(FORMAT_1 / f"{name}.nc")
    assert result.attrs["simkit_format"] == 1
    assert len(simkit.table(result, table)) == rows
    assert result.attrs["answer"][:20] in str(simkit.show(result))


def test_a_fit_serves_as_a_pilot():
    trials = simkit.simulate(simkit.hebb.Design(), simkit.hebb.Truth(pilot=FORMAT_1 / "fit.nc"))
    assert (trials.attrs["model"], trials.correct.shape) == ("gradual", (100, 10, 3))


def test_an_analysis_serves_as_a_pilot(monkeypatch):
    monkeypatch.setattr(pilot, "SIMULATIONS", 30)
    monkeypatch.setattr(pilot, "KEPT", 5)
    truth = simkit.category.Truth(pilot=FORMAT_1 / "pilot")
    simulator = PARADIGM.simulator(simkit.category.Design(participants=4), truth)
    assert (len(simulator.world.draws), simulator.world.pilot_trials) == (5, 60)
    assert simulator.simulate([1], seed=0).response.shape == (1, 4, 240)


@pytest.mark.parametrize("name", ["fit", "comparison", "analysis", "results"])
def test_results_open_whole(name):
    ours = simkit.load(FORMAT_1 / f"{name}.nc")
    with xr.open_datatree(FORMAT_1 / f"{name}.nc", engine="h5netcdf") as stored:
        for node in stored.subtree:
            xr.testing.assert_equal(ours[node.path].to_dataset(), node.to_dataset())


def test_a_chunk_and_a_run_file():
    assert Chunks(FORMAT_1).get("chunks", [1, 2]).converged.all()
    assert json.loads((FORMAT_1 / "run.json").read_text())["simkit_format"] == 1


def test_a_later_format_is_refused(tmp_path):
    xr.Dataset(attrs={"simkit_format": 99}).to_netcdf(tmp_path / "later.nc", engine="h5netcdf")
    with pytest.raises(InputError, match="Upgrade"):
        simkit.load(tmp_path / "later.nc")


def test_a_pilot_from_before_the_lead_has_none():
    trials = simkit.simulate(simkit.hebb.Design(), simkit.hebb.Truth(pilot=FORMAT_1 / "fit.nc"))
    assert not trials.true_lead.any()
    assert not trials.true_bend.any()
