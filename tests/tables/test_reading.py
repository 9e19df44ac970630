"""Files as people save them give what a clean table gives; impossible ones are refused."""

import numpy as np
import pandas as pd
import pytest
import rdata
import xarray as xr
from hypothesis import given, settings
from hypothesis import strategies as st

from simkit import InputError
from simkit.category.reading import table as category
from simkit.category.reading.options import CategoryReading
from simkit.hebb.reading import table as hebb
from simkit.hebb.reading.options import HebbReading
from simkit.results import netcdf
from simkit.results.csv_files import csv_bytes

IDS = ["007", "7", "NA", "Zoë", "1e3", "a, b", "x y", "TRUE", 'say "hi"', "1.0"]


def hebb_rows(ids=IDS[:4], seed=0, cycles=4):
    rng = np.random.default_rng(seed)
    rows = [
        (who, cycle, int(k == 2), rng.integers(0, 10), 9)
        for who in ids
        for cycle in range(1, cycles + 1)
        for k in range(3)
    ]
    return pd.DataFrame(rows, columns=["participant", "cycle", "repeated", "correct", "items"])


def category_rows(ids=IDS[:4], seed=0):
    rng = np.random.default_rng(seed)
    rows = [
        (who, t, rng.integers(2), rng.choice([0, 1, np.nan]), "ab"[i % 2], i % 2)
        for i, who in enumerate(ids)
        for t in range(1, 9)
    ]
    return pd.DataFrame(
        rows, columns=["participant", "trial", "target", "response", "button", "learner"]
    )


def read_hebb(source, group=None, **options):
    return hebb.read(source, HebbReading(**options), group and {group: "between"})[""]


def read_category(source, **options):
    return category.read(source, CategoryReading(**options))


def save(form, rows, folder):
    path = folder / "trials.csv"
    if form == "folder":
        for number, (_, own) in enumerate(rows.groupby("participant")):
            own.to_csv(folder / f"{number}.csv", index=False)
        return folder
    if form == "xlsx":
        rows.to_excel(path := folder / "trials.xlsx", index=False, startrow=2, startcol=1)
    elif form == "rds":
        rdata.write_rds(
            path := folder / "trials.RDS",
            rows.astype(dict.fromkeys(rows.select_dtypes("str"), "string")),
        )
    elif form == "rda":
        rdata.write_rda(
            path := folder / "trials.rda",
            {"trials": rows.astype(dict.fromkeys(rows.select_dtypes("str"), "string"))},
        )
    elif form == "german excel":
        text = rows.rename(columns=str.title).to_csv(
            sep=";", decimal=",", index=False, lineterminator="\r\n"
        )
        path.write_bytes(f"Study 1, final;;;;\r\n;;;;\r\n{text};;;;\r\n".encode("utf-8-sig"))
    elif form == "r write.table":
        path.write_text(rows.to_csv(sep=" ", na_rep="NA", index_label=False, quoting=2), "utf-8")
    elif form == "old mac":
        path.write_bytes(rows.to_csv(index=False, lineterminator="\r").encode())
    else:
        rows.to_csv(path, sep=form, index=form == ",")
    return path


@pytest.mark.parametrize(
    "form",
    [",", "\t", "|", "german excel", "r write.table", "old mac", "xlsx", "rds", "rda", "folder"],
)
@settings(max_examples=6)
@given(
    ids=st.lists(st.sampled_from(IDS), min_size=2, max_size=5, unique=True), seed=st.integers(0, 99)
)
def test_tables_survive_each_format(tmp_path_factory, form, ids, seed):
    for make, read, back, order in [
        (hebb_rows, read_hebb, hebb.to_table, ["participant", "cycle", "repeated", "correct"]),
        (category_rows, read_category, category.to_table, ["participant", "trial"]),
    ]:
        rows = make(ids, seed)
        found = back(read(save(form, rows, tmp_path_factory.mktemp("form"))))
        found, rows = (
            x.sort_values(order, ignore_index=True).astype({"participant": str})
            for x in (found, rows)
        )
        pd.testing.assert_frame_equal(found.astype(rows.dtypes.to_dict()), rows)


def by_item(rows):
    items = rows.assign(trial=rows.groupby("participant").cumcount()).merge(
        pd.DataFrame({"position": range(9)}), how="cross"
    )
    return items.assign(correct=items.position < items.correct).drop(columns="items")


