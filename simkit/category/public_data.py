"""Public category data sets, from the files that their authors saved to a trial table."""

from pathlib import Path

import pandas as pd

from simkit.tables.public import PublicData
from simkit.tables.stored_frames import read_r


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


DATASETS = {
    "multiclarid2025": PublicData(
        description="5 people x 180 trials of the auditory conjunction task, in a scanner",
        credit="Stadler et al. 2025, OpenNeuro ds005795",
        licence="CC0",
        commit="nemarDatasets/on005795/6d92f770048550dfcdc1962658edf12bcba70974",
        paths=[f"sub-{i:02d}/func/sub-{i:02d}_task-learning_events.tsv" for i in range(1, 6)],
        sha256="d2fd686f2f20b1e6b07dc9949d35104a250cfa375fbcc45e1af2a9e53a932887",
        read=multiclarid2025,
    ),
    "roark2021": PublicData(
        description="99 people x up to 250 trials, two categories; row order stands in for the "
        "trial number",
        credit="Roark, Paulon, Sarkar & Chandrasekaran 2021, Psychon. Bull. Rev. 28, 898",
        licence="MIT",
        commit="giorgiopaulon/LDDMM/416b7f808a7c0588cf2586d11e66b231a758003f",
        paths=["data/data.rda"],
        sha256="23d4061d965c9301f993ba2cb401ece84413a31307250a1e57c37ee072483d0f",
        read=roark2021,
    ),
    "feng2021": PublicData(
        description="60 people x 240 trials, four auditory categories; the first is taken as the "
        "target",
        credit="Feng et al. 2021, NeuroImage 244, 118565; Gan, Wang & Feng 2023",
        licence="CC0",
        commit="OpenNeuroDatasets/ds003764/4355c14361aa084965bcaf86217a18e1ca216e93",
        paths=[
            f"sub-{i:02d}/ses-01/func/sub-{i:02d}_ses-01_task-categorization_run-{run:02d}_events.tsv"
            for i in range(1, 61)
            for run in range(1, 7)
        ],
        sha256="921ce57515ac544957373d9b6b8058ff5cc6f2bdcdec7e74466551a57171738d",
        read=feng2021,
    ),
}
