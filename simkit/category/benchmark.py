"""How right the category analyses and their rivals are, on learners whose truth is known."""

import contextlib
import itertools
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import xarray as xr

from simkit.base.errors import TooLittleData
from simkit.category.benchmark_of_fit import record_of_fit
from simkit.category.contrasts import holm
from simkit.category.fresh_people import CategoryJob, on_fresh_people
from simkit.category.pipeline import Pipeline
from simkit.category.records import early as early_record
from simkit.category.truth import AGENTS
from simkit.experiment.analysis import Experiment
from simkit.report.drawing import Drawing
from simkit.results.display import table
from simkit.study import metrics, plots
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
from simkit.study.job import Scorer
from simkit.study.kinds.base import ScoredKind
from simkit.study.paradigm import Paradigm

if TYPE_CHECKING:
    from simkit.report.page import Page

MAX_PANELS = 9
LEVELS = (0.05, 0.2)  # the usual one, and the paper's for screening


class Benchmark(ScoredKind):
    name = "benchmark"
    analysis = "analyze"
    tables = ("states", "early", "tests")

    @property
    def scorer(self) -> Scorer:
        return _beyond_states

    def default_truth(self, paradigm: Paradigm) -> dict[str, Any]:
        return {"learners": list(AGENTS)}

    @classmethod
    def drawings(cls, result: xr.DataTree) -> list[Drawing]:
        if (early := table(result, "early")).empty:
            return []
        cells = by_cell(early, axes_before(early, "classifier"))[:MAX_PANELS]
        caption = (
            "How well each classifier tells learners from non-learners: its balanced accuracy on "
            "fresh people (lines), and its cross-validated estimate (open markers)."
        )
        panels = [plots.detection.panel(rows, title=name) for name, rows in cells]
        return [Drawing("detection", caption, panels, columns=3, row_height=72)]

    def findings(
        self, cells: list[Cell], jobs: list[CategoryJob], records: list[xr.Dataset]
    ) -> Findings:
        good = [_with_fit_as_a_method(usable(one)) for one in records]
        early = [pd.DataFrame(_detection(found)) for found in good]
        states, tests = over_cells(cells, map(_states, good)), over_cells(cells, map(_tests, good))
        summaries = (
            _summary(found).assign(**counts(every))
            for found, every in zip(good, records, strict=True)
        )
        tables = {
            "summary": over_cells(cells, summaries),
            "replications": over_cells(cells, map(status, records)),
            "states": states,
            "early": over_cells(cells, early),
            "tests": tests,
        }

        def ranking(measure: str) -> str:
            means = (
                tables["summary"]
                .query("measure == @measure")
                .groupby("method")
                .value.mean()
                .dropna()
            )
            return (
                ", ".join(
                    f"{name} {value:.1%}"
                    for name, value in means.sort_values(ascending=False).items()
                )
                or "none could be scored"
            )

        answer = (
            f"Blocks given their true state: {ranking('state_agreement')}. "
            "Balanced accuracy on fresh people, over all cuts: "
            f"{ranking('fresh_balanced_accuracy')}."
        )

        def describe(page: Page) -> None:
            page.heading("Overview")
            page.table(
                tables["summary"], "Each method's figures, averaged over coefficients or cuts."
            )
            page.heading("States")
            page.table(
                states,
                "Agreement is the share of blocks given their true state. The adjusted Rand index "
                "ignores what states are called.",
            )
            page.heading("Early detection")
            if len(tables["early"]):
                page.table(
                    tables["early"],
                    "Coverage: how often the 95% interval held the fresh value. Shuffled: with the "
                    "labels shuffled. Skipped: too few people in a class.",
                )
            else:
                page.warning("No sample had enough learners and non-learners to cross-validate.")
            page.heading("Tests with no true effect")
            if tests.empty:
                page.warning("No sample had groups large enough to compare.")
                return
            page.table(
                tests,
                "The share of Mann-Whitney tests that reject, and of studies in which any does "
                "after Holm's correction.",
            )

        settings = jobs[0].analysis.settings
        methods = (
            "A block's true state is the learner's true hit or correct-rejection probability, "
            f"averaged over the block and cut at {settings.middle_from:g} and "
            f"{settings.high_from:g}. Fresh accuracy is that of a classifier trained on the "
            "whole sample, on 2,000 new people. The fit is that of the plateau model, which "
            "needs no labels. Tests were run on learners without preferences."
        )
        for_paper = (
            "The methods gave these shares of blocks their true state: "
            f"{ranking('state_agreement')}. Averaged over the cuts, their balanced accuracies on "
            f"fresh participants were: {ranking('fresh_balanced_accuracy')}."
        )
        return Findings(answer, tables, describe, [methods], for_paper=for_paper)