ROWS = hebb_rows()
SAME_TRIALS = {
    "spellings": (ROWS.assign(repeated=ROWS.repeated.map({0: "Filler", 1: " HEBB"})), {}),
    "booleans": (ROWS.astype({"repeated": bool}), {}),
    "own names": (
        ROWS.rename(columns={"participant": "Subj ID"}),
        {"columns": {"participant": "subj_id"}},
    ),
    "own values": (
        ROWS.assign(repeated=ROWS.repeated + 1),
        {"values": {"repeated:1": "0", "repeated:2": "1"}},
    ),
    "cycles from 0": (ROWS.assign(cycle=ROWS.cycle - 1), {}),
    "rounded proportions": (
        ROWS.assign(correct=(ROWS.correct / 9).round(2)).drop(columns="items"),
        {"items": 9},
    ),
    "per cent": (
        ROWS.assign(correct=(ROWS.correct / 0.09).round().astype(int).astype(str) + "%"),
        {},
    ),
    "one row an item": (by_item(ROWS), {}),
    "items without trials": (by_item(ROWS).drop(columns="trial"), {}),
    "items without positions": (by_item(ROWS).drop(columns="position"), {"score": "item"}),
    "trial order": (
        ROWS.assign(trial=ROWS.groupby("participant").cumcount() + 1).drop(columns="cycle"),
        {},
    ),
    "row order": (ROWS.drop(columns="cycle"), {"cycle_length": 3}),
    "selected rows": (
        pd.concat([ROWS.assign(part=1), hebb_rows(seed=1).assign(part=2)]),
        {"where": {"part": "1"}},
    ),
    "every row three times": (pd.concat([ROWS] * 3), {"drop_duplicates": True}),
    "a clock named session": (ROWS.assign(session_time=range(len(ROWS))), {}),
    "blank scores": (
        pd.concat(
            [ROWS.astype({"correct": object}), ROWS.query("repeated == 0").assign(correct="NA")]
        ),
        {},
    ),
}


@pytest.mark.parametrize("case", SAME_TRIALS)
def test_other_layouts_of_the_same_hebb_trials(case):
    rows, options = SAME_TRIALS[case]
    xr.testing.assert_equal(read_hebb(rows, **options), read_hebb(ROWS))


def test_two_fillers_with_the_same_score_are_two_trials():
    twins = ROWS.assign(correct=5)
    for rows, options in [(twins, {}), (pd.concat([twins] * 2), {"drop_duplicates": True})]:
        assert read_hebb(rows, **options).correct.count() == len(ROWS)


def test_a_file_for_each_person_may_leave_the_id_to_its_name(tmp_path):
    for who, own in ROWS.groupby("participant"):
        own.drop(columns="participant").to_csv(tmp_path / f"{who}.csv", index=False)
    xr.testing.assert_equal(read_hebb(str(tmp_path / "*.csv")), read_hebb(ROWS))


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_is_read_and_named(tmp_path, encoding):
    ROWS.to_csv(path := tmp_path / "trials.csv", index=False, encoding=encoding)
    xr.testing.assert_equal(trials := read_hebb(path), read_hebb(ROWS))
    assert encoding[-4:] in trials.attrs["notes"]
    with pytest.raises(InputError, match="--encoding"):
        read_hebb(path, encoding="utf-8")


def changed(column, row, value):
    rows = ROWS.astype({column: object})
    rows.loc[row, column] = value
    return rows


