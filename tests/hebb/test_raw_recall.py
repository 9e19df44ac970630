"""Files as the experiment wrote them give the same trials as a clean one."""

import json
import shlex

import numpy as np
import pandas as pd
import pyreadstat
import pytest

import simkit
from simkit import InputError

LETTERS, WORDS = list("BCDFGHJKLM"), ["cat", "dog", "sun", "map", "pen", "cup", "hat", "na"]
CYCLES, LENGTH = 5, 6


def experiment(pool):
    """One row for each list. Every third is the repeated one."""
    rng, rows = np.random.default_rng(0), []
    for person in ("1", "2", "10"):
        repeated = list(rng.permutation(pool)[:LENGTH])
        for trial in range(3 * CYCLES):
            shown = repeated if trial % 3 == 2 else list(rng.permutation(pool)[:LENGTH])
            recalled = [x if rng.uniform() < 0.6 else rng.choice(pool) for x in shown]
            recalled = recalled[: rng.choice([LENGTH, LENGTH, 4])]
            correct = sum(recalled[i] == shown[i] for i in range(len(recalled)))
            lists = [list(map(str, x)) for x in (shown, recalled)]
            rows.append([person, trial, trial // 3 + 1, int(trial % 3 == 2), *lists, correct])
    names = ["participant", "trial", "cycle", "repeated", "shown", "recalled", "correct"]
    return pd.DataFrame(rows, columns=names).assign(items=LENGTH)


RAW = experiment(LETTERS)
SCORED = ["participant", "cycle", "repeated", "correct", "items"]


def read(source, **options):
    return simkit.table(simkit.check(source, **options), "trials")


def psychopy(folder):
    for person, own in RAW.groupby("participant"):
        keys = [["x", "backspace", *map(str.lower, x), "return"] for x in own.recalled]
        trials = {"trials.thisN": own.trial, "letters": own.shown.str.join(""), "recall.keys": keys}
        rows = pd.concat([pd.DataFrame({"welcome.rt": [2.1]}), pd.DataFrame(trials)])
        rows.assign(participant=person, **{"": ""}).to_csv(
            folder / f"{person}.csv", index=False, encoding="utf-8-sig"
        )
        (folder / f"{person}.psydat").write_bytes(b"\x80")
    return folder, {"presented": "letters", "recalled": "recall.keys"}


def jspsych_records():
    for row in RAW.itertuples():
        common = {"subject_id": row.participant, "rt": 512.5}
        if row.trial == 0:
            yield common | {"trial_type": "instructions"}
            yield common | {"phase": "practice", "sequence": LETTERS[:3], "response": {"Q0": "b"}}
        yield common | {
            "trial_type": "html-keyboard-response",
            "stimulus": "<p>+</p>",
            "response": None,
        }
        answer = {"Q0": "".join(row.recalled).lower()}
        yield common | {"trial_type": "survey-text", "sequence": row.shown, "response": answer}


def jspsych_json(folder):
    (folder / "data.json").write_text(json.dumps(list(jspsych_records())))
    return folder / "data.json", {"presented": "sequence", "recalled": "response"}


def jspsych_csv(folder):
    rows = pd.DataFrame(jspsych_records())
    rows = rows.map(lambda x: json.dumps(x) if isinstance(x, list | dict) else x)
    rows.to_csv(folder / "data.csv", index=False, quoting=1)
    return folder / "data.csv", {"presented": "sequence", "recalled": "response"}


def gorilla(folder):
    common = {
        "Participant Private ID": RAW.participant,
        "Trial Number": RAW.trial + 1,
        "list": RAW.shown.str.join(" "),
    }
    screens = [
        pd.DataFrame(common | {"Zone Type": "fixation"}),
        pd.DataFrame(
            common | {"Zone Type": "response_text_entry", "Response": RAW.recalled.str.join("")}
        ),
    ]
    rows = pd.concat(screens).sort_index(kind="stable").reset_index(names="Event Index")
    (folder / "task.csv").write_text(rows.to_csv(index=False) + "END OF FILE\n")
    where = {"Zone Type": "response_text_entry"}
    return folder / "task.csv", {"presented": "list", "recalled": "Response", "where": where}


def e_prime(folder):
    typed = ["q{BACKSPACE}" + "".join(x).lower() + "{ENTER}" for x in RAW.recalled]
    rows = pd.DataFrame(
        {"Subject": RAW.participant, "Session": 1, "Procedure[Block]": "TestProc"}
        | {"Recall.CRESP": RAW.shown.str.join(""), "Recall.RESP": typed}
    )
    practice = rows.drop_duplicates("Subject").assign(**{"Procedure[Block]": "PracProc"})
    text = pd.concat([practice, rows]).to_csv(sep="\t", index=False)
    (folder / "export.txt").write_text("C:\\lab\\merged.emrg3\n" + text, "utf-16")
    return folder / "export.txt", {"presented": "Recall.CRESP", "recalled": "Recall.RESP"}


def series(name, lists):
    return pd.DataFrame({f"{name}{i + 1}": lists.str[i] for i in range(LENGTH)})


def opensesame(folder):
    rows = pd.concat([series("CRESP", RAW.shown), series("RESP", RAW.recalled)], axis=1)
    rows = rows.assign(subject_nr=RAW.participant, practice="no", RESP1_rt=300)
    rows.sort_index(axis=1).to_csv(folder / "log.csv", index=False, na_rep="None")
    return folder / "log.csv", {"presented": "CRESP*", "recalled": "RESP*"}


def spss(folder):
    rows = RAW[SCORED].assign(participant=RAW.participant.astype(float))
    labels = {"repeated": {0: "Filler", 1: "Hebb"}}
    pyreadstat.write_sav(rows, folder / "data.sav", variable_value_labels=labels)
    return folder / "data.sav", {}


def wide(folder):
    names = RAW.trial.map(lambda n: ["filler_a", "filler_b", "hebb"][n % 3]) + RAW.cycle.astype(str)
    RAW.assign(name=names).pivot(index="participant", columns="name", values="correct").to_csv(
        folder / "wide.csv"
    )
    return folder / "wide.csv", {"wide": True, "items": LENGTH}


def item_rows(folder):
    rows = pd.concat(
        [series("shown", RAW.shown), series("said", RAW.recalled), RAW[["participant", "trial"]]],
        axis=1,
    )
    rows = pd.wide_to_long(rows, ["shown", "said"], ["participant", "trial"], "position")
    return rows.reset_index(), {"presented": "shown", "recalled": "said"}


def marks(folder):
    each = [
        [int(a == b) for a, b in zip(x.shown, x.recalled + LENGTH * [""], strict=False)]
        for x in RAW.itertuples()
    ]
    RAW[SCORED[:3]].assign(correct=each).to_csv(folder / "marks.txt", sep="\t", index=False)
    return folder / "marks.txt", {}


@pytest.mark.parametrize(
    "layout",
    [
        psychopy,
        jspsych_json,
        jspsych_csv,
        gorilla,
        e_prime,
        opensesame,
        spss,
        wide,
        item_rows,
        marks,
    ],
)
def test_each_layout_gives_the_clean_trials(tmp_path, layout):
    source, options = layout(tmp_path)
    pd.testing.assert_frame_equal(read(source, **options), read(RAW[SCORED]))


@pytest.mark.parametrize("write", [" ".join, ", ".join, ";".join, str, json.dumps, list])
@pytest.mark.parametrize("pool", [LETTERS, WORDS, range(10), range(5, 15)], ids=str)
def test_lists_may_be_written_in_any_way(pool, write):
    raw = experiment(list(pool))
    rows = raw[["participant"]].assign(shown=raw.shown.map(write), said=raw.recalled.map(write))
    pd.testing.assert_frame_equal(read(rows, presented="shown", recalled="said"), read(raw[SCORED]))


@pytest.mark.parametrize(
    ("recalled", "position", "item", "edit"),
    [
        ("QWTRZ", 3, 5, 3),
        ("\uff31\uff37RTZ", 5, 5, 5),
        ("WRTZ", 0, 4, 4),
        ("QW TZ", 4, 4, 4),
        ("Q W R", 3, 3, 3),
        ("QQQQQ", 1, 1, 1),
        ("XQWRTZ", 0, 5, 4),
        ("", 0, 0, 0),
    ],
)
def test_the_three_scorings(recalled, position, item, edit):
    said = [recalled] + 7 * ["QWRTZ"]
    rows = pd.DataFrame(
        {"participant": "a", "repeated": [1, 0] * 4, "shown": "QWRTZ", "said": said}
    )
    for scoring, expected in {"position": position, "item": item, "edit": edit}.items():
        found = read(rows, presented="shown", recalled="said", scoring=scoring)
        assert found.query("repeated == 1").correct.iloc[0] == expected


def strings(raw=RAW):
    return raw[["participant"]].assign(
        shown=raw.shown.str.join(""), typed=raw.recalled.str.join("")
    )


def test_lists_after_someone_has_left_are_not_scored():
    rows = strings()
    rows.loc[12:14, "typed"] = ""
    found = read(rows, presented="shown", recalled="typed")
    pd.testing.assert_frame_equal(found, read(RAW[SCORED].drop(range(12, 15))))


def test_a_new_repeated_list_needs_its_column():
    rows = strings().assign(participant="a", part=RAW.participant)
    with pytest.raises(InputError, match=r"second list .* --within"):
        read(rows, presented="shown", recalled="typed")
    assert read(rows, presented="shown", recalled="typed", within="part").cycle.max() == CYCLES


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"typed": "123456"}, "is never shown"),
        ({"typed": ["", "BCD", ""] * 15}, "other screens"),
        ({"shown": "B"}, "have one item"),
        ({"shown": RAW.recalled.str.join("") + RAW.trial.astype(str)}, "nobody saw any list 3"),
    ],
)
def test_recall_that_cannot_be_scored_is_refused(change, message):
    with pytest.raises(InputError, match=message):
        read(strings().assign(**change), presented="shown", recalled="typed")


def test_check_lists_the_problems_and_its_command_reads_the_file(command, capsys):
    rows = strings().rename(columns={"participant": "subj"}).assign(trial=2 * RAW.trial)
    rows.to_csv("raw.csv", index=False)
    status, said = command("check raw.csv")
    assert status == 2
    assert all(text in said for text in ("--presented", "no column 'participant'", "follows a gap"))
    line = shlex.join(shlex.split(said.rpartition("simkit ")[2]))
    status, said = command(f"{line} -o scored.csv --save-options reading.toml")
    assert status == 0
    assert "3 people, 5 cycles and 45 trials" in said
    clean = read(RAW[SCORED])
    pd.testing.assert_frame_equal(read("scored.csv"), clean)
    pd.testing.assert_frame_equal(read("raw.csv", options="reading.toml"), clean)
    assert command("check scored.csv -o scored.csv")[0] == 2

    study = simkit.Study(kind="power", decision={"rule": "slopes"})
    own, expected = (
        simkit.table(x, "decision").p.item()
        for x in (
            simkit.run(study.replace(options="reading.toml"), data="raw.csv"),
            simkit.run(study, data=RAW[SCORED]),
        )
    )
    assert own == expected
