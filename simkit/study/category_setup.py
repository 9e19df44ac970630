"""Check the cells of a category study, and make a job of each."""

from simkit.category.analysis import Analysis
from simkit.category.design import Design
from simkit.category.truth import Truth, resolve
from simkit.data import category as category_data
from simkit.errors import InputError
from simkit.exclusions import with_loaded_rule
from simkit.study.category_job import CategoryJob, Method
from simkit.study.grid import Cell


def build_all(cells: list[Cell], methods: list[Method], seed: int) -> list[CategoryJob]:
    kinds: set[str] = {Truth(**cell.truth).learners for cell in cells}
    return [_build(cell, method, seed, kinds) for cell, method in zip(cells, methods, strict=True)]


def _build(cell: Cell, method: Method, seed: int, kinds: set[str]) -> CategoryJob:
    design = Design(**cell.design)
    analysis = with_loaded_rule(Analysis(**cell.analysis))
    world = resolve(Truth(**cell.truth), in_grid=kinds)
    if analysis.derive_label and design.trials < world.trials and method != "people":
        raise InputError(
            "Early detection in a shortened session aims at the label of the full one, so it "
            "cannot have derive_label. If the short session is the full one, set truth.trials too."
        )
    factors = {"configuration", "button", *(["group"] if len(world.values) > 1 else [])}
    if strangers := set(analysis.groups or ()) - factors:
        raise InputError(f"Simulated people have no {min(strangers)!r} to be grouped by.")
    if 2 * design.trials < analysis.block_size:
        raise InputError(
            f"{design.trials} trials do not fill half a block of {analysis.block_size}."
        )
    people = sum(design.sizes(list(world.values)).values())
    category_data.check_size(people, max(design.trials, world.trials))
    return CategoryJob(method, design, world, analysis, seed)
