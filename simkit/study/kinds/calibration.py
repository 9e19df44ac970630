"""Simulation-based calibration: if truths come from the prior, their ranks must be uniform."""

import dataclasses
from typing import TYPE_CHECKING, Any

import jax
import numpy as np
import pandas as pd
import xarray as xr
from scipy import stats
from scipy.special import logit

from simkit.base.errors import InputError
from simkit.compute import compiling
from simkit.experiment.analysis import Analysis, Experiment
from simkit.experiment.episodes import sorted_cells
from simkit.hierarchy.estimation import Fit
from simkit.hierarchy.likelihoods.base import NEAR_ZERO
from simkit.hierarchy.parameters import with_priors
from simkit.hierarchy.pilot import check_simulable
from simkit.hierarchy.summaries import INTERVAL
from simkit.inference import chains
from simkit.inference.sampled_model import Position, Problem, SampledModel, log_likelihood
from simkit.report.drawing import Drawing
from simkit.report.words import in_words
from simkit.results.display import table
from simkit.study import metrics, plots, scoring
from simkit.study.findings import (
    Findings,
    axes_before,
    by_cell,
    counts,
    over_cells,
    status,
    usable,
)
from simkit.study.grid import Cell
from simkit.study.job import AnyJob, Scorer
from simkit.study.kinds.base import ScoredKind
from simkit.study.paradigm import Paradigm
from simkit.study.ranks import PLACES, RANKS, band, uniformity_p
from simkit.study.scoring import FitJob

if TYPE_CHECKING:
    from simkit.report.page import Page

FAMILY_WISE = 0.01
MIN_REPLICATIONS = 50


class Calibration(ScoredKind):
    name = "calibration"
    analysis = "fit"
    truth_is_stated = False

    @property
    def scorer(self) -> Scorer:
        return log_likelihoods

    def truth_for(self, paradigm: Paradigm, analysis: Analysis[Any, Any]) -> dict[str, Any]:
        """The world is as the analysis assumes it to be."""
        likelihood, fixed = analysis.settings.likelihood.for_simulating()
        assumed = {k: x for k, x in analysis.settings if k in paradigm.truth.model_fields}
        for name in ("preset", "within", "order"):  # the truth has other things of these names
            assumed.pop(name, None)
        return assumed | {"likelihood": likelihood} | fixed

    def completed(self, job: FitJob) -> AnyJob:
        world = job.simulator.world
        fitted = scoring.structure(job)
        check_simulable((term.parameter for term in fitted.slopes), fitted.layout, "The analysis")
        if fitted.layout.order and not world.layout.order:
            raise InputError("To calibrate with analysis.order, add an empty [truth.order].")
        # A slope that the analysis leaves out stays at 0.
        left_out = {x.parameter for x in world.structure.slopes} - {
            x.parameter for x in fitted.slopes
        }
        parameters = with_priors(world.parameters, job.analysis.settings.priors)
        rows = np.argsort(sorted_cells(world.layout))
        world = dataclasses.replace(
            world,
            priors={k: x.prior for k, x in parameters.items() if k not in left_out},
            tied=tuple(term._replace(basis=term.basis[rows]) for term in fitted.terms),
        )
        return job.with_simulator(dataclasses.replace(job.simulator, world=world))

    @classmethod
    def drawings(cls, result: xr.DataTree) -> list[Drawing]:
        replications, summary = table(result, "replications"), table(result, "summary")
        axes = axes_before(replications, "replication")
        tested = dict(by_cell(summary, list(summary.columns[: len(axes)])))
        return [
            _drawing(f"ranks-{number}", cell, rows, tested[cell])
            for number, (cell, rows) in enumerate(by_cell(replications, axes), 1)
        ]

    def findings(
        self, cells: list[Cell], jobs: list[FitJob], records: list[xr.Dataset]
    ) -> Findings:
        ranked = [
            _ranked(job, usable(found, unconverged_too=True))
            for job, found in zip(jobs, records, strict=True)
        ]
        summaries = [
            _tested(rows).assign(**counts(found))
            for rows, found in zip(ranked, records, strict=True)
        ]
        ranks = [
            rows.pivot(index="replication", columns="parameter", values="rank") for rows in ranked
        ]
        tables = {
            "summary": over_cells(cells, summaries),
            "replications": over_cells(
                cells,
                (
                    status(f).join(r.add_prefix("rank_"), on="replication")
                    for f, r in zip(records, ranks, strict=True)
                ),
            ),
        }
        failing = tables["summary"].query("not passed").parameter.unique()
        fewest = min(map(len, ranks))
        tested = "Simulation-based calibration (Talts et al., 2018), at a family-wise level of .01,"
        if len(failing):
            answer = f"Calibration fails for {', '.join(failing)}."
            for_paper = f"{tested} failed for: {'; '.join(map(in_words, failing))}."
        elif fewest < MIN_REPLICATIONS:
            answer = (
                f"Calibration is undecided: nothing failed, but {fewest} replications would miss "
                f"even a large fault. Run at least {MIN_REPLICATIONS}."
            )
            for_paper = ""
        else:
            answer = (
                f"Calibration passes: over {fewest:,} replications, all ranks and coverages are "
                "inside their bands at a family-wise 1%."
            )
            for_paper = f"{tested} found no fault in the ranks or coverage of any parameter."

        def describe(page: Page) -> None:
            page.heading("Ranks and coverage")
            page.table(
                tables["summary"],
                "Unconverged fits are included. A parameter passes when both p-values reach the "
                "threshold.",
            )
            page.figure("ranks")

        methods = (
            f"Each replication drew its truth from the priors, and ranked it among {RANKS - 1} "
            "thinned posterior draws (Talts et al., 2018). Uniformity was tested with simultaneous "
            "bands for the ranks' distribution function (Säilynoja et al., 2022), and coverage of "
            "the 95% intervals with exact binomial tests, Bonferroni-corrected over all tests of a "
            "cell."
        )
        return Findings(answer, tables, describe, [methods], for_paper=for_paper)