IMPOSSIBLE = {
    "'correct', row 6: '10' is more than": changed("correct", 4, 10),
    "'correct', row 6: '-99' is negative": changed("correct", 4, -99),
    "'correct', row 6: '4.5' is not a whole": changed("correct", 4, 4.5),
    "'correct', row 6: 'five' is not a number": changed("correct", 4, "five"),
    "'repeated', row 2: '2' is not 1 or 0": changed("repeated", 0, 2),
    "'participant', row 3: the value is missing": changed("participant", 1, ""),
    "'cycle', row 2: '1700000000' is over the limit": changed("cycle", 0, 1_700_000_000),
    r"more than one repeated trial .* in cycle 2 \(rows 6, 7\)": changed("repeated", 4, 1),
    "no repeated trials": ROWS.assign(repeated=0),
    "no filler trials": ROWS.query("repeated == 1"),
    "'cycle' has only 2 cycles": ROWS.query("cycle < 3"),
    "no column 'correct'": ROWS.drop(columns="correct"),
    "--items N": ROWS.drop(columns="items"),
    "--drop-duplicates": pd.concat([ROWS] * 2),
    "--by 'day'": pd.concat([ROWS.assign(day=1), hebb_rows(seed=1).assign(day=2)]),
    "two values in column 'session'.*--pool": ROWS.assign(session=ROWS.cycle // 3),
    "two values in column 'hebb_list'": ROWS.assign(hebb_list=ROWS.cycle % 2),
    "not a possible proportion": ROWS.assign(correct=ROWS.correct.clip(upper=8) / 8),
}


@pytest.mark.parametrize("message", IMPOSSIBLE)
def test_impossible_hebb_files(tmp_path, message):
    IMPOSSIBLE[message].to_csv(path := tmp_path / "trials.csv", index=False)
    with pytest.raises(InputError, match=message):
        read_hebb(path)


def test_a_person_is_in_one_group():
    with pytest.raises(
        InputError, match=r"'007' has two values in column 'arm'.*rows 1, 4.*--within"
    ):
        read_hebb(ROWS.assign(arm=ROWS.cycle % 2), group="arm")


def test_conditions_between_people_are_pointed_out():
    assert (
        "--group 'condition'"
        in read_hebb(ROWS.assign(condition=ROWS.participant == "7")).attrs["notes"]
    )


def test_category_responses_as_correct_or_as_one_of_several_categories():
    rows = category_rows()
    clean, correct = (
        read_category(rows),
        (rows.target == rows.response).where(rows.response.notna()),
    )
    xr.testing.assert_equal(
        read_category(rows.drop(columns="response").assign(correct=correct)), clean
    )
    others = np.resize(["b", "c"], len(rows))
    named = rows.assign(
        category=np.where(rows.target, "a", others), response=rows.response.map({1: "a", 0: "c"})
    ).drop(columns="target")
    xr.testing.assert_equal(read_category(named, target_category="a"), clean)
    with pytest.raises(InputError, match="cannot tell which wrong answer"):
        read_category(named.drop(columns="response").assign(correct=correct), target_category="a")
    with pytest.raises(InputError, match="disagrees"):
        read_category(rows.assign(correct=1))


def test_category_trials_numbered_anew_in_each_block():
    rows = category_rows()
    blocked = rows.assign(block=(rows.trial - 1) // 4, trial=(rows.trial - 1) % 4 + 1)
    with pytest.raises(InputError, match="--trial-within 'block'"):
        read_category(blocked)
    xr.testing.assert_equal(read_category(blocked, trial_within="block"), read_category(rows))


def test_the_target_may_stand_in_a_column_named_condition():
    rows = category_rows()
    named = read_category(
        rows.rename(columns={"target": "condition"}), columns={"target": "condition"}
    )
    xr.testing.assert_equal(named, read_category(rows))


def test_a_stray_separator_in_every_row_is_not_taken_for_row_names(tmp_path):
    header, *lines = ROWS.to_csv(index=False).splitlines()
    (path := tmp_path / "trials.csv").write_text(
        "\n".join([header + ",rt", *(line + ",0,53" for line in lines)]), "utf-8"
    )
    with pytest.raises(InputError, match="row 2: 7 values under 6"):
        read_hebb(path)


def test_a_dataset_is_checked_too(tmp_path):
    trials = read_hebb(ROWS)
    (path := tmp_path / "trials.nc").write_bytes(netcdf.to_bytes(trials))
    xr.testing.assert_equal(read_hebb(path), trials)
    with pytest.raises(InputError, match="participant '007', cycle 1"):
        read_hebb(trials.assign(correct=trials.correct + 10))
    with pytest.raises(InputError, match="does not hold category"):
        read_category(path)


def test_formulas_stay_text_in_a_csv():
    table = pd.DataFrame({"=name": ["=1+1", "@x", "-3", "-a", "plain"], "number": -1.5})
    assert csv_bytes(table).decode().split() == [
        "'=name,number",
        "'=1+1,-1.5",
        "'@x,-1.5",
        "-3,-1.5",
        "'-a,-1.5",
        "plain,-1.5",
    ]
