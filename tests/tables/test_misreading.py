"""Files that would be misread are refused, naming the row; and their remedies work."""

import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st

import simkit
from simkit import InputError
from simkit.category.reading import table as category
from simkit.hebb.reading import table as hebb
from simkit.hebb.reading.awareness import Awareness
from simkit.hebb.reading.options import HebbReading
from tests.tables.test_reading import category_rows, hebb_rows, read_category, read_hebb

ROWS = hebb_rows([f"p{number}" for number in range(8)], cycles=12)
ROWS["group"] = np.where(ROWS.participant < "p4", "young", "old")
FIRST, LAST = ROWS.participant == "p0", ROWS.participant == "p7"
NUMBER = ROWS.participant.str[1].astype(int)
TRIALS = pd.DataFrame(
    [(who, t, int(t % 4 == 0), t % 2) for who in "abcd" for t in range(1, 41)],
    columns=["participant", "trial", "target", "response"],
)


def changed(rows, column, where, value):
    rows = rows.astype({column: object})
    rows.loc[where, column] = value
    return rows


HEBB = {
    "row 1: '(True|False)' seems to mark a whole list.*--score list": ROWS.assign(
        correct=ROWS.correct > 4
    ),
    "'1' seems to mark a whole list": ROWS.assign(correct=1 * (ROWS.correct > 4)),
    "row 5: 'TRUE' seems to mark": changed(ROWS, "correct", 4, "TRUE"),
    "has no %": changed(ROWS, "correct", 4, "100%"),
    "row 30: '999' lies far after": changed(ROWS, "cycle", 29, 999),
    "row 30: '15' lies far after": changed(ROWS, "cycle", 29, 15),
    "'99' lies far after": changed(ROWS, "cycle", ROWS.cycle == 12, 99),
    "row 4: '2' lies far before": changed(ROWS.assign(cycle=ROWS.cycle + 100), "cycle", 3, 2),
    "row 1: '0' counts from 0": changed(ROWS, "cycle", 0, 0),
    "row 253: '0' counts from 0": ROWS.assign(cycle=ROWS.cycle - LAST),
    "row 1: '1' counts from 1": ROWS.assign(cycle=ROWS.cycle - ~FIRST),
    "run on over people": ROWS.assign(cycle=ROWS.cycle + 12 * NUMBER),
    "row 253: '13' is a person's first": ROWS.assign(cycle=ROWS.cycle + 12 * LAST),
    "row 6: '888' is over twice": changed(ROWS, "items", 5, 888),
    "'NA' stands for a missing value": changed(ROWS, "group", LAST, "NA"),
    "'Old' is another spelling of 'old'": changed(ROWS, "group", LAST, "Old"),
    "'1.0' is another spelling of '1'": changed(ROWS.assign(group=1), "group", LAST, "1.0"),
    "'P0' is another spelling of 'p0'": changed(
        ROWS, "participant", FIRST & (ROWS.cycle > 5), "P0"
    ),
    "'#REF!' is a spreadsheet's error": changed(ROWS, "participant", LAST, "#REF!"),
}


@pytest.mark.parametrize("message", HEBB)
def test_hebb_tables(message):
    with pytest.raises(InputError, match=message):
        read_hebb(HEBB[message], group="group")


def test_their_remedies():
    clean = read_hebb(ROWS, group="group")
    for message, options in {
        "run on over people": {"renumber": True},
        "row 253: '0' counts from 0": {"renumber": True},
        "'Old' is another spelling of 'old'": {"values": {"group:Old": "old"}},
        "'P0' is another spelling of 'p0'": {"values": {"participant:P0": "p0"}},
    }.items():
        xr.testing.assert_equal(read_hebb(HEBB[message], group="group", **options), clean)


def test_whole_lists_and_per_cent():
    perfect = ROWS.correct > 4
    for options in ({"score": "list"}, {"items": 1}):
        found = read_hebb(ROWS.assign(correct=perfect).drop(columns="items"), **options)
        assert (found.correct.sum(), found["items"].max()) == (perfect.sum(), 1)
    all_or_none = read_hebb(ROWS.assign(correct=np.where(perfect, "100%", "0%")))
    assert all_or_none.correct.sum() == 9 * perfect.sum()


def test_where_does_not_drop_another_spelling():
    with pytest.raises(InputError, match="'Old' is nearly what --where keeps"):
        read_hebb(changed(ROWS, "group", LAST, "Old"), where={"group": "old"})


