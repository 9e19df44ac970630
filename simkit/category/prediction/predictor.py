"""The command `predict`."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import xarray as xr

from simkit import __version__
from simkit.base.errors import InputError
from simkit.category.model_settings import FitSettings
from simkit.category.performance import session_lengths
from simkit.category.prediction import from_analysis, from_fit
from simkit.category.prediction.replay import stopping_tables
from simkit.category.prediction.same_task import check_same_task
from simkit.category.reading.dataset import categories_of
from simkit.category.reading.options import CategoryReading
from simkit.category.reading.table import read, read_episodes
from simkit.category.settings import PredictSettings
from simkit.experiment.episodes import layout_of, predictors_of, unit_of
from simkit.experiment.layout import FACTOR_ROLES
from simkit.experiment.predictor import Predictor
from simkit.report.drawing import Drawing
from simkit.report.text import count
from simkit.results.display import settings_of, table
from simkit.results.stacking import as_dataset
from simkit.tables.table import Source

if TYPE_CHECKING:
    from simkit.report.page import Page

MAX_NAMED = 10
PREFER_A_FIT = (
    "On simulated people, probabilities from simkit fit were nearer to the truth than those from "
    "an analysis, above all where people learn gradually."
)
METHODS = {
    "analysis": "Each person was scored by the analysis's CatBoost classifier (Prokhorenkova et "
    "al., 2018) for the last cut that they had reached; before the first, they got the sample's "
    "share of learners. A logistic curve through the sample's cross-validated scores made that "
    "score a probability (Platt, 2000). The stopping rule was tried on those cross-validated "
    "probabilities.",
    "fit": f"{from_fit.CANDIDATES:,} people were simulated from the fit's posterior, and weighted "
    "by the likelihood of the new person's answers. The probability is the weighted share of them "
    "who end a full session having learned. The stopping rule was tried on the fit's own people, "
    "from their earlier trials alone, against what the whole fit says of them.",
}


class CategoryPredictor(Predictor):
    def predict(
        self, stored: xr.DataTree, data: Source, reading: CategoryReading, settings: PredictSettings
    ) -> xr.DataTree:
        _check_usable(stored)
        source = "fit" if "posterior" in stored.children else "analysis"
        trials, p = (_from_fit if source == "fit" else _from_analysis)(stored, data, reading)
        columns = {
            "participant": trials["participant"].values,
            "trials": np.isfinite(trials["target"].values).sum(1),
            "p_learner": p,
        }
        if unit_of(trials) == "episode":
            columns["episode"] = trials["episode"].values
        tables = {"predictions": pd.DataFrame(columns)}
        tables["stopping"], tables["wrongly_stopped"] = stopping_tables(
            stored["replayed"].dataset, settings.stop_below
        )
        result = xr.DataTree.from_dict({name: as_dataset(x) for name, x in tables.items()})
        result.attrs = {
            "answer": _answer(tables, settings.stop_below),
            "notes": "\n".join([*_notes(stored, trials), trials.attrs.get("notes", "")]).strip(),
            "main_table": "predictions",
            "paradigm": "category",
            "source": source,
        }
        return result

    def drawings(self, result: xr.DataTree) -> list[Drawing]:
        from simkit.category.drawings import of_prediction  # only figures wait for matplotlib

        return [of_prediction(result)]

    def describe(self, page: Page, result: xr.DataTree) -> list[str]:
        page.heading("The new people")
        page.text(*result.attrs["notes"].splitlines())
        page.table(
            table(result, "predictions"),
            "The probability is that the person ends a full session having learned.",
        )
        page.heading("What stopping would do")
        page.table(
            table(result, "stopping"),
            "In the analysed sample, had each session ended at the first cut below the line. The "
            "limits are for the share of learners who are stopped.",
        )
        if len(wrongly := table(result, "wrongly_stopped")):
            page.table(wrongly, "The sample's learners whom your line would have stopped.")
        return [
            f"Predictions were made with simkit {__version__}.",
            METHODS[result.attrs["source"]],
        ]


def _check_usable(stored: xr.DataTree) -> None:
    if {"replication", "level"} & set(stored["observed_data"].dims):
        raise InputError("That result holds several analyses. Analyse one sample alone.")
    if not stored.attrs.get("converged", 1):
        raise InputError("That fit did not converge. Fit it again with a higher --max-draws.")
    if "replayed" not in stored.children:
        raise InputError(
            "That result has nothing to predict with. It takes simkit fit; or simkit analyze, from "
            "version 0.2.0, with catboost among its classifiers and early detection not skipped."
        )


def _from_analysis(
    stored: xr.DataTree, data: Source, reading: CategoryReading
) -> tuple[xr.Dataset, np.ndarray]:
    old = stored["observed_data"].dataset
    settings = settings_of(stored)
    trials = read(data, reading, settings["groups"], like=categories_of(old))
    _check_one(trials)
    check_same_task(old, trials, settings["groups"])
    return trials, from_analysis.predicted(stored, trials, settings)


def _from_fit(
    stored: xr.DataTree, data: Source, reading: CategoryReading
) -> tuple[xr.Dataset, np.ndarray]:
    old = stored["observed_data"].to_dataset()
    applied: dict[str, Any] = settings_of(stored)
    settings = FitSettings(**{k: x for k, x in applied.items() if k in FitSettings.model_fields})
    predictors = predictors_of(old)
    roles = {one.name: one.role for one in predictors}
    trials = read_episodes(data, reading, roles, like=categories_of(old))[""]
    _check_one(trials)
    check_same_task(old, trials, (x.variable for x in predictors if x.role in FACTOR_ROLES))
    fitted = from_fit.of_stored(stored, settings)
    episodes = from_fit.episodes_in(fitted.structure.layout, trials, layout_of(trials))
    for name, scores in episodes.scores.items():
        if len(lacking := trials["participant"].values[np.isnan(scores)]):
            raise InputError(f"The fit needs the covariate {name!r}, which {lacking[0]!r} lacks.")
    return trials, from_fit.predicted(fitted, trials, episodes, [trials.sizes["trial"]])[:, 0]


def _check_one(trials: xr.Dataset) -> None:
    if "replication" in trials.dims:
        raise InputError("predict takes one experiment, not a batch.")


def _notes(stored: xr.DataTree, trials: xr.Dataset) -> list[str]:
    if "detector" not in stored.children:
        return []
    detector = stored["detector"].dataset
    first = detector["cut"].values[detector["is_trained"].values][0]
    if not (short := (session_lengths(np.isfinite(trials["target"].values)) < first).sum()):
        return [PREFER_A_FIT]
    return [
        PREFER_A_FIT,
        f"{count(short, 'person has', 'people have')} not reached the first cut, at trial {first}, "
        "and so got the sample's share of learners.",
    ]


def _answer(tables: dict[str, pd.DataFrame], line: float) -> str:
    people, wrongly = tables["predictions"], tables["wrongly_stopped"]
    p, ids = people["p_learner"].to_numpy(), people["participant"].to_numpy()
    if len(p) == 1:
        text = f"Participant {ids[0]} will learn with a probability of {p[0]:.2f}."
    else:
        below = ids[p < line]
        named = ", ".join(below if len(below) <= MAX_NAMED else [*below[:MAX_NAMED], "..."])
        who = f"{len(below):,} ({named})" if len(below) else "nobody"
        text = f"Of {len(p):,} new people, about {p.sum():,.0f} will learn. Below {line:g}: {who}."
    own = next(row for row in tables["stopping"].itertuples() if row.stop_below == line)
    text += (
        f" In the analysed sample, stopping below {line:g} would have ended {own.stopped:,} of "
        f"{own.people:,} sessions early, and saved {own.trials_saved:.1%} of all trials."
    )
    if own.learners:
        text += (
            f" It would have wrongly stopped {own.learners_stopped:,} of {own.learners:,} learners "
            f"(95% interval {own.lower:.0%} to {own.upper:.0%})"
        )
        when = wrongly["learning_trial"].dropna()
        text += f", who learned at trial {when.min():.0f} or later." if len(when) else "."
    return text
