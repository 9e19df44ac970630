"""Figures of a fit of category trials. Each takes the result and, optionally, an Axes."""

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.axes import Axes

from simkit.category.fitting.checks import BLOCK
from simkit.category.fitting.people import WHEN
from simkit.category.performance import session_lengths
from simkit.experiment.episodes import episodes_of, layout_of
from simkit.report.figures import BLUE, GREY, ORANGE, SMALL, Plot, legend_below, series_style
from simkit.results.display import table

ALIGNED_BLOCK = 5  # trials
MIN_ANSWERS = 25  # behind a point of the aligned curve
MAX_NAMED = 60
MAX_MARKERS = 30  # on a line


@Plot
def average(result: xr.DataTree, ax: Axes) -> pd.DataFrame:
    """The share of right answers in each cell. After a session's end, its fit stands in."""
    trials = result["observed_data"].to_dataset()
    fitted = result["checks"].dataset["fitted"].values
    trial = trials["trial"].values
    is_over = trial > session_lengths(np.isfinite(trials["target"].values))[:, None]
    right = np.where(is_over, fitted, trials["correct"].values)
    trial = np.broadcast_to(trial, right.shape)
    ax.set(title="Everyone", xlabel="Trial")
    return _by_block(ax, trials, trial, right, (trial - 1) // BLOCK)


@Plot
def aligned(result: xr.DataTree, ax: Axes) -> pd.DataFrame:
    """The same for those who probably improve, by trials since their own learning trial."""
    trials, people = result["observed_data"].to_dataset(), result["participants"].to_dataset()
    when = np.where(people["p_improves"].values > 0.5, people["learning_trial"].values, np.nan)
    since = trials["trial"].values - when[:, None]
    ax.axvline(-0.5, color="black", linewidth=0.6)
    ax.set(title="Those who improve", xlabel="Trials since the learning trial")
    return _by_block(ax, trials, since, trials["correct"].values, since // ALIGNED_BLOCK)


def _by_block(
    ax: Axes, trials: xr.Dataset, x: np.ndarray, right: np.ndarray, block: np.ndarray
) -> pd.DataFrame:
    labels = layout_of(trials).labels
    cell = np.repeat(episodes_of(trials).cell, x.shape[1])
    rows = pd.DataFrame({"trial": x.ravel(), "right": right.ravel()}).dropna()
    drawn = []
    for index, label in enumerate(labels):
        own = rows[cell[rows.index] == index]
        each = own.groupby(block.ravel()[own.index])
        means = each.mean().assign(answers=each.size())
        means = means[means.answers >= min(MIN_ANSWERS, means.answers.max())]
        spacing = len(means) // MAX_MARKERS + 1
        ax.plot(
            means.trial, means.right, label=label, ms=2.5, markevery=spacing, **series_style(index)
        )
        drawn.append(means.assign(group=label))
    ax.set(ylabel="Share of right answers", ylim=(0, 1.02))
    if len(labels) > 1:
        legend_below(ax, 2)
    return pd.concat(drawn, ignore_index=True)


@Plot
def learning_trials(result: xr.DataTree, ax: Axes) -> pd.DataFrame:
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
    ax.set_yticks(place if named else [], rows.iloc[:, 0].str[:20] if named else [], size=SMALL)
    ax.set(xlabel="Learning trial", ylabel="People", ylim=(-1, len(rows)))
    legend_below(ax, 2)
    return rows[[rows.columns[0], "p_learner", *WHEN]]


@Plot
def curves(result: xr.DataTree, ax: Axes, source: str = "posterior") -> pd.DataFrame:
    """The mean score by block, against the 95% range that the posterior or the prior predicts."""
    ax.set(xlabel="Trial", ylabel="Share of right answers")
    return _predicted(result, ax, source, "curve", "block").rename(columns={"block": "trial"})


@Plot
def scores(result: xr.DataTree, ax: Axes, source: str = "posterior") -> pd.DataFrame:
    """How often a block has each score, against the same."""
    ax.set(xlabel=f"Share right in a block of {BLOCK}", ylabel="Share of blocks")
    return _predicted(result, ax, source, "scores", "score")


def _predicted(
    result: xr.DataTree, ax: Axes, source: str, statistic: str, dim: str
) -> pd.DataFrame:
    checks = result["checks"].to_dataset()
    x, observed = checks[dim].values, checks[f"observed_{statistic}"].values
    lower, _, upper = checks[f"{source}_{statistic}"].values
    ax.fill_between(x, lower, upper, color=GREY, alpha=0.25, linewidth=0)
    ax.plot(x, observed, "o", color=BLUE, ms=3)
    ax.set_title(f"The {source}")
    return pd.DataFrame({dim: x, "observed": observed, "lower": lower, "upper": upper})
