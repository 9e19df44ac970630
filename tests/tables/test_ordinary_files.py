"""Files that are nobody's mistake."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import simkit
from simkit import InputError
from simkit.results.csv_files import csv_bytes

HEBB = pd.DataFrame(
    [
        (p, c, r, (c + r + len(p)) % 9, 8)
        for p in ("a", "bb")
        for c in range(1, 7)
        for r in (0, 0, 1)
    ],
    columns=["participant", "cycle", "repeated", "correct", "items"],
)
CATEGORY = pd.DataFrame(
    [(p, t, t % 2, int(t % 3 > 0)) for p in "ab" for t in range(1, 101)],
    columns=["participant", "trial", "target", "response"],
)


def read(source, **options):
    return simkit.table(simkit.check(source, **options), "trials")


def same(source, clean, **options):
    pd.testing.assert_frame_equal(read(source, **options), read(clean))


def test_per_cent_without_the_sign():
    same(HEBB.assign(correct=HEBB.correct * 12.5), HEBB)
    with pytest.raises(InputError, match="not a possible proportion"):
        read(HEBB.assign(correct=HEBB.correct * 11))


def test_long_and_two_line_cells(tmp_path):
    text = "Tones may be long, short, high, or low.\nListen, decide, and press a key."
    rows = pd.concat([pd.DataFrame({"participant": ["a"], "text": [text]}), CATEGORY])
    rows.assign(note=["x" * 200_000] + [""] * 200).to_csv(tmp_path / "trials.csv", index=False)
    same(tmp_path / "trials.csv", CATEGORY)


def test_a_session_without_trials_is_noted(tmp_path):
    for name, own in HEBB.groupby("participant"):
        own.to_csv(tmp_path / f"{name}.csv", index=False)
    (tmp_path / "c.csv").write_text("participant,welcome.rt\nc,1.4\n")
    same(tmp_path, HEBB)
    assert "no trial were left out: c." in simkit.check(tmp_path).attrs["notes"]


@pytest.mark.parametrize("blank", [["response"], ["target", "response"]])
def test_a_session_ends_where_its_rows_are_left_blank(blank):
    after = (CATEGORY.participant == "a") & (CATEGORY.trial > 60)
    same(CATEGORY.assign(**{name: CATEGORY[name].mask(after) for name in blank}), CATEGORY[~after])


def test_rows_without_a_header_or_numbers(tmp_path):
    CATEGORY.drop(columns="trial").to_csv(
        file := tmp_path / "a.txt", sep=" ", header=False, index=False
    )
    with pytest.raises(InputError, match="--renumber"):
        read(file, header="participant,target,response")
    same(file, CATEGORY, header="participant,target,response", renumber=True)


def test_a_wide_category_table():
    wide = CATEGORY.pivot(index="participant", columns="trial")
    wide.columns = [f"{name}_{trial}" for name, trial in wide.columns]
    with pytest.raises(InputError, match="--wide"):
        read(wide)
    same(wide, CATEGORY, wide=True)


def test_item_rows_are_counted_off_by_the_length_of_the_list():
    rows = HEBB.loc[HEBB.index.repeat(8)]
    rows = rows.assign(correct=1 * (np.arange(len(rows)) % 8 < rows.correct))
    same(rows, HEBB, score="item")
    with pytest.raises(InputError, match="no whole lists"):
        read(rows.iloc[1:], score="item")


@pytest.mark.parametrize(
    ("where", "kept"),
    [
        ({"cycle": "..2|4..5"}, "cycle in (1, 2, 4, 5)"),
        ({"participant!": "a"}, "participant != 'a'"),
        ({"repeated": "H|0"}, "cycle > 0"),
        ({"repeated": "1|0"}, "cycle > 0"),
    ],
)
def test_where_takes_ranges_exceptions_and_the_files_own_values(where, kept):
    rows = HEBB.assign(repeated=HEBB.repeated.map({0: "0", 1: "H"}))
    same(rows, HEBB.query(kept), where=where, values={"repeated:H": "1"})


@pytest.mark.parametrize("name", ["target", "category"])
def test_stray_keys_get_one_message_and_one_option(name):
    rows = CATEGORY.rename(columns={"target": name})
    strays = rows.response.astype(object)
    strays[10:22] = list("abcdeghijklm")
    with pytest.raises(InputError, match=r"12 such values: 'a', .* 'm'\. .*'response:\*=NA'"):
        read(rows.assign(response=strays))
    blank = rows.assign(response=rows.response.mask(rows.index.isin(range(10, 22))))
    same(rows.assign(response=strays), blank, values={"response:*": "NA"})


def test_text_that_was_kept_from_being_a_formula_is_read_back(tmp_path):
    rows = HEBB.assign(arm=HEBB.participant.map({"a": "=1+1", "bb": "-x"}))
    (tmp_path / "trials.csv").write_bytes(csv_bytes(rows))
    assert set(read(tmp_path / "trials.csv", group="arm").arm) == {"=1+1", "-x"}


@pytest.mark.parametrize("name", ["scaled.rds", "workspace.rda"])
def test_r_data_with_more_than_trials(name):
    rows = read(Path(__file__).parent / "r" / name)
    assert rows.correct.tolist() == [n % 9 for n in range(1, 17)]
