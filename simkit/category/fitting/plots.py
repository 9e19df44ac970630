"""Figures of a fit of category trials. Each takes the result and, optionally, an Axes."""

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.axes import Axes

from simkit.category.fitting.checks import BLOCK
from simkit.category.performance import session_lengths
from simkit.report.figures import BLUE, GREY, ORANGE, plot
from simkit.results.display import table

ALIGNED_BLOCK = 5  # trials
MIN_ANSWERS = 25  # behind a point of the aligned curve
MAX_NAMED = 60


@plot
def average(result: xr.DataTree, ax: Axes) -> None:
    """Everyone's share of right answers. Once a session has ended, its fitted curve stands in."""
    trials, fitted = result["observed_data"].to_dataset(), result["checks"].dataset["fitted"].values
    trial = trials["trial"].values
    is_over = trial > session_lengths(np.isfinite(trials["target"].values))[:, None]
    right = np.where(is_over, fitted, trials["correct"].values)
    _by_block(ax, np.broadcast_to(trial, right.shape), right, (trial - 1) // BLOCK + 0 * right)
    ax.set(xlabel="Trial", ylabel="Share of right answers", ylim=(0, 1.02))
    ax.set_title("Everyone", loc="left")


@plot
def aligned(result: xr.DataTree, ax: Axes) -> None:
    """The same for those who probably improve, by trials since their own learning trial."""
    trials, people = result["observed_data"].to_dataset(), result["participants"].to_dataset()
    chosen = people["p_improves"].values > 0.5
    since = trials["trial"].values - people["learning_trial"].values[chosen, None]
    _by_block(ax, since, trials["correct"].values[chosen], since // ALIGNED_BLOCK)
    ax.axvline(-0.5, color=ORANGE, linewidth=1)
    ax.set(xlabel="Trials since the learning trial", ylim=(0, 1.02))
    ax.set_title("Those who improve, aligned", loc="left")


def _by_block(ax: Axes, x: np.ndarray, right: np.ndarray, block: np.ndarray) -> None:
    rows = pd.DataFrame({"x": x.ravel(), "right": right.ravel()}).dropna()
    each = rows.groupby(block.ravel()[rows.index])
    means = each.mean()[each.size() >= min(MIN_ANSWERS, each.size().max())]
    ax.plot(means.x, means.right, "o-", color=BLUE, markersize=2.5, linewidth=1)


@plot
def learning_trials(result: xr.DataTree, ax: Axes) -> None:
    """When each person who probably improves is halfway up, with a 95% interval."""
    rows = table(result, "participants").query("p_improves > 0.5").sort_values("learning_trial")
    place = np.arange(len(rows))
    for label, colour, marker, own in (
        ("has learned", BLUE, "o", rows.p_learner.to_numpy() > 0.5),
        ("has not", ORANGE, "s", rows.p_learner.to_numpy() <= 0.5),
    ):
        limits = rows.learning_trial_lower[own], rows.learning_trial_upper[own]
        ax.hlines(place[own], *limits, color=colour, linewidth=0.9)
        ax.plot(rows.learning_trial[own], place[own], marker, color=colour, ms=2.5, label=label)
    named = len(rows) <= MAX_NAMED
    ax.set_yticks(place if named else [], rows.iloc[:, 0].str[:20] if named else [], size=6)
    ax.set(xlabel="Learning trial", ylabel="People")
    ax.legend(loc="lower right")


@plot
def curves(result: xr.DataTree, ax: Axes, source: str = "posterior") -> None:
    """The mean score by block, against the 95% range that the posterior or the prior predicts."""
    _predicted(result, ax, source, "curve", "block")
    ax.set(xlabel="Trial", ylabel="Share of right answers")


@plot
def scores(result: xr.DataTree, ax: Axes, source: str = "posterior") -> None:
    """How often a block has each score, against the same."""
    _predicted(result, ax, source, "scores", "score")
    ax.set(xlabel=f"Share right in a block of {BLOCK}", ylabel="Share of blocks")


def _predicted(result: xr.DataTree, ax: Axes, source: str, statistic: str, dim: str) -> None:
    checks = result["checks"].to_dataset()
    lower, _, upper = checks[f"{source}_{statistic}"].values
    ax.fill_between(checks[dim].values, lower, upper, color=GREY, alpha=0.25, linewidth=0)
    ax.plot(checks[dim].values, checks[f"observed_{statistic}"].values, "o", color=BLUE, ms=3)
    ax.set_title(f"The {source}", loc="left")
