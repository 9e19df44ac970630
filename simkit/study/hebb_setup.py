"""Check the cells of a Hebb study, and make a job of each."""

import dataclasses
from typing import Any

from simkit.data import hebb as hebb_data
from simkit.errors import InputError
from simkit.exclusions import with_loaded_rule
from simkit.hebb import models
from simkit.hebb.analysis import CompareSettings, FitSettings, Selection
from simkit.hebb.design import Design
from simkit.hebb.estimation import check_priors, priors_of
from simkit.hebb.results import with_loaded_code
from simkit.hebb.truth import Truth, resolve
from simkit.settings import split
from simkit.study.grid import Cell
from simkit.study.hebb_job import HebbJob, Method


def build_all(cells: list[Cell], methods: list[Method], seed: int) -> list[HebbJob]:
    varies = len({str(cell.design.get("cycles")) for cell in cells}) > 1
    if varies and methods[0] != "fit ranks" and not {"cycles", "pilot"} & cells[0].truth.keys():
        raise InputError(
            "The design varies cycles, so the truth needs `cycles` too: the length of experiment "
            "that its values are stated for. People then stay the same people at every length."
        )
    generators = list({models.find(cell.truth["model"]) for cell in cells if "model" in cell.truth})
    return [
        _build(cell, method, seed, generators) for cell, method in zip(cells, methods, strict=True)
    ]


def _build(cell: Cell, method: Method, seed: int, generators: list[Any]) -> HebbJob:
    """`generators` are all the generating models of the grid."""
    kind = {"compare": CompareSettings, "slopes": Selection}.get(method, FitSettings)
    # One [analysis] can serve a grid of rules, each of which takes its own part.
    of_other_rules = FitSettings.model_fields.keys() | CompareSettings.model_fields.keys()
    unused = of_other_rules - kind.model_fields.keys() if cell.decision else set()
    given = {name: x for name, x in cell.analysis.items() if name not in unused}
    if "awareness" in cell.analysis:
        raise InputError("Simulated people report no awareness, so a study cannot analyse it.")
    analysis: Any = kind(**given)
    analysis = with_loaded_rule(analysis) if method == "slopes" else with_loaded_code(analysis)
    if unused & cell.analysis.keys():
        _check_unused(cell.analysis)
    truth = dict(cell.truth)
    if isinstance(analysis, FitSettings) and "pilot" not in truth:
        truth.setdefault("model", analysis.model)
    if method == "fit ranks":
        truth = {
            k: x for k, x in dict(analysis).items() if k in Truth.model_fields and k != "model"
        } | truth
        if analysis.likelihood == "binomial":
            truth.setdefault("item_correlation", 0.0)
    if len(generators) > 1:
        # A value applies to those of the generating models that have it.
        elsewhere = {name for model in generators for name in _truth_names(model)}
        elsewhere -= _truth_names(truth["model"])
        truth = {name: x for name, x in truth.items() if name not in elsewhere}
    design, world = resolve(Truth(**truth), Design(**cell.design))
    if method == "fit ranks":
        world = dataclasses.replace(world, priors=priors_of(world.model, analysis))
    if len(world.values) > 1:
        analysis = analysis.replace(group=analysis.group or "group")
    elif analysis.group:
        raise InputError("analysis.group needs two or more [truth.groups.NAME].")
    if method != "slopes" and analysis.chance is None:
        analysis = analysis.replace(chance=design.chance)
    if isinstance(analysis, FitSettings):
        analysis.check_begun_by(1, design.cycles)
    if method != "slopes":
        analysis.check_chance(analysis.chance)
    if analysis.sham and design.fillers < 2:
        raise InputError("analysis.sham needs two fillers: one to stand in, and one to stay.")
    hebb_data.check_size(
        sum(design.sizes(list(world.values)).values()), design.cycles, design.fillers + 1
    )
    return HebbJob(method, design, world, analysis, seed)


def _check_unused(section: dict[str, Any]) -> None:
    """A setting that this cell's rule does not use must still be a valid one."""
    fitting, comparing = split(section, FitSettings, CompareSettings)
    check_priors([*map(models.find, [fitting.model, *comparing.models]), models.LAPSE], fitting)


def _truth_names(reference: Any) -> set[str]:
    model = models.find(reference)
    return set(model.truth) | {effect.unit.name for effect in model.all_effects if effect.unit}