def test_a_dataset_with_a_missing_group_is_refused():
    trials = read_hebb(ROWS).assign(arm=("participant", [1, 1, 1, 2, 2, 2, 2, np.nan]))
    with pytest.raises(InputError, match="row 8: the value is missing"):
        read_hebb(trials, group="arm")


@given(st.integers(0, 999), st.sampled_from([3, 12, 60]), st.floats(0, 0.4), st.floats(0, 1))
def test_lost_trials_and_drop_outs_are_no_strays(seed, people, missing, dropout):
    sample = {"participants": people, "missing": missing, "dropout": dropout}
    trials = simkit.simulate(simkit.hebb.Design(cycles=100, **sample), seed=seed)
    assert read_hebb(hebb.to_table(trials)).correct.count() == trials.correct.count()
    trials = simkit.simulate(simkit.category.Design(**sample | {"missing": missing / 2}), seed=seed)
    assert read_category(category.to_table(trials)).target.count() == trials.target.count()


def test_cycles_may_be_spaced_unevenly():
    spaced = ROWS.query("cycle <= 6").assign(cycle=lambda rows: 2 ** (rows.cycle - 1))
    assert read_hebb(spaced).cycle.values.tolist() == [1, 2, 4, 8, 16, 32]


BLOCK = (TRIALS.trial - 1) // 10
CATEGORY = {
    "row 7: '999' lies far after": changed(TRIALS, "trial", 6, 999),
    "row 121: '0' counts from 0": TRIALS.assign(trial=TRIALS.trial - (TRIALS.participant == "d")),
    "run on over people": TRIALS.assign(trial=range(1, 161)),
    "row 2: '12' follows a gap": TRIALS.assign(trial=5 * TRIALS.trial + 2),
    "row 11: '201' follows a gap": TRIALS.assign(
        trial=100 * (BLOCK + 1) + TRIALS.trial - 10 * BLOCK
    ),
    "There are no targets": TRIALS.assign(target=0),
    "'NA' stands for a missing value": TRIALS.assign(group=np.repeat(["x", "x", "y", "NA"], 40)),
}


@pytest.mark.parametrize("message", CATEGORY)
def test_category_tables(message):
    with pytest.raises(InputError, match=message):
        read_category(CATEGORY[message])
    if "gap" in message or "run on" in message:
        xr.testing.assert_equal(
            read_category(CATEGORY[message], renumber=True), read_category(TRIALS)
        )


@pytest.mark.parametrize("restart", [10, 20, 40])
def test_blocks_go_end_to_end_wherever_their_numbers_begin(restart):
    rows = TRIALS.assign(block=BLOCK, trial=(TRIALS.trial - 1) % restart + 1)
    xr.testing.assert_equal(read_category(rows, trial_within="block"), read_category(TRIALS))


def test_blocks_of_each_persons_own_length_leave_no_gaps():
    block = TRIALS.trial > TRIALS.participant.map({"a": 8, "b": 15, "c": 22, "d": 30})
    rows = TRIALS.assign(block=1 * block, trial=TRIALS.groupby(["participant", block]).cumcount())
    xr.testing.assert_equal(read_category(rows, trial_within="block"), read_category(TRIALS))


def test_named_blocks_are_not_put_in_the_order_of_the_alphabet():
    rows = TRIALS.assign(block=np.where(BLOCK < 2, "pre", "post"), trial=(TRIALS.trial - 1) % 20)
    with pytest.raises(InputError, match="its place is unclear"):
        read_category(rows, trial_within="block")


@pytest.mark.parametrize(("keys", "other"), [("jf", "j"), ("mn", "m")])
def test_a_key_is_not_taken_for_no(keys, other):
    rows = TRIALS.assign(response=np.array(list(keys))[TRIALS.response])
    with pytest.raises(InputError, match=f"'{keys[1]}' may be a key"):
        read_category(rows, values={f"response:{other}": "0"})
    both = {f"response:{other}": "0", f"response:{keys[1]}": "1"}
    xr.testing.assert_equal(read_category(rows, values=both), read_category(TRIALS))


def test_a_blank_between_spaces_does_not_shift_a_row(tmp_path):
    changed(ROWS, "correct", 3, "").assign(rt=2).to_csv(tmp_path / "a.txt", sep=" ", index=False)
    with pytest.raises(InputError, match="row 5: 6 values under 7"):
        read_hebb(tmp_path / "a.txt")


