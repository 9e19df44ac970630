"""Simulate either paradigm."""

from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import Any

import xarray as xr

import simkit
from simkit.category.design import Design as CategoryDesign
from simkit.data import outputs, stored
from simkit.errors import InputError
from simkit.hebb.design import Design as HebbDesign
from simkit.seeds import check_seed

PARADIGMS: dict[type, str] = {HebbDesign: "hebb", CategoryDesign: "category"}


def simulate(
    design: Any,
    truth: Any = None,
    replications: int | Sequence[int] | None = None,
    seed: int = 0,
    output: str | Path | None = None,
) -> xr.Dataset:
    """Simulate the paradigm that `design` belongs to, with the truth stored beside the trials.

    `replications` is a count or a list of their numbers, and adds a `replication` dimension.
    `output` is a .csv or a .nc file; only the second holds the truth.
    """
    if output is not None:
        output = Path(output)
        if output.suffix not in (".csv", ".nc"):
            raise InputError(f"The output must end in .csv or .nc, unlike {output.name}.")
        outputs.claim(output.parent, [output.name], "simulate")
    check_seed(seed)
    paradigm = PARADIGMS.get(type(design))
    if paradigm is None or not isinstance(truth, getattr(simkit, paradigm).Truth | None):
        raise InputError(
            "Give a Design and a Truth of one paradigm: simkit.hebb or simkit.category."
        )
    trials = import_module(f"simkit.{paradigm}.simulator").simulate(
        design, truth, replications, seed
    )
    to_table = import_module(f"simkit.data.{paradigm}").to_table
    if output is not None:
        is_table = output.suffix == ".csv"
        content = outputs.csv_bytes(to_table(trials)) if is_table else stored.to_bytes(trials)
        outputs.write(output.parent, {output.name: content}, "simulate")
    return trials
