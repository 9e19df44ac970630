"""The category paradigm as the runner sees it: one cell's simulator and analysis."""

import dataclasses
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import xarray as xr

from simkit.category import methods, wording
from simkit.category.agents.common import LEARNED
from simkit.category.analysis import Analysis
from simkit.category.classifiers import train
from simkit.category.contrasts import holm
from simkit.category.design import Design
from simkit.category.early import recalls, usable_cuts
from simkit.category.performance import COEFFICIENTS
from simkit.category.pipeline import Pipeline, fit_markov_together
from simkit.category.simulator import simulate_world
from simkit.category.truth import NEUTRAL, World
from simkit.data import category as category_data
from simkit.data.reading import MAX_CELLS, CategoryReading
from simkit.settings import plain
from simkit.study import category_records
from simkit.study.cell_job import CellJob
from simkit.study.records import gathered, guarded

Method = Literal["people", "early", "benchmark"]
FRESH_PEOPLE = 2000


@dataclass(frozen=True)
class CategoryJob(CellJob):
    wording_only = ("criterion", "coefficient", "period")

    method: Method
    design: Design
    world: World
    analysis: Analysis
    real: xr.Dataset | None = None  # the trials, once the job is applied to a real experiment

    @property
    def chunk_sizes(self) -> tuple[int, int]:
        return (8, 8) if self.method == "benchmark" else (4, 32)

    def simulate(self, numbers: list[int]) -> xr.Dataset:
        trials = simulate_world(self.design, self.world, numbers, self.seed)
        if self.method == "people":
            # An experiment can compare only what people have learned by its own end.
            by_the_end = trials.true_stage.isel(trial=-1, drop=True) == LEARNED
            trials["learner"] = by_the_end.where(trials.learner.notnull())
        return trials

    def analyse(self, trials: xr.Dataset) -> xr.Dataset:
        numbers = [int(number) for number in trials.replication.values]
        records, runs = {}, {}
        for i, number in enumerate(numbers):
            with guarded() as records[number]:
                runs[number] = self._pipeline(trials.isel(replication=i, drop=True), number)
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
        return dataclasses.replace(self, real=trials)

    def cautions(self) -> list[str]:
        return []

    def cautions_for(self, trials: xr.Dataset) -> list[str]:
        """Where real trials were not treated as the simulated ones were."""
        run, found = self._pipeline(trials, 1), []
        if run.derives_label and not self.analysis.derive_label:
            found.append(
                "The data have no learner column, so any label was derived from the last trials; "
                "to plan for that, set derive_label = true in [analysis]."
            )
        if run.criterion:
            found.append(f"Sessions stopped at {run.criterion}, which no simulated one does.")
        return found

    def reached(self, replications: Any) -> list[str]:
        return []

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
        settings, text = plain(self.analysis), []
        if self.method != "early":
            text.append(methods.states(settings, list(COEFFICIENTS)))
        if self.method == "benchmark":
            text += [methods.RIVALS, methods.contrasts(settings)]
        label = "whether the simulated person ended the full session knowing the category"
        groups = ["configuration", "button", *(["group"] if len(self.sizes) > 1 else [])]
        derives = self.analysis.derive_label
        if self.real is not None:
            run = self._pipeline(self.real, 1)
            label, groups, derives = "the learner column", list(run.groups), run.derives_label
        if derives:
            label = "that of the definition"
            text.append(methods.definition(settings))
        elif self.method == "people" and self.real is None:
            text.append("A learner was someone who knew the category when their session ended.")
        if self.method != "people":
            named = groups if self.analysis.groups is None else self.analysis.groups
            text.append(methods.early_detection(settings, label, named))
        return [methods.opening(settings), " ".join(text)]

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

    def _pipeline(self, trials: xr.Dataset, number: int) -> Pipeline:
        later = self.real is None and self.design.trials < self.world.trials
        return Pipeline(trials, self.analysis, self.seed, number, labelled_later=later)

    def _record(self, run: Pipeline, number: int) -> xr.Dataset:
        if self.method == "people":
            return category_records.people(run)
        if self.method == "early":
            record = category_records.early(run)
            if self.real is None:
                record["true_accuracy"] = self._on_fresh_people(run, number)
            return record
        record = category_records.state_recovery(run)
        # Too few non-learners for the folds is no reason to lose the states.
        with guarded():
            record = record.merge(category_records.early(run))
            record["shuffled"] = category_records.early(run, shuffled=True).balanced_accuracy
            record["fresh"] = self._on_fresh_people(run, number)
        with guarded():
            null = self.without_effect(None).simulate([number]).isel(replication=0, drop=True)
            tests = self._pipeline(null, number).contrasts()
            record = record.assign(
                p=("test", tests.p.to_numpy()), p_holm=("test", holm(tests.p.to_numpy()))
            )
            record = record.assign_coords(test=np.arange(len(tests)))
        return record

    def _on_fresh_people(self, run: Pipeline, number: int) -> xr.DataArray:
        """The balanced accuracy, on new people, of classifiers trained on this whole sample."""
        design = self.design.replace(
            participants=min(FRESH_PEOPLE, MAX_CELLS // max(self.design.trials, self.world.trials)),
            participants_per_group=None,
            cells=self.design.weights(next(iter(self.sizes.values()))),
        )
        trials = simulate_world(design, self.world, [number], self.seed, "fresh").isel(
            replication=0, drop=True
        )
        data, new = run.labelled, self._pipeline(trials, number).labelled

        def accuracy(name: str, blocks: int) -> float:
            if blocks > len(new.cuts) or len(set((fresh := new.at(blocks))[1])) < 2:
                return np.nan
            model = train(name, *data.at(blocks), self.analysis.preset, run.seed)
            return float(recalls(fresh[1], model.predict(fresh[0])).mean())

        names = np.array(list(dict.fromkeys(self.analysis.classifiers)), object)
        possible = usable_cuts(data, self.analysis.folds)
        figures = [[accuracy(name, blocks) for blocks in possible] for name in names]
        cuts = data.cuts[np.array(possible) - 1]
        return xr.DataArray(figures, {"classifier": names, "trials": cuts})

    def _learners_lost(self, run: Pipeline) -> float:
        """Of those who would learn in the full session, the share who have not by this end."""
        when = run.trials.get("true_learning_trial", xr.DataArray([np.nan])).values
        return (
            float((when[np.isfinite(when)] > self.design.trials).mean())
            if np.isfinite(when).any()
            else np.nan
        )
