"""What is read as a design, and what is refused. Nothing here is fitted."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import simkit
from simkit.experiment.contrasts import contrasts_of
from simkit.experiment.episodes import episodes_of, layout_of
from simkit.experiment.layout import BETWEEN, WITHIN, Factor, Layout
from simkit.hebb.analyses import HebbFitting
from simkit.hebb.models import PLATEAU
from simkit.hebb.paradigm import PARADIGM
from simkit.hebb.reading.options import HebbReading
from simkit.hebb.settings import FitSettings
from simkit.hierarchy.formulas import parsed
from simkit.hierarchy.structure import Structure
from tests.support import selected

MIXED = {"group": "group", "within": "condition", "covariate": "span"}
TWO_BY_TWO = Layout(
    (Factor("age", BETWEEN, ("old", "young")), Factor("noise", WITHIN, ("off", "on"))), ("span",)
)


@pytest.fixture
def rows():
    return pd.read_csv(Path(__file__).parents[1] / "reference" / "mixed_trials.csv")


def ready(rows, **options):
    settings = FitSettings(**options)
    return selected(HebbFitting(settings), PARADIGM.read(rows, HebbReading(), settings, None)[""])


def first_person(rows):
    return rows.participant == rows.participant[0]


MISTAKES = {
    "The cell with group = old and condition = noise is empty": lambda rows: rows.query(
        "not (group == 'old' and condition == 'noise')"
    ),
    "'condition' does not vary within anyone": lambda rows: rows.assign(
        participant=rows.participant + rows.condition
    ),
    "A covariate must not vary within a person": lambda rows: rows.assign(span=rows.cycle),
    "'span' is missing for 1 person.*--exclude-incomplete": lambda rows: rows.assign(
        span=rows.span.mask(first_person(rows))
    ),
    "'span' is -99": lambda rows: rows.assign(span=rows.span.mask(first_person(rows), -99)),
    "'span' is confounded with 'group'": lambda rows: rows.assign(span=1 * (rows.group == "old")),
    "'span' is the same for everyone": lambda rows: rows.assign(span=5),
    "There is no column 'span'": lambda rows: rows.drop(columns="span"),
}


@pytest.mark.parametrize("message", MISTAKES)
def test_a_faulty_design_is_refused_by_name(rows, message):
    with pytest.raises(simkit.InputError, match=message):
        simkit.fit(MISTAKES[message](rows), **MIXED)


def test_confounded_factors_and_orders_are_refused(rows):
    rows["site"] = rows.group.map({"old": "clinic", "young": "campus"})
    with pytest.raises(simkit.InputError, match="'group' and 'site' are confounded"):
        simkit.fit(rows, group=["group", "site"], within="condition")
    rows["place"] = rows.condition.map({"silent": 1, "noise": 2})
    with pytest.raises(simkit.InputError, match="Did everyone have the same order"):
        simkit.fit(rows, **MIXED, order="place")


def test_those_without_a_covariate_can_be_left_out(rows):
    gone = first_person(rows)
    trials = ready(rows.assign(span=rows.span.mask(gone)), **MIXED, exclude_incomplete=True)
    assert set(trials.participant.values) == set(rows.participant[~gone])
    assert trials.attrs["excluded"] == 1


def test_each_score_reaches_its_own_episode_in_any_order_of_rows(rows):
    rows = rows.query("condition == 'silent' or cycle <= 10")
    trials = ready(rows.sample(frac=1, random_state=0), **MIXED)
    totals = rows.groupby(["participant", "condition"]).correct.sum()
    own = trials.correct.sum(["cycle", "list"]).to_series()
    assert own.to_dict() == {", ".join(key): x for key, x in totals.items()}
    labels = np.array(layout_of(trials).labels)[episodes_of(trials).cell]
    assert list(labels) == list(trials.group.values + ", " + trials.condition.values)


def test_interleaved_lists_count_their_fillers_once():
    truth = simkit.hebb.Truth(lists={"a": {}, "b": {}})
    simulated = simkit.simulate(simkit.hebb.Design(participants=6, cycles=5, fillers=2), truth)
    rows = PARADIGM.to_table(simulated)
    assert len(rows) == 6 * 5 * (2 + 2)
    counted = HebbFitting.task.counted_once(ready(rows, repeated_list="repeated_list"))
    assert counted.sizes["episode"] == 12
    assert counted.correct.sum() == rows.correct.sum()


@pytest.mark.parametrize(
    "term",
    [
        "open('touched', 'w')",
        "{open('touched', 'w')}",
        "log(open('touched', 'w'))",
        "I(__import__('pathlib').Path('touched').touch())",
        "span.real()",
        "(1 | participant)",
        "(a + b)**50",
        " * ".join("abcdefghijkl"),
        "a +",
    ],
)
def test_a_formula_runs_no_code(rows, term, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(simkit.InputError, match="Cannot use the formula"):
        simkit.fit(rows, **MIXED, formula=f"onset ~ {term}")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("formula", "columns"),
    [
        ("1", [[1, 1, 1, 1]]),
        ("noise", [[1, 1, 1, 1], [0, 1, 0, 1]]),
        ("age + noise", [[1, 1, 1, 1], [0, 1, 0, 1], [0, 0, 1, 1]]),
        ("age * noise", np.eye(4)),
    ],
)
def test_a_formula_allows_the_cell_means_of_its_regression(formula, columns):
    structure = Structure(PLATEAU, TWO_BY_TWO, (parsed(f"onset ~ {formula}"),))
    (basis,) = (term.basis for term in structure.terms if term.subject == "onset")
    assert np.linalg.matrix_rank(np.vstack([basis.T, columns])) == len(basis.T) == len(columns)
    # So each cell keeps the mean and the SD of the prior.
    np.testing.assert_allclose([basis.sum(1), (basis**2).sum(1)], 1)


def test_contrasts_weigh_the_cells_as_a_textbook_does():
    found = {x.labels["factor"]: list(x.weights(TWO_BY_TWO)) for x in contrasts_of(TWO_BY_TWO)}
    assert found["age"] == [-0.5, -0.5, 0.5, 0.5]
    assert found["noise"] == [-0.5, 0.5, -0.5, 0.5]
    assert found["age:noise"] == [1, -1, -1, 1]
    assert found["noise at young"] == [0, 0, -1, 1]
