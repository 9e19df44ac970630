"""Predictions from an analysis: its CatBoost classifiers, with their scores made probabilities."""

import tempfile
from pathlib import Path
from typing import TYPE_CHECKING, Any

import lazy_loader
import numpy as np
import pandas as pd
import xarray as xr
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from simkit.category import classifiers, performance
from simkit.category.early import Detection
from simkit.category.features import features_of
from simkit.category.pipeline import Pipeline
from simkit.category.prediction.replay import as_replayed
from simkit.category.stopping import Criterion

if TYPE_CHECKING:
    import catboost
else:  # a fit has no use for it
    catboost = lazy_loader.load("catboost")

SLOPE_PRIOR = 2.0  # the SD of the logit that one unit of a classifier's score is worth


def stored_nodes(
    run: Pipeline, detection: Detection, people: pd.DataFrame
) -> dict[str, xr.Dataset]:
    """A classifier for each cut, trained on everyone, in CatBoost's own format."""
    data, settings = run.labelled, run.analysis
    held_out = np.full(data.taking_part.shape, np.nan)
    lines = np.zeros((len(data.cuts), 2))
    models = [b""] * len(data.cuts)
    for blocks, scores in detection.held_out.items():
        features, label = data.at(blocks)
        slope, intercept = lines[blocks - 1] = _calibration(scores, label)
        held_out[data.people_at(blocks), blocks - 1] = expit(slope * scores + intercept)
        trained = classifiers.train("catboost", features, label, settings.preset, run.seed)
        models[blocks - 1] = _saved(trained.model) if trained.model else b""
    detector = xr.Dataset(
        {
            "is_trained": ("cut", np.isfinite(held_out).any(0)),
            "slope": ("cut", lines[:, 0]),
            "intercept": ("cut", lines[:, 1]),
            "size": ("cut", list(map(len, models))),
            "cbm": ("byte", np.frombuffer(b"".join(models), np.uint8)),
        },
        {"cut": data.cuts},
        {"criterion": np.array(run.criterion or (0, 0, 0), int)},
    )
    people = people.set_index("participant")
    return {"detector": detector, "replayed": as_replayed(held_out, data.cuts, people, run.lengths)}


def predicted(stored: xr.DataTree, trials: xr.Dataset, settings: dict[str, Any]) -> np.ndarray:
    """At the last cut that each person has reached; or before any, the base rate."""
    detector, label = stored["detector"].dataset, stored["replayed"].dataset["learner"].values
    cuts, sizes, trained = (detector[name].values for name in ("cut", "size", "is_trained"))
    lengths = performance.session_lengths(np.isfinite(trials["target"].values))
    reached = ((lengths[:, None] >= cuts) * trained * np.arange(1, len(cuts) + 1)).max(1)
    tally = performance.by_trial(trials, settings["timeouts"])
    groups = {name: trials[name].values.astype(str).astype(object) for name in settings["groups"]}

    p = np.full(len(lengths), (np.nansum(label) + 1) / (np.isfinite(label).sum() + 2))
    for blocks in np.unique(reached[reached > 0]):
        own, index = reached == blocks, blocks - 1
        blob = detector["cbm"].values[sizes[:index].sum() :][: sizes[index]].tobytes()
        model = catboost.CatBoost().load_model(blob=blob) if blob else None
        scores = classifiers.scores_of(model, features_of(tally, groups, cuts[:blocks]).of(own))
        p[own] = expit(
            detector["slope"].values[index] * scores + detector["intercept"].values[index]
        )
    right, of, by_block = detector.attrs["criterion"]
    if of:
        p[Criterion(right, of, bool(by_block)).met_at_end(tally.right.sum(-1), lengths)] = 1
    return p


def _calibration(scores: np.ndarray, label: np.ndarray) -> tuple[float, float]:
    """Platt's (2000) line through scores of people whom the classifier had not seen."""
    count = np.where(label, label.sum(), (~label).sum())
    own = (count + 1) / (count + 2)  # so that a perfect split does not give certainty
    line = LogisticRegression(alpha=SLOPE_PRIOR**-2, solver="newton-cholesky")
    line.fit(np.tile(scores, 2)[:, None], np.r_[label, ~label], np.r_[own, 1 - own])
    return line.coef_.item(), line.intercept_.item()


def _saved(model: catboost.CatBoost) -> bytes:
    for name in ("model_guid", "train_finish_time", "training"):  # which differ from run to run
        del model.get_metadata()[name]
    with tempfile.TemporaryDirectory() as folder:
        model.save_model(file := f"{folder}/model.cbm")
        return Path(file).read_bytes()
