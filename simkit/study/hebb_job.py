"""The Hebb paradigm as the runner sees it: one cell's simulator and analysis."""

import dataclasses
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import jax
import numpy as np
import xarray as xr

from simkit import __version__, compiling
from simkit.data import hebb as hebb_data
from simkit.data.reading import HebbReading
from simkit.errors import InputError
from simkit.hebb import comparison, models, results, wording
from simkit.hebb.analysis import CompareSettings, FitSettings, Selection
from simkit.hebb.design import Design
from simkit.hebb.estimation import Fit, check_priors, estimate, priors_of
from simkit.hebb.scale import Scale, scale_of
from simkit.hebb.selection import group_names, select
from simkit.hebb.simulator import simulate_world
from simkit.hebb.slopes import slope_differences
from simkit.hebb.summaries import bayes_factors, participants_table
from simkit.hebb.truth import Truth, World, resolve
from simkit.inference import chains
from simkit.inference.batching import Steps, default_width, drive
from simkit.inference.model import Model, Position, Problem, log_likelihood
from simkit.sample import stream
from simkit.settings import fingerprint, plain
from simkit.study.grid import Cell
from simkit.study.records import gathered, guarded

Method = Literal["fit", "fit people", "fit ranks", "compare", "slopes"]
RANKS = 100  # a true value falls into one of so many places among 99 thinned draws


@dataclass(frozen=True)
class HebbJob:
    method: Method
    design: Design
    world: World
    analysis: Any  # the settings of that method
    seed: int
    real_cycles: tuple[int, ...] = ()

    @cached_property
    def key(self) -> str:
        # What only words the results is left out, so that changing it refits nothing.
        settings = {
            k: x
            for k, x in dict(self.analysis).items()
            if k not in ("begun_by", "group", "awareness")
        }
        return format(
            fingerprint(__version__, self.method, self.design, self.world, settings, self.seed),
            "016x",
        )

    @property
    def chunk_sizes(self) -> tuple[int, int]:
        return (25, 200) if self.method == "slopes" else (default_width(), 8)

    @property
    def sizes(self) -> dict[str, int]:
        return self.design.sizes(list(self.world.values))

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
        for name in set(self.world.values) ^ set(found):
            raise InputError(
                f"The study has the groups {list(self.world.values)}, but the data have {found}: "
                f"{name!r} is in only one."
            )
        return dataclasses.replace(self, real_cycles=tuple(map(int, trials.cycle.values)))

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
            analysis = results.resolved(self.analysis, xr.Dataset())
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
        return (
            wording.selection_methods(settings)
            if self.method == "slopes"
            else wording.methods(settings)
        )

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
        selected = select(trials, self.analysis, stream(self.seed, number, "sham"))
        rng = stream(self.seed, number, "chains", self.key)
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
            record = _fit_record(fit)
            if self.method == "fit people":
                record = record.merge(self._people(fit).reindex(participant=trials.participant))
            if (
                self.method == "fit ranks"
                and self.world.model == fit.model
                and not self.analysis.sham
            ):
                record["log_likelihood"] = (
                    "rank",
                    _log_likelihoods(fit, self.world.population(self.seed, number)),
                )
        return record.assign(excluded=selected.attrs["excluded"])

    def _people(self, fit: Fit) -> xr.Dataset:
        """Each person's estimates beside their truth, with the draws already reduced."""
        table, trials = participants_table(fit), fit.trials
        learner = trials.true_learner.values
        if "true_onset_cycle" in trials:
            learner = learner & (trials.true_onset_cycle.values <= self.design.cycles - 1)
        names = [
            name
            for name in fit.model.in_units(fit.effects, fit.scale) | fit.effects
            if f"true_{name}" in trials
        ]
        hidden = {name for name in self.world.model.of_members() if self.world.model.learns}
        true = [
            np.where(learner | (name not in hidden), trials[f"true_{name}"].values, np.nan)
            for name in names
        ]
        dims = ("effect", "participant")
        return xr.Dataset(
            {
                "p_learner": ("participant", table.p_learner.to_numpy()),
                "true_learner": ("participant", learner.astype(float)),
                "person_estimate": (dims, table[names].to_numpy(np.float32).T),
                "person_truth": (dims, np.array(true, np.float32)),
            },
            {"effect": np.array(names, object), "participant": trials.participant.values},
        )