def _drawing(name: str, cell: str, replications: pd.DataFrame, summary: pd.DataFrame) -> Drawing:
    ranks = [replications[f"rank_{x}"].dropna().astype(int).rename(x) for x in summary.parameter]
    limits = band(max(map(len, ranks)), summary.threshold.iloc[0])
    caption = (
        "Calibration: the cumulative distribution of each true value's rank in its posterior, "
        "minus the uniform one. It should stay inside the band."
    )
    return Drawing(
        name,
        f"{caption} With {cell}." if cell else caption,
        [plots.rank_ecdf.panel(one, band=limits, places=PLACES) for one in ranks],
        columns=4,
        row_height=44,
    )


def log_likelihoods(job: FitJob, fit: Fit, experiment: Experiment) -> xr.Dataset:
    """Of the data at the true effects, and then at the thinned draws."""
    world = job.simulator.world
    has_truth = world.model == fit.model and set(fit.sampled.shared) <= world.parameters.keys()
    if not has_truth or job.analysis.alters_trials:
        return xr.Dataset()
    population = world.population(job.seed, experiment.replication)
    draws = chains.thinned(fit.posterior.kept, np.r_[0, rank_draws(len(fit.member))])
    for name, values in draws.effects.items():
        values[0, : fit.episodes.size] = np.nan_to_num(fit.trials[f"true_{name}"].values)
    if fit.model.members:
        only_members_have = fit.model.members.effects[0].name
        draws.member[0, : fit.episodes.size] = np.isfinite(fit.trials[f"true_{only_members_have}"])
    for name, values in draws.shared_logit.items():
        proportion = fit.parameters[name].prior.to_proportion(population[name][0])
        values[0] = logit(np.clip(proportion, NEAR_ZERO, 1 - NEAR_ZERO))
    each = compiling.call(_each_log_likelihood, fit.sampled, fit.problem, draws)
    return xr.Dataset({"log_likelihood": ("rank", np.asarray(each, float).sum(-1))})


def _each_log_likelihood(model: SampledModel, problem: Problem, draws: Position) -> Any:
    return jax.lax.map(lambda position: log_likelihood(model, position, problem), draws)


def rank_draws(count: int) -> np.ndarray:
    """Which of the kept draws a true value is ranked among. They take the chains in turn."""
    steps = np.linspace(0, count // chains.CHAINS - 1, RANKS - 1).round().astype(int)
    return steps * chains.CHAINS + np.arange(RANKS - 1) % chains.CHAINS


def _ranked(job: FitJob, records: xr.Dataset) -> pd.DataFrame:
    thinned = rank_draws(records.sizes["draw"])
    tables = []
    for name, (draws, true) in scoring.pairs(job, records).items():
        if name.partition("[")[0] in records.parameter and np.isfinite(true).all():
            lower, upper = np.quantile(draws, INTERVAL, axis=1)
            rank = (draws[:, thinned] < true[:, None]).sum(1)
            covered = (lower <= true) & (true <= upper)
            tables.append({"parameter": name, "rank": rank, "covered": covered.astype(float)})
    if "log_likelihood" in records:
        values = records.log_likelihood.values
        tables.append(
            {
                "parameter": "log_likelihood",
                "rank": (values[:, 1:] < values[:, :1]).sum(1),
                "covered": np.nan,
            }
        )
    return pd.concat(
        pd.DataFrame(table | {"replication": records.replication.values}) for table in tables
    )


def _tested(ranked: pd.DataFrame) -> pd.DataFrame:
    rows = []
    for name, own in ranked.groupby("parameter", sort=False):
        covered = own.covered.dropna()
        nominal = INTERVAL[1] - INTERVAL[0]
        coverage_p = (
            stats.binomtest(int(covered.sum()), len(covered), nominal).pvalue
            if len(covered)
            else np.nan
        )
        tests = {"uniformity_p": uniformity_p(own["rank"].to_numpy()), "coverage_p": coverage_p}
        rows.append({"parameter": name} | metrics.proportion("coverage", covered) | tests)
    table = pd.DataFrame(rows)
    p_values = table[["uniformity_p", "coverage_p"]]
    threshold = FAMILY_WISE / p_values.count().sum()
    return table.assign(passed=p_values.min(axis=1) >= threshold, threshold=threshold)
