"""The sample's own people, as if each had been a new one; and what stopping them would do."""

import numpy as np
import pandas as pd
import xarray as xr

from simkit.study.metrics import wilson

USUAL_LINES = (0.02, 0.05, 0.1, 0.2, 0.3, 0.5)


def as_replayed(
    p: np.ndarray, cuts: np.ndarray, people: pd.DataFrame, lengths: np.ndarray
) -> xr.Dataset:
    """`p` is (person, cut), and NaN where they were not asked. `people` are indexed by their ID."""
    return xr.Dataset(
        {
            "p_learner": (("person", "cut"), p),
            "learner": ("person", people.learner.to_numpy(float)),
            "learning_trial": ("person", people.learning_trial.to_numpy(float)),
            "session": ("person", lengths),
        },
        {"person": people.index.to_numpy(object), "cut": cuts},
    )


def stopping_tables(replayed: xr.Dataset, line: float) -> tuple[pd.DataFrame, pd.DataFrame]:
    """What this line and the usual ones would do, and the learners whom this one would stop."""
    p, cuts, session = (replayed[name].values for name in ("p_learner", "cut", "session"))
    learner = replayed["learner"].values == 1

    def stopped_at(line: float) -> np.ndarray:
        """The first cut at which a person is below the line, if their session goes on from it."""
        first = np.where(p < line, cuts, np.inf).min(1, initial=np.inf)
        return np.where(first < session, first, np.nan)

    rows = []
    for one in sorted({line, *USUAL_LINES}):
        ends = stopped_at(one)
        lost = (np.isfinite(ends) & learner).sum()
        lower, upper = wilson(lost, learner.sum()) if learner.any() else (np.nan, np.nan)
        rows.append(
            {
                "stop_below": one,
                "people": len(ends),
                "stopped": np.isfinite(ends).sum(),
                "trials_saved": np.nansum(session - ends) / session.sum(),
                "learners": learner.sum(),
                "learners_stopped": lost,
                "lower": lower,
                "upper": upper,
            }
        )
    ends = stopped_at(line)
    wrongly = np.isfinite(ends) & learner
    whom = {
        "participant": replayed["person"].values[wrongly],
        "stopped_at": ends[wrongly],
        "learning_trial": replayed["learning_trial"].values[wrongly],
    }
    return pd.DataFrame(rows), pd.DataFrame(whom)
