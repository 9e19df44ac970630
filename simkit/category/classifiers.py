"""CatBoost and its rivals. Each weights the two classes equally."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import lazy_loader
import numpy as np
from sklearn.linear_model import LogisticRegression

from simkit.category.features import Features
from simkit.category.performance import mean_of

if TYPE_CHECKING:
    import catboost
else:  # a fit has no use for it
    catboost = lazy_loader.load("catboost")

FAST = {
    "iterations": 60,
    "depth": 3,
    "learning_rate": 0.1,
    "one_hot_max_size": 32,
    "border_count": 32,
    "leaf_estimation_iterations": 1,
}


class Trained(NamedTuple):
    scores: Callable[[Features], np.ndarray]  # which are above 0 for a learner
    importance: Any = None
    model: catboost.CatBoost | None = None

    def predict(self, features: Features) -> np.ndarray:
        return self.scores(features) > 0


def train(name: str, features: Features, label: np.ndarray, preset: str, seed: int) -> Trained:
    if name == "catboost":
        return _catboost(features, label, FAST if preset == "fast" else {}, seed)
    return {"logistic": _logistic, "threshold": _threshold}[name](features, label)


def scores_of(model: catboost.CatBoost | None, features: Features) -> np.ndarray:
    """Where people were all alike there is no model, and everyone is called a learner."""
    if model is None:
        return np.ones(len(features.scores))
    return np.asarray(model.predict(_pool(features), "RawFormulaVal", thread_count=1))


def _pool(features: Features, label: np.ndarray | None = None) -> catboost.Pool:
    text = np.ascontiguousarray(features.groups) if features.groups.shape[1] else None
    data = catboost.FeaturesData(np.ascontiguousarray(features.numbers, np.float32), text)
    return catboost.Pool(data, label, thread_count=1)


def _catboost(features: Features, label: np.ndarray, preset: dict[str, Any], seed: int) -> Trained:
    varies = np.ptp(np.nan_to_num(features.numbers, nan=-1), axis=0).any()
    if not (varies or (features.groups != features.groups[0]).any()):
        nothing = np.zeros(features.numbers.shape[1] + features.groups.shape[1])
        return Trained(partial(scores_of, None), nothing)
    settings = {
        "loss_function": "Logloss",
        "scale_pos_weight": (~label).sum() / label.sum(),
        "random_seed": seed,
        "thread_count": 1,
        "allow_writing_files": False,
        "logging_level": "Silent",
    }
    model = catboost.CatBoost(preset | settings).fit(_pool(features, label.astype(int)))
    return Trained(partial(scores_of, model), model.get_feature_importance(thread_count=1), model)


def _logistic(features: Features, label: np.ndarray) -> Trained:
    centre = np.nan_to_num(mean_of(features.numbers))
    scale = np.sqrt(np.nan_to_num(mean_of((features.numbers - centre) ** 2))) + 1e-3

    def columns(some: Features) -> np.ndarray:
        known = zip(some.groups.T, features.groups.T, strict=True)
        dummies = [own[:, None] == np.unique(trained) for own, trained in known]
        return np.hstack([np.nan_to_num((some.numbers - centre) / scale), *dummies])

    model = LogisticRegression(class_weight="balanced", solver="newton-cholesky").fit(
        columns(features), label
    )
    return Trained(lambda some: model.decision_function(columns(some)))


def _threshold(features: Features, label: np.ndarray) -> Trained:
    """Call someone a learner if their latest block's balanced accuracy is over a line."""

    def latest(some: Features) -> np.ndarray:
        accuracy = mean_of(some.scores, -1)
        last = (np.isfinite(accuracy) * np.arange(accuracy.shape[1])).argmax(1)
        return np.nan_to_num(accuracy[np.arange(len(last)), last], nan=0.5)

    accuracy = latest(features)
    distinct = np.unique(accuracy)
    lines = np.r_[-1, (distinct[1:] + distinct[:-1]) / 2]
    called = accuracy > lines[:, None]
    line = lines[(called[:, label].mean(1) - called[:, ~label].mean(1)).argmax()]
    return Trained(lambda some: latest(some) - line)
