"""What a study keeps of each category analysis."""

import numpy as np
import xarray as xr
from sklearn.metrics import adjusted_rand_score

from simkit.base.errors import TooLittleData
from simkit.category.performance import COEFFICIENTS
from simkit.category.pipeline import Pipeline

EARLY = ["balanced_accuracy", "lower", "upper", "in_verdict"]


def people(run: Pipeline) -> xr.Dataset:
    """What the tests between groups need, so that another test needs no new simulation."""
    record = xr.Dataset({name: ("participant", labels) for name, labels in run.groups.items()})
    record["high_share"] = (
        ("period", "participant", "coefficient"),
        run.high_shares.astype(np.float32),
    )
    record["learner"] = ("participant", run.label)
    return record.assign_coords(participant=run.trials.participant.values)


def early(run: Pipeline, *, shuffled: bool = False) -> xr.Dataset:
    table = run.detection(shuffled=shuffled).early.astype({"in_verdict": float})
    names, cuts = table.classifier.unique(), table.trials.unique()
    figures = {
        name: (("classifier", "trials"), table[name].to_numpy().reshape(len(names), -1))
        for name in EARLY
    }
    return xr.Dataset(figures, {"classifier": np.array(names, object), "trials": cuts})


def state_recovery(run: Pipeline) -> xr.Dataset:
    if (run.gaussian_state < 0).all():
        raise TooLittleData("There were too few different block scores for states.")
    true = true_states(run)
    gaussian = run.gaussian_state
    top = run.analysis.states - 1
    found = {
        "gmm": np.select([gaussian < 1, gaussian < top], [gaussian, 1], 2)
    } | run.rival_states()
    pairs = [
        [(x[..., i][true[..., i] >= 0], true[..., i][true[..., i] >= 0]) for i in range(2)]
        for x in found.values()
    ]
    true_trial = run.trials.true_learning_trial.values
    dims = ("method", "coefficient")
    return xr.Dataset(
        {
            "agreement": (dims, [[(a == b).mean() for a, b in row] for row in pairs]),
            "adjusted_rand": (dims, [[adjusted_rand_score(a, b) for a, b in row] for row in pairs]),
            "learning_trial_error": median_error(
                run.markov.learning_trial(run.lengths), true_trial
            ),
            "own_learning_trial_error": median_error(run.learning_trials(), true_trial),
        },
        {"method": np.array(list(found), object), "coefficient": np.array(COEFFICIENTS, object)},
    )


def true_states(run: Pipeline) -> np.ndarray:
    rates = [run.trials[f"true_{name}"].values for name in COEFFICIENTS]
    return run.block_states(np.stack(rates, -1))


def median_error(trials: np.ndarray, true: np.ndarray) -> float:
    error = np.abs(trials - true)
    return float(np.nanmedian(error)) if np.isfinite(error).any() else np.nan


def learners_lost(trials: xr.Dataset) -> float:
    """Of those who would learn in the full session, the share who have not by this end."""
    when = trials.get("true_learning_trial", xr.DataArray([np.nan])).values
    when = when[np.isfinite(when)]
    return float((when > trials.sizes["trial"]).mean()) if len(when) else np.nan
