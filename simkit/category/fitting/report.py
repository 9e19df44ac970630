"""The report of a fit of category trials."""

from functools import partial

import numpy as np
import xarray as xr

from simkit.category.fitting import plots
from simkit.category.fitting.people import WHEN
from simkit.hierarchy import report as general
from simkit.report.page import Page
from simkit.results.display import table


def describe_fit(page: Page, tree: xr.DataTree) -> None:
    """What follows the population and its differences."""
    people = table(tree, "participants")
    improving = ((people.p_improves > 0.5) & people.learning_trial.notna()).sum()
    page.heading("The curves")
    caption = "Once a session has ended, the person's fitted curve stands in for their answers."
    if improving:
        caption += (
            " The learning trials come from these same answers, which sharpens the aligned step: "
            "simkit compare is the test of whether learning is abrupt."
        )
    drawn = (plots.average, plots.aligned) if improving else (plots.average,)
    page.figure("curves", caption, *(partial(draw, tree) for draw in drawn), size=(8, 3))

    page.heading("Checks")
    panels = [
        partial(draw, tree, source=source)
        for draw in (plots.curves, plots.scores)
        for source in ("posterior", "prior")
    ]
    page.figure("predictive", general.OF_PREDICTIONS, *panels, size=(8, 5.6), columns=2)
    general.priors(page, tree)

    page.heading("Each person")
    if improving:
        page.figure(
            "learning-trials",
            "Those who probably improve, with 95% intervals.",
            partial(plots.learning_trials, tree),
            size=(7, float(np.clip(1.5 + 0.1 * improving, 2.5, 7.5))),
        )
    page.text(
        "A learning trial here is where the person is halfway up. For the trial from which they "
        "count as having learned, use simkit analyze: the two differ for people who improve slowly "
        "or in two steps. If simkit compare chooses the stages model, fit that for their last step."
    )
    whose = ["episode"] if "episode" in people else ["participant", "group"]
    page.table(
        people.filter([*whose, "p_improves", "p_learner", *WHEN, "final_accuracy", "trials"]),
        "p_improves is the probability that the person improves at all, and p_learner that they "
        "end their session having learned. The learning trial is given that they improve.",
    )