def test_a_formula_without_a_result_is_refused_only_in_a_column_that_is_used(tmp_path):
    ROWS.to_excel(path := tmp_path / "a.xlsx", index=False)
    book = openpyxl.load_workbook(path)
    book.active["G1"], book.active["G5"] = "notes", "=1+1"
    book.save(path)
    xr.testing.assert_equal(read_hebb(path), read_hebb(ROWS))
    book.active["D5"] = "=1+1"
    book.save(path)
    with pytest.raises(InputError, match=r"'correct', row 5.*save it again"):
        read_hebb(path)


@pytest.mark.parametrize("damage", ["strict", "cut sheet", "cut file"])
def test_a_damaged_or_strict_workbook_is_refused(tmp_path, damage):
    ROWS.to_excel(whole := tmp_path / "whole.xlsx", index=False)
    with zipfile.ZipFile(whole) as source, zipfile.ZipFile(tmp_path / "a.xlsx", "w") as copy:
        for name in source.namelist():
            content = source.read(name)
            if damage == "strict" and name != "[Content_Types].xml":
                content = content.replace(
                    b"schemas.openxmlformats.org/officeDocument/2006",
                    b"purl.oclc.org/ooxml/officeDocument",
                )
                content = content.replace(
                    b"schemas.openxmlformats.org/spreadsheetml/2006",
                    b"purl.oclc.org/ooxml/spreadsheetml",
                )
            copy.writestr(
                name, content[:-900] if damage == "cut sheet" and "sheet1" in name else content
            )
    if damage == "cut file":
        (tmp_path / "a.xlsx").write_bytes(whole.read_bytes()[:-50])
    with pytest.raises(InputError, match="Save it again"):
        read_hebb(tmp_path / "a.xlsx")


def test_nobody_in_a_folder_is_left_out_without_a_word(tmp_path):
    for who, own in ROWS.groupby("participant"):
        folder = tmp_path / "late" / "deep" if who == "p7" else tmp_path
        folder.mkdir(parents=True, exist_ok=True)
        own.to_csv(folder / f"{who}.csv", index=False)
    assert read_hebb(str(tmp_path / "**" / "*.csv")).sizes["participant"] == 8
    (tmp_path / "p8.json").write_text("[]")
    assert "late, p8.json" in read_hebb(tmp_path).attrs["notes"]
    (tmp_path / "p9.xls").write_bytes(b"")
    with pytest.raises(InputError, match=r"Save p9\.xls as xlsx"):
        read_hebb(tmp_path)


def awareness(reports, is_cycle=False):
    rows = ROWS.assign(aware=np.resize(np.array(reports, object), 8)[NUMBER])
    parts = hebb.read(rows, HebbReading(), awareness=Awareness("aware", is_cycle))
    return parts[""].awareness.values[: len(reports)].tolist()


@pytest.mark.parametrize(
    ("reports", "message"),
    [
        ([1, 2], "could be codes"),
        ([1, 2, 3, 4, 5], "could be codes"),
        ([0, 4, 10], "could be codes"),
        ([0, 11, 13], "past the last cycle"),
        (["yes", "no", 11], "gives no cycle"),
    ],
)
def test_awareness_that_need_not_be_cycles_is_refused(reports, message):
    with pytest.raises(InputError, match=message):
        awareness(reports)


def test_awareness_that_is_plain():
    assert awareness(["yes", "no"]) == awareness([1, 0]) == [1, 0]
    assert awareness([0, 4], is_cycle=True) == awareness(["never", 4]) == [0, 4]
    assert awareness([0, 4, 11]) == [0, 4, 11]


def test_a_table_keeps_its_chance_level(tmp_path):
    design = simkit.hebb.Design(participants=4, cycles=4, chance=1 / 3)
    simkit.simulate(design, output=tmp_path / "a.csv")
    assert read_hebb(tmp_path / "a.csv").attrs["chance"] == pytest.approx(1 / 3, abs=1e-6)
    with pytest.raises(InputError, match="--chance"):
        simkit.fit(ROWS.assign(chance=np.where(FIRST, 0.5, 0.25)))
    assert "chance" not in read_hebb(ROWS.assign(chance="high")).attrs


@pytest.mark.parametrize("name", ["a/b", "row", "trials"])
def test_a_grouping_may_not_take_a_name_that_the_results_need(name):
    with pytest.raises(InputError, match="cannot serve as a grouping"):
        simkit.analyze(category_rows().assign(**{name: "x"}), groups=[name])


def test_a_table_of_many_replications_is_told_to_select_one():
    rows = pd.concat([ROWS.assign(replication=number) for number in range(1, 26)])
    with pytest.raises(InputError, match="--where 'replication=1', or save the batch"):
        read_hebb(rows.reset_index(drop=True))
