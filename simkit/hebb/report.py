"""The report of a Hebb fit."""

import math
from functools import partial

import numpy as np
import pandas as pd
import xarray as xr

from simkit.hebb import plots
from simkit.hebb.checks import NEAR_CEILING
from simkit.hierarchy import report as general
from simkit.report.page import Page
from simkit.report.text import count
from simkit.results.display import table

PEOPLE_PER_FIGURE = 60
MAX_PEOPLE_FIGURES = 10
MAX_NAMED = 30


def describe_fit(page: Page, tree: xr.DataTree) -> None:
    """What follows the population and its differences."""
    if "awareness" in tree.children:
        page.table(table(tree, "awareness"), "Awareness against learning, with 95% intervals.")
    page.heading("Checks")
    _predictions(page, tree)
    if "score_weights" in tree.children:
        caption = (
            "The likelihood's weights. A score with less weight than its neighbours is rarer than "
            "the beta-binomial has it."
        )
        page.table(table(tree, "score_weights"), caption)
    _first_cycle(page, tree["checks"].to_dataset(), has_lead="lead_mean" in tree["posterior"])
    _ceiling(page, table(tree, "participants"))
    general.priors(page, tree)
    page.heading("Each person")
    _people(page, tree)
    _recovered(page, tree)


def _predictions(page: Page, tree: xr.DataTree) -> None:
    panels = [
        partial(draw, tree, source=source)
        for draw in (plots.curves, plots.scores)
        for source in ("posterior", "prior")
    ]
    page.figure("predictive", general.OF_PREDICTIONS, *panels, size=(8, 5.6), columns=2)
    if "cell" in tree["checks"].dims:
        cells = tree["checks"].coords["cell"].values
        page.figure(
            "cells",
            "The same in each cell, against the posterior.",
            *(partial(plots.cell_curves, tree, cell=cell) for cell in cells),
            size=(8, 2.6 * math.ceil(len(cells) / 2)),
            columns=2,
        )
    people = table(tree, "participants")
    if ((people.p_learner > 0.5) & people.onset_cycle.notna()).any():
        caption = (
            "Likely learners, aligned on their own onsets. The onsets come from these same scores, "
            "which sharpens the step: simkit compare is the test of whether learning is abrupt."
        )
        page.figure("aligned", caption, partial(plots.aligned, tree), size=(6, 3))


def _first_cycle(page: Page, checks: xr.Dataset, *, has_lead: bool) -> None:
    lead, lower, upper = (
        100 * checks[f"first_cycle_lead{end}"].item() for end in ("", "_lower", "_upper")
    )
    text = (
        f"In the first cycle the repeated list leads the fillers by {lead:.1f} points (95% "
        f"interval {lower:.1f} to {upper:.1f})."
    )
    if checks.coords["cycle"].values[0] > 1:
        page.text("The data lack cycle 1, so the list's own difficulty could not be checked.")
    elif (lower > 0 or upper < 0) and not has_lead:
        page.warning(
            f"{text} It cannot have been learned yet, so it may simply differ in difficulty, "
            "which the model mistakes for an effect of learning."
        )
    elif not np.isnan(lead):
        page.text(f"{text} The model allows for that, as lead." if has_lead else text)


def _ceiling(page: Page, people: pd.DataFrame) -> None:
    high = list(people.participant[people.near_ceiling.astype(bool)].unique())
    named = high if len(high) <= MAX_NAMED else [*high[:MAX_NAMED], "..."]
    who = f"{count(len(high), 'person', 'people')} ({', '.join(named)})" if high else "nobody"
    page.text(
        f"Too near ceiling to classify with confidence, at over {NEAR_CEILING:.0%} on the "
        f"fillers: {who}."
    )


def _people(page: Page, tree: xr.DataTree) -> None:
    people = table(tree, "participants")
    figures = math.ceil(len(people) / PEOPLE_PER_FIGURE)
    caption = "Scores (points) and fitted curves; p is the probability of being a learner."
    for part in range(min(figures, MAX_PEOPLE_FIGURES)):
        which = slice(part * PEOPLE_PER_FIGURE, (part + 1) * PEOPLE_PER_FIGURE)
        rows = math.ceil(len(people[which]) / plots.COLUMNS)
        panel = partial(plots.people, tree, which=which)
        page.figure(f"people-{part + 1}", caption, panel, size=(8, 0.9 + 1.05 * rows))
    if figures > MAX_PEOPLE_FIGURES:
        page.text(
            f"The first {MAX_PEOPLE_FIGURES * PEOPLE_PER_FIGURE} rows of participants.csv are "
            "drawn."
        )
    of_learning = people.filter(regex="^(onset_cycle|cycles_to|gain_per)")
    whose = ["episode"] if "episode" in people else ["participant", "group"]
    shown = [*whose, "p_learner", *of_learning, "filler_accuracy"]
    page.table(people.filter(shown), general.OF_PEOPLE)


def _recovered(page: Page, tree: xr.DataTree) -> None:
    observed = tree["observed_data"]
    known = [
        name
        for name in ("baseline_accuracy", "onset_cycle", "cycles_to_mastery", "gain_per_cycle")
        if name in tree["participants"]
        and f"true_{name}" in observed
        and observed[f"true_{name}"].notnull().any()
    ]
    if known:
        panels = [partial(plots.recovered, tree, quantity=name) for name in known]
        page.figure("recovered", "True against recovered.", *panels, size=(2.7 * len(known), 2.8))
