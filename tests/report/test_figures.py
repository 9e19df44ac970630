"""Figures as a paper needs them, from fresh and from stored results."""

import itertools
import re
from pathlib import Path
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pandas as pd
import pytest
from matplotlib.colors import to_rgb
from matplotlib.text import Text

import simkit
from simkit import InputError
from simkit.report import figure_files
from simkit.report.figures import COLOURS, series_style
from simkit.results.stacking import join_trees

RELEASED = Path(__file__).parents[1] / "results" / "format-1"


def words_of(svg):
    return {x.text for x in ElementTree.parse(svg).iter("{http://www.w3.org/2000/svg}text")}


def test_each_figure_of_a_report_has_its_files(small_fit):
    folder = small_fit[1] / "figures"
    for name in simkit.figures(small_fit[0]):
        kinds = {path.suffix for path in folder.glob(f"fit-{name}.*")}
        assert kinds == {".png", ".pdf", ".svg", ".csv", ".txt"}
    assert {"Cycle", "repeated list"} <= words_of(folder / "fit-curves.svg")
    pdf = (folder / "fit-curves.pdf").read_bytes()
    assert b"FontFile2" in pdf  # a TrueType font, and not outlines
    width = float(re.search(rb"MediaBox \[ 0 0 ([\d.]+)", pdf)[1])
    assert width / 72 * 25.4 == pytest.approx(175)


def test_the_numbers_beside_a_figure_are_those_of_the_trials(small_fit, small_trials):
    rows = pd.read_csv(small_fit[1] / "figures" / "fit-curves.csv")
    drawn = rows[(rows.panel == "(A) Everyone") & (rows["list"] == "repeated list")]
    accuracy = (small_trials.correct / small_trials["items"]).isel(list=-1)
    np.testing.assert_allclose(drawn.observed, accuracy.mean("participant"), atol=1e-5)

    people = pd.read_csv(small_fit[1] / "figures" / "fit-people-1.csv")
    one = people[(people.participant == "p007") & (people["list"] == "repeated list")]
    np.testing.assert_allclose(one.observed, accuracy.sel(participant="p007"), atol=1e-5)


def test_a_column_wide_figure_in_the_users_words(small_fit, command):
    labels = "--label Cycle=Repetition --label 'repeated list=Hebb $list$'"
    assert command(f"figures {small_fit[1]} -o paper --width column {labels}")[0] == 0
    words = words_of("paper/curves.svg")
    assert {"Repetition", "Hebb $list$", "Cycles since the onset"} <= words
    assert "Cycle" not in words
    assert "Hebb $list$" in Path("paper/curves.txt").read_text("utf-8")
    width = ElementTree.parse("paper/curves.svg").getroot().get("width")
    assert float(width.removesuffix("pt")) / 72 * 25.4 == pytest.approx(85)


def test_a_figure_from_python_is_readable_and_keeps_its_text(small_fit, tmp_path):
    figure = simkit.figures(small_fit[0], width="column")["curves"]
    assert min(x.get_fontsize() for x in figure.findobj(Text) if x.get_text()) >= 7
    figure.savefig(tmp_path / "own.svg")
    assert "Accuracy" in words_of(tmp_path / "own.svg")


def test_a_label_reaches_the_names_on_an_axis_but_not_its_numbers():
    labels = {"gradual": "Steady", "0": "nought"}
    with pytest.raises(InputError, match="No figure has the words '0'"):
        simkit.figures(RELEASED / "comparison.nc", labels=labels)
    (figure,) = simkit.figures(RELEASED / "comparison.nc", labels={"gradual": "Steady"}).values()
    assert "Steady (chosen)" in [x.get_text() for x in figure.axes[0].get_yticklabels()]


def test_levels_that_were_fitted_apart_keep_their_own_people(small_fit):
    whole = small_fit[0]
    joined = join_trees({"all": whole, "few": whole.isel(participant=slice(4))}, "level")
    joined.attrs = whole.attrs
    found = simkit.figures(joined)
    assert [found[f"{n}-people-1"].data.participant.nunique() for n in (1, 2)] == [30, 4]


@pytest.mark.parametrize(
    ("file", "name"), [("fit.nc", "curves"), ("analysis.nc", "sequences"), ("results.nc", "power")]
)
def test_a_result_of_the_first_release_has_figures(file, name):
    assert len(simkit.figures(RELEASED / file)[name].data)


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [("hebb.nc", {}, "needs the result"), ("fit.nc", {"width": 5}, "width")],
)
def test_what_cannot_be_drawn_is_refused(source, options, message):
    with pytest.raises(InputError, match=message):
        simkit.figures(RELEASED / source, **options)


def test_lines_can_be_told_apart_in_grey():
    styles = [series_style(index) for index in range(16)]
    for a, b in itertools.combinations(styles, 2):
        assert (a["marker"], a["linestyle"]) != (b["marker"], b["linestyle"])
    first, second = (np.dot(to_rgb(x), [0.299, 0.587, 0.114]) for x in COLOURS[:2])
    assert abs(first - second) > 0.25


def test_workers_save_the_same_files_in_the_users_own_style(small_fit, monkeypatch):
    monkeypatch.setattr(figure_files, "FIGURES_PER_WORKER", 1)

    def saved(workers):
        first_two = dict(list(simkit.figures(small_fit[0]).items())[:2])
        return figure_files.files_of(first_two, workers)

    with matplotlib.rc_context({"savefig.facecolor": "#abcdef"}):
        here, on_workers = saved(1), saved(2)
    assert on_workers == here
    assert [b"#abcdef" in x for name, x in here.items() if name.endswith(".svg")] == [True, True]
