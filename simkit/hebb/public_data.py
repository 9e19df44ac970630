"""Public Hebb data sets, from the files that their authors saved to a trial table."""

from pathlib import Path

import pandas as pd

from simkit.tables.public import PublicData
from simkit.tables.stored_frames import read_r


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
        rows = read_r(file).drop_duplicates()
        experiment = file.stem.removeprefix("Exp")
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


DATASETS = {
    "page2006": PublicData(
        description="72 people, silent and under suppression; 16 cycles of 2 fillers and a "
        "repeated list",
        credit="Page, Cumming, Norris, Hitch & McNeil 2006, JEP:LMC 32, 716, Exp. 1; Oberauer et "
        "al. 2018",
        licence="none stated; GPL >= 2 in the R package",
        commit="oberauer/BenchmarksWM/a50e7a96220a3f588e2626654731ce8270acbd89",
        paths=["BenchmarksWM.Data/BM11.5.HebbEffect/Page.Hebb.txt"],
        sha256="a5d0eea43d1b535deb54056fbf394e14165f33f1ff646a4a882aa72c6d7cf711",
        read=page2006,
    ),
    "piatkowski2026": PublicData(
        description="33 and 49 people; 2 blocks of 10 cycles, each block with its own repeated "
        "category order",
        credit="Piątkowski, Zawadzka & Hanczakowski 2026",
        licence="none stated",
        commit="krzyszpiat/Schema-Model/26686b1d7c275e8b2aa92c74992bcb73397d1f3a",
        paths=[f"analysis/empiricalData/Exp1{part}.RDS" for part in "ab"],
        sha256="4b3ee458999b57ff82cd42ca6cdbb5cd77adc629d2e2093f40948d331dbe7e6e",
        read=piatkowski2026,
    ),
}
