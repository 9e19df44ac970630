"""Each public data set, from the files that its authors saved to a trial table."""

from pathlib import Path

import pandas as pd

from simkit.data.files import read_r


def page2006(files: list[Path]) -> pd.DataFrame:
    wide = pd.read_csv(files[0], sep="\t")
    rows = wide.melt(["sub", "condition", "order", "sup/nosup"], var_name="cycle")
    # The list length is not stored: the proportions are eighths when silent, and otherwise fifths.
    items = rows["sup/nosup"].map({"ns": 8, "su": 5})
    table = pd.DataFrame(
        {
            "participant": rows["sub"],
            "cycle": rows["cycle"].astype(int),
            "repeated": (rows["condition"] == "HebbEffect").astype(int),
            "correct": (rows["value"] * items).round().astype(int),
            "items": items,
            "condition": rows["sup/nosup"].map({"ns": "silent", "su": "suppression"}),
            "list": rows["condition"],
            "order": rows["order"],
        }
    )
    return table.sort_values(["condition", "participant", "cycle", "list"], ignore_index=True)


def piatkowski2026(files: list[Path]) -> pd.DataFrame:
    tables = []
    for file in files:
        # Nearly every row stands 16 times, which would count as 16 times the evidence.
        rows, experiment = read_r(file).drop_duplicates(), file.stem.removeprefix("Exp")
        hits = [
            (rows[f"CRESP{i}"] == rows[f"RESP{i}"]).fillna(False).astype(int) for i in range(1, 9)
        ]
        columns = {
            # The two experiments reuse subject numbers.
            "participant": experiment + "-" + rows["Subject"].astype(str),
            "cycle": rows["Cycle"].astype(int),
            "repeated": (rows["List"] == "Hebb").astype(int),
            "correct": sum(hits),
            "items": len(hits),
            "experiment": experiment,
            "block": rows["Block"].astype(int),
            "trial": rows["Trial"].astype(int),
        }
        tables.append(pd.DataFrame(columns))
    return pd.concat(tables, ignore_index=True)


def multiclarid2025(files: list[Path]) -> pd.DataFrame:
    """The event codes are undocumented. S 10 is taken for the target, and S 80 for a lost S 40."""
    tables = []
    for file in files:
        events = pd.read_csv(file, sep="\t").value
        is_tone = events.isin(["S 10", "S 20", "S 30", "S 40", "S 80"])
        trial = is_tone.cumsum()
        # A timeout has no response event.
        said_target = events.map({"Hit": 1, "FA": 1, "MISS": 0, "CR": 0}).groupby(trial).first()
        columns = {
            "participant": file.name.partition("_")[0],
            "trial": trial[is_tone],
            "target": (events[is_tone] == "S 10").astype(int),
            "response": trial[is_tone].map(said_target).astype("Int64"),
        }
        tables.append(pd.DataFrame(columns))
    return pd.concat(tables, ignore_index=True)


def roark2021(files: list[Path]) -> pd.DataFrame:
    rows = read_r(files[0]).reset_index(drop=True)
    columns = {
        "participant": rows["subject"],
        "trial": rows.groupby("subject").cumcount() + 1,
        "target": rows["s"] == 1,
        "response": rows["d"] == 1,
        "block": rows["block"],
    }
    return pd.DataFrame(columns).astype(int)


def feng2021(files: list[Path]) -> pd.DataFrame:
    """`category` and `answer` keep all four categories, so that another can be made the target."""
    runs = {
        (file.name.partition("_")[0], int(file.name.split("run-")[1][:2])): pd.read_csv(
            file, sep="\t"
        )
        for file in files
    }
    rows = (
        pd.concat(runs, names=["participant", "run"]).query("trial_type == 'sound'").reset_index()
    )
    answer = rows["stim.RESP"].astype("Int64").replace(0, pd.NA)
    columns = {
        "participant": rows["participant"],
        "trial": rows.groupby("participant").cumcount() + 1,
        "target": (rows["category"] == 1).astype(int),
        "response": (answer == 1).astype("Int64"),
        "group": rows["structure"].map({"rb": "rule-based", "ii": "information-integration"}),
        "run": rows["run"],
        "category": rows["category"],
        "answer": answer,
    }
    return pd.DataFrame(columns)
