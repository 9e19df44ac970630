"""The Hebb paradigm as the runner sees it: one cell's simulator and analysis."""

import dataclasses
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd
import xarray as xr

from simkit.data import hebb as hebb_data
from simkit.data.reading import HebbReading
from simkit.errors import InputError
from simkit.hebb import comparison, methods, models, results, wording
from simkit.hebb.analysis import Bounds
from simkit.hebb.design import Design
from simkit.hebb.estimation import estimate
from simkit.hebb.scale import Scale, scale_of
from simkit.hebb.selection import group_names, select
from simkit.hebb.simulator import simulate_world
from simkit.hebb.slopes import slope_differences
from simkit.hebb.truth import World
from simkit.inference.batching import Steps, default_width, drive
from simkit.seeds import stream
from simkit.settings import plain
from simkit.study import hebb_records
from simkit.study.cell_job import CellJob
from simkit.study.records import gathered, guarded

Method = Literal["fit", "fit people", "fit ranks", "compare", "slopes"]


@dataclass(frozen=True)
class HebbJob(CellJob):
    wording_only = ("begun_by", "group", "awareness", "awareness_is")

    method: Method
    design: Design
    world: World
    real_cycles: tuple[int, ...] = ()

    @property
    def chunk_sizes(self) -> tuple[int, int]:
        return (25, 200) if self.method == "slopes" else (default_width(), 8)

    def simulate(self, numbers: list[int]) -> xr.Dataset:
        return simulate_world(self.design, self.world, numbers, self.seed)

    def analyse(self, trials: xr.Dataset) -> xr.Dataset:
        numbers = [int(number) for number in trials.replication.values]
        each = [trials.isel(replication=i, drop=True) for i in range(len(numbers))]
        fits = (
            _caught(self._record(one, number)) for one, number in zip(each, numbers, strict=True)
        )
        records = dict(drive(fits, 1 if self.method == "slopes" else default_width()))
        return gathered([records[i] for i in range(len(each))], numbers, trials.correct.values)

    def read(self, data: Any, reading: dict[str, Any]) -> xr.Dataset:
        return hebb_data.read(data, HebbReading(**reading), self.analysis.group)[""]

    def for_data(self, trials: xr.Dataset) -> "HebbJob":
        """This job with the real experiment's cycles and groups, to score its draws by."""
        found = group_names(trials, self.analysis)
        if unmatched := set(self.world.values) ^ set(found):
            raise InputError(
                f"The study has the groups {list(self.world.values)}, but the data have {found}: "
                f"{min(unmatched)!r} is in only one."
            )
        chance = trials.attrs.get("chance")
        if self.method != "slopes" and chance not in (None, self.analysis.chance):
            raise InputError(
                f"The data have a chance level of {chance:g}, but the study was planned for "
                f"{self.analysis.chance:g}. Set design.chance."
            )
        design = self.design.replace(items=int(trials["items"].max()))
        cycles = tuple(map(int, trials.cycle.values))
        return dataclasses.replace(self, design=design, real_cycles=cycles)

    def cautions_for(self, trials: xr.Dataset) -> list[str]:
        return [wording.SHAM] if self.analysis.sham else []

    @property
    def scale(self) -> Scale:
        """That of the fit."""
        cycles = np.array(self.real_cycles or range(1, self.design.cycles + 1))
        return scale_of(cycles, self.analysis, self.analysis.chance)

    def describe_data(self, trials: xr.Dataset) -> list[str]:
        return wording.what_was_read(trials)

    def to_table(self, trials: xr.Dataset) -> Any:
        return hebb_data.to_table(trials)

    def settings(self) -> dict[str, Any]:
        """Design, truth and analysis with every default filled in."""
        world, analysis = self.world, plain(self.analysis)
        if self.method != "slopes":
            analysis = results.resolved(self.analysis, self.analysis.chance, self.design.items)
        truth: dict[str, Any] = {"model": world.model.name, "cycles": round(world.scale.span) + 1}
        if world.draws or world.priors:
            truth["drawn_from"] = "the pilot's posterior" if world.draws else "the priors"
            truth |= {group or "fixed": values for group, values in world.values.items()}
        else:
            population = world.population(0, 1)
            for name, x in population.items():
                truth[name] = (
                    round(x[0], 4)
                    if np.ptp(x) == 0
                    else dict(zip(world.values, x.round(4), strict=True))
                )
        truth |= {
            name: x for name, x in world.scale._asdict().items() if name[:4] in ("min_", "max_")
        }
        design = plain(self.design) | {"participants": sum(self.sizes.values())}
        return plain({"design": design, "truth": truth, "analysis": analysis})

    def methods(self) -> list[str]:
        settings = self.settings()["analysis"]
        describe = methods.of_selection if self.method == "slopes" else methods.of_fits
        return describe(settings)

    def reached(self, replications: pd.DataFrame) -> list[str]:
        return methods.of_convergence(replications.dropna(subset="max_rhat"))

    def cautions(self) -> list[str]:
        found = [wording.SHAM] if self.analysis.sham else []
        if self.world.pilot_is_sham:
            found.append("The pilot is a sham analysis, in which nobody can have learned.")
        if self.method != "slopes" and (differences := self._unlike_the_truth()):
            found.append(f"The analysis differs from the truth: {'; '.join(differences)}.")
        return found

    def _unlike_the_truth(self) -> list[str]:
        world, analysis, found = self.world, self.analysis, []
        correlation = world.population(self.seed, 1)["item_correlation"].max()
        if analysis.likelihood == "binomial" and correlation > 0 and self.design.items > 1:
            found.append(
                "its likelihood is binomial, but simulated errors go together within a list "
                "(for binomial data, set truth.item_correlation = 0)"
            )
        if self.method != "compare" and analysis.model != world.model:
            found.append(f"it fits {analysis.model.name} to data made by {world.model.name}")
        for name in ("chance", *Bounds.model_fields):
            fitted, true = getattr(analysis, name), getattr(world.scale, name)
            if fitted != true:
                found.append(f"its {name} is {fitted:g}, and the true one {true:g}")
        return found

    def extrapolations(self) -> list[str]:
        found = []
        if self.design.cycles > self.world.scale.span + 1:
            found.append(f"nothing is known of onsets after cycle {self.world.scale.span + 1:.0f}")
        for name, value in (self.world.pilot_layout or {}).items():
            if name != "cycles" and getattr(self.design, name) != value:
                found.append(
                    f"the pilot had {name} = {value:g}, and the model does not link that to "
                    "learning"
                )
        return found

    def without_effect(self, like: str | None) -> "HebbJob":
        """The same study where every group is the group `like`; or, without one, nobody learns."""
        world = self.world
        if like is None:
            known = models.NO_LEARNING.truth.keys() | {"baseline_accuracy"}
            values = {
                group: {k: x for k, x in own.items() if k in known}
                for group, own in world.values.items()
            }
            draws = {k: x for k, x in (world.draws or {}).items() if k in known} or None
            world = dataclasses.replace(world, model=models.NO_LEARNING, values=values, draws=draws)
        else:
            column = list(world.values).index(like)
            draws = {
                k: x[:, [min(column, x.shape[1] - 1)]] for k, x in (world.draws or {}).items()
            } or None
            world = dataclasses.replace(
                world, values=dict.fromkeys(world.values, world.values[like]), draws=draws
            )
        return dataclasses.replace(self, world=world)

    def _record(self, trials: xr.Dataset, number: int) -> Steps[xr.Dataset]:
        selected = select(trials, self.analysis, stream(self.seed, number, "sham", ""))
        rng = stream(self.seed, number, "chains", "")
        if self.method == "slopes":
            record = slope_differences(selected, self.analysis).assign(converged=True)
        elif self.method == "compare":
            found = yield from comparison.compare_models(selected, self.analysis, rng)
            worst = {
                "converged": found.converged.all(),
                "min_ess": found.min_ess.min(),
                "max_rhat": found.max_rhat.max(),
            }
            record = found.drop_dims("participant").assign(worst)
        else:
            fit = yield from estimate(self.analysis.model, selected, self.analysis, rng)
            record = hebb_records.population_draws(fit)
            if self.method == "fit people":
                people = hebb_records.people(fit, self.world)
                record = record.merge(people.reindex(participant=trials.participant))
            if (
                self.method == "fit ranks"
                and self.world.model == fit.model
                and not self.analysis.sham
            ):
                record["log_likelihood"] = (
                    "rank",
                    hebb_records.log_likelihoods(fit, self.world.population(self.seed, number)),
                )
        return record.assign(excluded=selected.attrs["excluded"])


def _caught(steps: Steps[xr.Dataset]) -> Steps[xr.Dataset]:
    with guarded() as failure:
        return (yield from steps)
    return failure
