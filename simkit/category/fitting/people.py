"""What a fit says of each person."""

import numpy as np
import pandas as pd

from simkit.category.models.base import Model
from simkit.category.performance import session_lengths
from simkit.hierarchy.estimation import Fit
from simkit.hierarchy.summaries import participants_table

WHEN = ["learning_trial", "learning_trial_lower", "learning_trial_upper"]


def people_table(fit: Fit, threshold: float) -> pd.DataFrame:
    """A learning trial is the first on which the person is at least halfway up."""
    rows = participants_table(fit).rename(columns={"p_learner": "p_improves"})
    whose = list(rows.columns[: rows.columns.get_loc("p_improves") + 1])
    final = final_accuracy(fit)
    rows = rows.assign(p_learner=(final >= threshold).mean(0), final_accuracy=np.median(final, 0))
    rows[WHEN] = np.ceil(rows.reindex(columns=WHEN))
    first = [*whose, "p_learner", *WHEN, "final_accuracy"]
    return rows[[*first, *rows.columns.difference(first, sort=False)]]


def final_accuracy(fit: Fit) -> np.ndarray:
    """(draw, episode): the true balanced accuracy on each one's own last trial."""
    assert isinstance(fit.model, Model)
    last = session_lengths(np.isfinite(fit.trials["target"].values))[:, None].astype(float)
    return fit.scale.balanced(fit.model.known(fit.effects, fit.member, last, fit.scale))[..., 0]