def build_all(cells: list[Cell], methods: list[Method], seed: int) -> list[HebbJob]:
    varies = len({cell.design.get("cycles") for cell in cells}) > 1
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
    given = dict(cell.analysis)
    if method == "slopes" or method == "compare":
        # One [analysis] can serve a grid of rules, each of which takes its own part.
        given = {
            k: x
            for k, x in given.items()
            if k in kind.model_fields or k not in FitSettings.model_fields
        }
    elif cell.decision:
        given = {
            k: x
            for k, x in given.items()
            if k in kind.model_fields or k not in CompareSettings.model_fields
        }
    analysis: Any = kind(**given)
    truth = dict(cell.truth)
    if isinstance(analysis, FitSettings):
        analysis = analysis.replace(model=models.find(analysis.model))
        check_priors([analysis.model], analysis)
        if "pilot" not in truth:
            truth.setdefault("model", analysis.model)
    elif isinstance(analysis, CompareSettings):
        analysis = analysis.replace(models=comparison.candidates(analysis))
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
    hebb_data.check_size(
        sum(design.sizes(list(world.values)).values()), design.cycles, design.fillers + 1
    )
    return HebbJob(method, design, world, analysis, seed)


def _truth_names(reference: Any) -> set[str]:
    model = models.find(reference)
    return set(model.truth) | {effect.unit.name for effect in model.all_effects if effect.unit}


def _caught(steps: Steps[xr.Dataset]) -> Steps[xr.Dataset]:
    with guarded() as failure:
        return (yield from steps)
    return failure


def _fit_record(fit: Fit) -> xr.Dataset:
    population, groups = fit.kept_population, np.array(fit.groups, object)
    draws = np.array(
        [np.broadcast_to(x, (len(x), len(groups))).T for x in population.values()], np.float32
    )
    record = xr.Dataset(
        {k: x for k, x in fit.convergence.items() if k != "draws"}
        | {"chain_length": fit.convergence["draws"]},
        {"parameter": np.array(list(population), object), "group": groups},
    )
    record["draws"] = (("parameter", "group", "draw"), draws)
    if len(groups) > 1:
        factors = np.full((len(population), len(groups), len(groups)), np.nan)
        for (group, reference), found in bayes_factors(fit).items():
            logs = [found.get(name, (np.nan,))[0] for name in population]
            factors[:, group, reference] = factors[:, reference, group] = logs
        record["log_bayes_factor"] = (("parameter", "group", "other"), factors)
    return record


def rank_draws(count: int) -> np.ndarray:
    """Which of the kept draws a true value is ranked among. They take the chains in turn."""
    steps = np.linspace(0, count // chains.CHAINS - 1, RANKS - 1).round().astype(int)
    return steps * chains.CHAINS + np.arange(RANKS - 1) % chains.CHAINS


def _log_likelihoods(fit: Fit, population: dict[str, np.ndarray]) -> np.ndarray:
    """Of the data at the true effects, and then at the thinned draws."""
    draws = chains.thinned(fit.posterior.kept, np.r_[0, rank_draws(len(fit.member))])
    for name, values in draws.effects.items():
        values[0, : fit.people] = np.nan_to_num(fit.trials[f"true_{name}"].values)
    if fit.model.members:
        draws.member[0, : fit.people] = np.isfinite(
            fit.trials[f"true_{fit.model.members.effects[0].name}"]
        )
    for name, values in draws.shared_logit.items():
        values[0] = np.log(max(population[name][0], 1e-12) / (1 - population[name][0]))
    return np.asarray(
        compiling.call(_each_log_likelihood, fit.sampled, fit.problem, draws), float
    ).sum(-1)


def _each_log_likelihood(model: Model, problem: Problem, draws: Position) -> Any:
    return jax.lax.map(lambda position: log_likelihood(model, position, problem), draws)
