"""Put one or several sets of trials through an analysis, and join what it finds."""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import pandas as pd
import xarray as xr

from simkit.base.errors import TooLittleData
from simkit.base.settings import merged
from simkit.compute.workers import map_in_batches
from simkit.experiment.analysis import Analysis, Experiment, Reported
from simkit.report.text import count, flattened
from simkit.results.display import join_tables, settings_of
from simkit.results.stacking import join_trees, replications_of
from simkit.tables.table import notes_of

if TYPE_CHECKING:
    from simkit.report.page import Page


@dataclass(frozen=True)
class Analysed:
    analysis: Reported[Any, Any]
    result: xr.DataTree
    each: dict[Any, xr.DataTree]  # by the number of a replication, or the name of a level
    column: str | None  # that tells them apart in a table
    in_batch: bool
    about: dict[str, Any]  # for run.json

    def tables(self, names: Iterable[str]) -> dict[str, pd.DataFrame]:
        present = [name for name in names if name in self.result.children]
        return {name: join_tables(self.each, name, self.column) for name in present}

    def describe(
        self, page: Page, what_was_read: Callable[[xr.Dataset], list[str]], line: str
    ) -> None:
        """`line` is the command that repeats the analysis."""
        analysis = self.analysis
        trees = list(self.each.values())
        if self.in_batch:
            page.heading("What was read")
            page.text(
                "The first replication:", *what_was_read(trees[0]["observed_data"].to_dataset())
            )
            analysis.describe_batch(page, self.result, trees[0])
        else:
            for number, (level, tree) in enumerate(self.each.items(), 1):
                if self.column:
                    page.begin_part(number, f"{self.column} = {level}")
                page.take(analysis.drawings(tree))
                is_reliable = analysis.is_reliable(tree)
                page.results(analysis.framed(analysis.paragraph(tree)) if is_reliable else None)
                page.heading("What was read")
                page.text(*what_was_read(tree["observed_data"].to_dataset()))
                analysis.describe(page, tree)
        settings = settings_of(self.result) | {"seed": self.result.attrs["seed"]}
        page.methods(analysis.methods_of(trees), flattened(settings), line)


def analyse(
    analysis: Analysis[Any, Any],
    parts: Mapping[str, xr.Dataset],
    reading: dict[str, Any],
    *,
    paradigm: str,
    by: str | None,
    seed: int,
    workers: int | None,
    progress: bool,
    on_answer: Callable[[xr.DataTree], None] | None,
) -> Analysed:
    """`parts` are the levels of `by`; or, without it, one experiment or a batch under ""."""
    assert isinstance(analysis, Reported)
    in_batch = by is None and "replication" in parts[""].dims
    experiments: dict[Any, Experiment] = {k: Experiment(x, level=k) for k, x in parts.items()}
    if in_batch:
        experiments = {k: Experiment(x, k) for k, x in replications_of(parts[""]).items()}
    dim = "replication" if in_batch else "level" if by else None
    applied = [analysis.applied(one.trials) | reading | {"by": by} for one in experiments.values()]
    found = map_in_batches(
        partial(_tables, analysis, seed, in_batch=in_batch, alone=dim is None),
        list(experiments.values()),
        per_task=analysis.batch_sizes[0],
        label="Analysing",
        workers=workers,
        progress=progress,
    )
    trees = [one.tree for one in found]
    for tree, own in zip(trees, applied, strict=True):
        tree.attrs |= {"settings": json.dumps(own), "seed": str(seed), "paradigm": paradigm}
    each = dict(zip(experiments, trees, strict=True))
    reliable = all(map(analysis.is_reliable, trees))
    about = analysis.about(each, in_batch=in_batch)
    attrs = trees[0].attrs | {
        "settings": json.dumps(merged(applied)),
        "answer": "\n".join(
            [*_answers(analysis, each, by, in_batch=in_batch), *analysis.notices()]
        ),
        "notes": notes_of(parts.values()),
        "main_table": analysis.main_table(trees[0]),
        "converged": int(reliable),
    }
    result = join_trees(each, dim)
    result.attrs = attrs | {k: x if isinstance(x, str) else json.dumps(x) for k, x in about.items()}
    if on_answer:
        on_answer(result)
    if dim is None:
        _complete(result, analysis, found[0].result)
    return Analysed(analysis, result, each, by or dim, in_batch, {"converged": reliable} | about)


class _Tabled(NamedTuple):
    tree: xr.DataTree
    result: Any = None  # of a lone experiment, whose tree lacks what comes after the answer


def _tables(
    analysis: Reported[Any, Any],
    seed: int,
    experiments: Sequence[Experiment],
    *,
    in_batch: bool,
    alone: bool,
) -> list[_Tabled]:
    found = []
    for result in analysis.run(experiments, seed):
        if isinstance(result, TooLittleData):
            raise result
        tree = analysis.tables(result, in_batch=in_batch, alone=alone)
        if not (alone or in_batch):  # it may be in another process by then
            _complete(tree, analysis, result)
        found.append(_Tabled(tree, result if alone else None))
    return found


def _complete(tree: xr.DataTree, analysis: Reported[Any, Any], result: Any) -> None:
    for name, node in analysis.after_answer(result).items():
        tree[name] = xr.DataTree(node)


def _answers(
    analysis: Reported[Any, Any], each: dict[Any, xr.DataTree], by: str | None, *, in_batch: bool
) -> list[str]:
    if in_batch:
        failed = sum(not analysis.is_reliable(tree) for tree in each.values())
        unreliable = f"; {failed:,} did not converge" if failed else ""
        return [f"{count(len(each), 'replication')} analysed{unreliable}."]
    answers = {level: analysis.framed(analysis.answer(tree)) for level, tree in each.items()}
    return [f"{by} = {level}: {text}" if by else text for level, text in answers.items()]
