"""The category paradigm as the runner sees it: one cell's simulator and analysis."""

import dataclasses
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import xarray as xr

from simkit.category import wording
from simkit.category.analysis import Analysis
from simkit.category.classifiers import train
from simkit.category.design import Design
from simkit.category.early import recalls
from simkit.category.pipeline import Pipeline, fit_markov_together
from simkit.category.simulator import simulate_world
from simkit.category.truth import NEUTRAL, Truth, World, resolve
from simkit.data import category as category_data
from simkit.data.reading import CategoryReading
from simkit.errors import InputError
from simkit.fingerprints import plain
from simkit.study import category_records
from simkit.study.cell_job import CellJob
from simkit.study.grid import Cell
from simkit.study.records import gathered, guarded

Method = Literal["people", "early", "shuffled", "benchmark"]
FRESH_PEOPLE = 2000


@dataclass(frozen=True)
class CategoryJob(CellJob):
    wording_only = ("criterion",)

    method: Method
    design: Design
    world: World
    analysis: Analysis

    @property
    def chunk_sizes(self) -> tuple[int, int]:
        return (8, 8) if self.method == "benchmark" else (4, 32)

    def simulate(self, numbers: list[int]) -> xr.Dataset:
        return simulate_world(self.design, self.world, numbers, self.seed)

    def analyse(self, trials: xr.Dataset) -> xr.Dataset:
        numbers = [int(number) for number in trials.replication.values]
        records, runs = {}, {}
        for i, number in enumerate(numbers):
            with guarded() as records[number]:
                runs[number] = Pipeline(
                    trials.isel(replication=i, drop=True), self.analysis, self.seed, number
                )
        if self.method == "benchmark" and runs:
            fit_markov_together(list(runs.values()))
        for number, run in runs.items():
            with guarded() as records[number]:
                found = self._record(run, number).assign(
                    converged=True, excluded=run.trials.attrs["excluded"]
                )
                records[number] = found.assign(learners_lost=self._learners_lost(run))
        return gathered(list(records.values()), numbers, trials.response.values)

    def read(self, data: Any, reading: dict[str, Any]) -> xr.Dataset:
        return category_data.read(data, CategoryReading(**reading), self.analysis.groups)

    def for_data(self, trials: xr.Dataset) -> "CategoryJob":
        return self

    def describe_data(self, trials: xr.Dataset) -> list[str]:
        return wording.what_was_read(trials)

    def to_table(self, trials: xr.Dataset) -> Any:
        return category_data.to_table(trials)

    def settings(self) -> dict[str, Any]:
        """Design, truth and analysis with every default filled in."""
        world = self.world
        truth: dict[str, Any] = {"learners": world.learners, "trials": world.trials}
        if world.draws:
            truth |= {"drawn_from": "populations fitted to the pilot"} | {
                g or "fixed": x for g, x in world.values.items()
            }
        else:
            each = dict(zip(world.values, map(dict, world.populations(0, 1)), strict=True))
            for name in next(iter(each.values())):
                values = {group: own[name] for group, own in each.items()}
                truth[name] = (
                    values if len(set(values.values())) > 1 else next(iter(values.values()))
                )
        design = plain(self.design) | {"participants": sum(self.sizes.values())}
        return {"design": design, "truth": truth, "analysis": plain(self.analysis)}

    def methods(self) -> list[str]:
        stages = {"people": ["states"], "benchmark": wording.STAGES}.get(
            self.method, ["early detection"]
        )
        return wording.methods(plain(self.analysis), self.analysis.derive_label, stages)

    def extrapolations(self) -> list[str]:
        pilot = self.world.pilot_trials
        beyond = pilot and max(self.design.trials, self.world.trials) > pilot
        return [f"nothing is known of learning after the pilot's {pilot} trials"] if beyond else []

    def without_effect(self, like: str | None) -> "CategoryJob":
        """The same study with no preference for button or pitch, and every group like `like`."""
        values = self.world.values
        same = values.get(like or "", next(iter(values.values()))) | NEUTRAL
        return dataclasses.replace(
            self, world=dataclasses.replace(self.world, values=dict.fromkeys(values, same))
        )

    def _record(self, run: Pipeline, number: int) -> xr.Dataset:
        if self.method == "people":
            return category_records.people(run)
        if self.method != "benchmark":
            return category_records.early(run, shuffled=self.method == "shuffled")
        record = category_records.state_recovery(run)
        # Too few non-learners for the folds is no reason to lose the states.
        with guarded():
            record = record.merge(category_records.early(run))
            record["shuffled"] = category_records.early(run, shuffled=True).balanced_accuracy
            record["fresh"] = (("classifier", "trials"), self._on_fresh_people(run, number))
        with guarded():
            null = self.without_effect(None).simulate([number]).isel(replication=0, drop=True)
            tests = Pipeline(null, self.analysis, self.seed, number).contrasts()
            record = record.assign(
                {name: ("test", tests[name].to_numpy()) for name in ("p", "p_holm")}
            )
            record = record.assign_coords(test=np.arange(len(tests)))
        return record

    def _on_fresh_people(self, run: Pipeline, number: int) -> list[list[float]]:
        """The balanced accuracy, on new people, of classifiers trained on this whole sample."""
        design = self.design.replace(
            participants=FRESH_PEOPLE,
            participants_per_group=None,
            cells=self.design.weights(next(iter(self.sizes.values()))),
        )
        trials = simulate_world(design, self.world, [number], self.seed, "fresh").isel(
            replication=0, drop=True
        )
        data, new = run.labelled, Pipeline(trials, self.analysis, self.seed, number).labelled
        known, new_known = np.isfinite(data.label), np.isfinite(new.label)

        def accuracy(name: str, blocks: int) -> float:
            model = train(
                name,
                data.features.of(known).up_to(blocks),
                data.label[known] == 1,
                self.analysis.preset,
                run.seed,
            )
            called = model.predict(new.features.of(new_known).up_to(blocks))
            return float(recalls(new.label[new_known] == 1, called).mean())

        return [
            [accuracy(name, b + 1) for b in range(len(data.cuts))]
            for name in dict.fromkeys(self.analysis.classifiers)
        ]

    def _learners_lost(self, run: Pipeline) -> float:
        """Of those who would learn in the full session, the share who have not by this end."""
        when = run.trials.get("true_learning_trial", xr.DataArray([np.nan])).values
        return (
            float((when[np.isfinite(when)] > self.design.trials).mean())
            if np.isfinite(when).any()
            else np.nan
        )


def build(cell: Cell, method: Method, seed: int) -> CategoryJob:
    design, analysis, world = (
        Design(**cell.design),
        Analysis(**cell.analysis),
        resolve(Truth(**cell.truth)),
    )
    if analysis.derive_label and design.trials < world.trials:
        raise InputError(
            "A shortened session keeps the label of the full one, so it cannot have derive_label. "
            "If the short session is the full one, set truth.trials too."
        )
    for name in set(analysis.groups or ()) - {
        "configuration",
        "button",
        *["group"] * (len(world.values) > 1),
    }:
        raise InputError(f"Simulated people have no {name!r} to be grouped by.")
    if 2 * design.trials < analysis.block_size:
        raise InputError(
            f"{design.trials} trials do not fill half a block of {analysis.block_size}."
        )
    category_data.check_size(
        sum(design.sizes(list(world.values)).values()), max(design.trials, world.trials)
    )
    return CategoryJob(method, design, world, analysis, seed)
