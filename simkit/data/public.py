"""Public data sets, downloaded from a pinned commit and checked against a checksum."""

import hashlib
import os
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from simkit.data import outputs, public_tables
from simkit.data.cache import cache_folder
from simkit.data.download import download
from simkit.errors import InputError, unknown

HOST = "https://raw.githubusercontent.com"


class Source(NamedTuple):
    paradigm: str
    description: str
    credit: str
    licence: str
    commit: str  # owner/repository/commit
    paths: list[str]
    sha256: str  # of the files end to end
    read: Callable[[list[Path]], pd.DataFrame]


SOURCES = {
    "page2006": Source(
        "hebb",
        "72 people, silent and under suppression; 16 cycles of 2 fillers and a repeated list",
        "Page, Cumming, Norris, Hitch & McNeil 2006, JEP:LMC 32, 716, Exp. 1; Oberauer et al. 2018",
        "none stated; GPL >= 2 in the R package",
        "oberauer/BenchmarksWM/a50e7a96220a3f588e2626654731ce8270acbd89",
        ["BenchmarksWM.Data/BM11.5.HebbEffect/Page.Hebb.txt"],
        "a5d0eea43d1b535deb54056fbf394e14165f33f1ff646a4a882aa72c6d7cf711",
        public_tables.page2006,
    ),
    "piatkowski2026": Source(
        "hebb",
        "33 and 49 people; 2 blocks of 10 cycles, each block with its own repeated category order",
        "Piątkowski, Zawadzka & Hanczakowski 2026",
        "none stated",
        "krzyszpiat/Schema-Model/26686b1d7c275e8b2aa92c74992bcb73397d1f3a",
        [f"analysis/empiricalData/Exp1{part}.RDS" for part in "ab"],
        "4b3ee458999b57ff82cd42ca6cdbb5cd77adc629d2e2093f40948d331dbe7e6e",
        public_tables.piatkowski2026,
    ),
    "multiclarid2025": Source(
        "category",
        "5 people x 180 trials of the auditory conjunction task, in a scanner",
        "Stadler et al. 2025, OpenNeuro ds005795",
        "CC0",
        "nemarDatasets/on005795/6d92f770048550dfcdc1962658edf12bcba70974",
        [f"sub-{i:02d}/func/sub-{i:02d}_task-learning_events.tsv" for i in range(1, 6)],
        "d2fd686f2f20b1e6b07dc9949d35104a250cfa375fbcc45e1af2a9e53a932887",
        public_tables.multiclarid2025,
    ),
    "roark2021": Source(
        "category",
        "99 people x up to 250 trials, two categories; row order stands in for the trial number",
        "Roark, Paulon, Sarkar & Chandrasekaran 2021, Psychon. Bull. Rev. 28, 898",
        "MIT",
        "giorgiopaulon/LDDMM/416b7f808a7c0588cf2586d11e66b231a758003f",
        ["data/data.rda"],
        "23d4061d965c9301f993ba2cb401ece84413a31307250a1e57c37ee072483d0f",
        public_tables.roark2021,
    ),
    "feng2021": Source(
        "category",
        "60 people x 240 trials, four auditory categories; the first is taken as the target",
        "Feng et al. 2021, NeuroImage 244, 118565; Gan, Wang & Feng 2023",
        "CC0",
        "OpenNeuroDatasets/ds003764/4355c14361aa084965bcaf86217a18e1ca216e93",
        [
            f"sub-{i:02d}/ses-01/func/sub-{i:02d}_ses-01_task-categorization_run-{run:02d}_events.tsv"
            for i in range(1, 61)
            for run in range(1, 7)
        ],
        "921ce57515ac544957373d9b6b8058ff5cc6f2bdcdec7e74466551a57171738d",
        public_tables.feng2021,
    ),
}


def datasets(name: str | None = None, output: str | Path | None = None) -> pd.DataFrame:
    """The list of public data sets, or one of them as a trial table.

    `SIMKIT_DATA_DIR` may name a local copy, with one folder for each data set.
    """
    if name is None:
        columns = ["paradigm", "description", "credit", "licence"]
        table = pd.DataFrame(SOURCES.values())[columns].assign(name=list(SOURCES))[
            ["name", *columns]
        ]
    elif name in SOURCES:
        table = SOURCES[name].read(_files(name))
    else:
        raise unknown("data set", name, SOURCES)
    if output is not None:
        output = Path(output)
        if output.suffix != ".csv":
            raise InputError(f"The output must end in .csv, unlike {output.name}.")
        outputs.write(output.parent, {output.name: outputs.csv_bytes(table)}, "datasets")
    return table


def _files(name: str) -> list[Path]:
    source, local = SOURCES[name], os.environ.get("SIMKIT_DATA_DIR")
    folder = (Path(local) if local else cache_folder() / "data") / name
    files = [folder / Path(path).name for path in source.paths]
    missing = [
        (path, file) for path, file in zip(source.paths, files, strict=True) if not file.exists()
    ]
    if missing and local:
        raise InputError(f"SIMKIT_DATA_DIR is set, but {missing[0][1]} does not exist.")
    if missing:
        download({f"{HOST}/{source.commit}/{path}": file for path, file in missing}, name)
    if hashlib.sha256(b"".join(map(Path.read_bytes, files))).hexdigest() != source.sha256:
        for file in [] if local else files:
            file.unlink()  # so that the next call downloads them again
        raise InputError(
            f"The files in {folder} are not the published ones: their checksum differs."
        )
    return files