def _beyond_states(job: CategoryJob, run: Pipeline, experiment: Experiment) -> xr.Dataset:
    """Early detection, the tests where no effect is true, and the fit."""
    number = experiment.replication
    record = xr.Dataset()
    # Too few non-learners for the folds is no reason to lose the states.
    with contextlib.suppress(TooLittleData):
        record = early_record(run).assign(
            shuffled=early_record(run, shuffled=True).balanced_accuracy,
            fresh=on_fresh_people(job, run, number),
        )
    with contextlib.suppress(TooLittleData):
        null = job.without_effect(None).simulate([number]).isel(replication=0, drop=True)
        p = job.analysis.pipeline(Experiment(null, number), job.seed).contrasts().p.to_numpy()
        record = record.assign(p=("test", p), p_holm=("test", holm(p)))
        record = record.assign_coords(test=np.arange(len(p)))
    return record.merge(record_of_fit(job, run, number), join="outer")


def _with_fit_as_a_method(records: xr.Dataset) -> xr.Dataset:
    """Its figures are NaN where it did not converge."""
    for dim, names in {"method": ("agreement", "adjusted_rand"), "classifier": ("fresh",)}.items():
        if "fit_fresh" in records and dim in records.dims:
            records = records.reindex({dim: [*records[dim].values, "fit"]})
            for name in names:
                records[name] = records[name].where(records[dim] != "fit", records[f"fit_{name}"])
    return records


def _states(records: xr.Dataset) -> list[dict[str, Any]]:
    rows = []
    for method, coefficient in itertools.product(records.method.values, records.coefficient.values):
        own = records.sel({"method": method, "coefficient": coefficient})
        row = {"method": method, "coefficient": coefficient}
        rows.append(
            row
            | metrics.mean("agreement", own.agreement)
            | metrics.mean("adjusted_rand", own.adjusted_rand)
        )
    return rows


def _detection(records: xr.Dataset) -> list[dict[str, Any]]:
    if "fresh" not in records:
        return []
    rows = []
    for classifier, trials in itertools.product(records.classifier.values, records.trials.values):
        own = records.sel(classifier=classifier, trials=trials)
        rows.append(
            {"classifier": classifier, "trials": trials}
            | metrics.mean("fresh", own.fresh)
            | metrics.mean("cross_validated", own.balanced_accuracy)
            | metrics.mean("optimism", own.balanced_accuracy - own.fresh)
            | metrics.proportion("coverage", _covered(own))
            | metrics.mean("width", own.upper - own.lower)
            | metrics.mean("shuffled", own.shuffled)
            | {"skipped": int(own.fresh.isnull().sum())}
        )
    return rows


def _covered(records: xr.Dataset) -> xr.DataArray:
    covered = (records.lower <= records.fresh) & (records.fresh <= records.upper)
    return covered.where((records.fresh + records.lower).notnull())


def _tests(records: xr.Dataset) -> list[dict[str, Any]]:
    if "p" not in records:
        return []
    p, holm = records.p.values, records.p_holm.values
    tested = np.isfinite(p).any(1)
    return [
        {"level": level}
        | metrics.pooled_proportion(
            "false_positive_rate", (p < level).sum(1), np.isfinite(p).sum(1)
        )
        | metrics.proportion("family_wise_after_holm", (holm < level).any(1)[tested])
        for level in LEVELS
    ]


def _summary(records: xr.Dataset) -> pd.DataFrame:
    rows = [
        ("state_agreement", m, records.agreement.sel({"method": m}).mean("coefficient"))
        for m in records.method.values
    ]
    rows.append(("learning_trial_error", "hmm", records.learning_trial_error))
    rows.append(("learning_trial_error", "definition", records.own_learning_trial_error))
    if "fit_fresh" in records:
        rows.append(("learning_trial_error", "fit", records.fit_learning_trial_error))
        rows.append(("learning_trial_coverage", "fit", records.fit_learning_trial_coverage))
    converged = records.get("fit_agreement", records.agreement * np.nan).notnull()
    rows.append(("converged", "fit", converged.any(set(converged.dims) - {"replication"})))
    if "fresh" in records:
        for name in records.classifier.values:
            own = records.sel(classifier=name)
            measures = {
                "fresh_balanced_accuracy": own.fresh,
                "cross_validated_balanced_accuracy": own.balanced_accuracy,
                "shuffled_balanced_accuracy": own.shuffled,
                "interval_coverage": _covered(own),
            }
            rows += [
                (measure, name, values.mean("trials", skipna=False))
                for measure, values in measures.items()
                if name != "fit" or measure == "fresh_balanced_accuracy"
            ]
    return pd.DataFrame(
        {"measure": measure, "method": method} | metrics.mean("value", x)
        for measure, method, x in rows
    )
