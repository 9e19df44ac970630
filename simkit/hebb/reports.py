"""The report of a fit or a comparison."""

import json
import math
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from simkit.hebb import methods, plots, wording
from simkit.hebb.summaries import NEAR_CEILING
from simkit.report.display import table
from simkit.report.page import Page
from simkit.report.text import count, flattened

PEOPLE_PER_FIGURE = 60
MAX_PEOPLE_FIGURES = 10
PRIOR_SENSITIVE = 0.3  # a shift of the posterior mean, in posterior SDs


def report(
    command: str, result: xr.DataTree, each: dict[Any, xr.DataTree], by: str | None, line: str
) -> Page:
    title = "Hebb repetition learning: " + ("fit" if command == "fit" else "model comparison")
    page = Page(command, title, result.attrs["answer"])
    if "replication" in result["observed_data"].dims:
        page.heading("What was read")
        page.text(
            "The first replication:",
            *wording.what_was_read(next(iter(each.values()))["observed_data"].to_dataset()),
        )
        page.heading("Results")
        page.table(
            table(result, result.attrs["main_table"]),
            "Every replication. A recovery study scores them.",
        )
    else:
        for number, (label, tree) in enumerate(each.items(), 1):
            section = _Section(
                page, tree, f"{by} = {label}: " if by else "", f"{number}-" if by else ""
            )
            section.heading("What was read")
            page.text(*wording.what_was_read(tree["observed_data"].to_dataset()))
            if command == "fit":
                section.population()
                section.checks()
                section.people()
            else:
                section.comparison()
    applied = dict.fromkeys(tree.attrs["settings"] for tree in each.values())
    paragraphs = dict.fromkeys(text for one in applied for text in methods.of_fits(json.loads(one)))
    reached = methods.of_convergence(pd.concat(map(wording.fits, each.values())))
    settings = json.loads(result.attrs["settings"]) | {"seed": result.attrs["seed"]}
    page.methods([*paragraphs, *reached], flattened(settings), line)
    return page


class _Section:
    """The part of a page about one set of trials."""

    def __init__(self, page: Page, tree: xr.DataTree, title: str, stem: str) -> None:
        self.page, self.tree, self._title, self._stem = page, tree, title, stem

    def heading(self, text: str) -> None:
        self.page.heading(self._title + text)

    def figure(self, name: str, caption: str, *panels: Any, **layout: Any) -> None:
        self.page.figure(
            self._stem + name, caption, *(partial(panel, self.tree) for panel in panels), **layout
        )

    def table(self, name: str, caption: str) -> None:
        if name in self.tree.children:
            self.page.table(table(self.tree, name), caption)

    def population(self) -> None:
        self.heading("The population")
        (self.page.text if wording.converged(self.tree) else self.page.warning)(
            wording.verdict(self.tree)
        )
        self.table(
            "natural",
            "The median person, with 95% intervals. Mastery is 90% of the way from baseline to "
            "asymptote; begun_by_k is the share of all people whose learning has begun by cycle k.",
        )
        self.table(
            "population", "The model's own parameters. Means and SDs are on the logit scale."
        )
        if "share_of_learners" in self.tree["posterior"].attrs:
            self.page.text(
                "The share's interval excludes 0 in every fit, because a late onset looks like no "
                "learning. To ask whether anyone learns, run simkit compare."
            )
        self.table(
            "contrasts",
            "Each group minus another. A Bayes factor above 1 favours a difference, and depends on "
            "the width of the prior; one with a Monte Carlo error near 1 gives only the direction.",
        )
        self.table("awareness", "Awareness against learning, with 95% intervals.")

    def people(self) -> None:
        self.heading("Each person")
        people = table(self.tree, "participants")
        figures = math.ceil(len(people) / PEOPLE_PER_FIGURE)
        for part in range(min(figures, MAX_PEOPLE_FIGURES)):
            which = slice(part * PEOPLE_PER_FIGURE, (part + 1) * PEOPLE_PER_FIGURE)
            rows = math.ceil(len(people[which]) / plots.COLUMNS)
            caption = "Scores (points) and fitted curves; p is the probability of being a learner."
            self.figure(
                f"people-{part + 1}",
                caption,
                partial(plots.people, which=which),
                size=(8, 0.9 + 1.05 * rows),
            )
        if figures > MAX_PEOPLE_FIGURES:
            self.page.text(f"The first {MAX_PEOPLE_FIGURES * PEOPLE_PER_FIGURE} people are drawn.")
        shown = [
            "participant",
            "group",
            "p_learner",
            *people.filter(regex="^(onset_cycle|cycles_to|gain_per)"),
            "filler_accuracy",
        ]
        self.page.table(
            people.filter(shown),
            "Medians and 95% intervals, on condition that the person is a learner.",
        )
        observed = self.tree["observed_data"]
        known = [
            name
            for name in ("baseline_accuracy", "onset_cycle", "cycles_to_mastery", "gain_per_cycle")
            if name in people
            and f"true_{name}" in observed
            and observed[f"true_{name}"].notnull().any()
        ]
        if known:
            panels = [partial(plots.recovered, quantity=name) for name in known]
            self.figure(
                "recovered", "True against recovered.", *panels, size=(2.7 * len(known), 2.8)
            )

    def checks(self) -> None:
        page, checks, people = self.page, self.tree["checks"], table(self.tree, "participants")
        self.heading("Checks")
        panels = [
            partial(draw, source=source)
            for draw in (plots.curves, plots.scores)
            for source in ("posterior", "prior")
        ]
        caption = (
            "The data (points) and the 95% range of simulated experiments (bands). Many points "
            "outside the posterior's bands mean that the model misses something; outside the "
            "prior's, that the priors do not suit this task."
        )
        self.figure("predictive", caption, *panels, size=(8, 5.6), columns=2)
        if ((people.p_learner > 0.5) & people.onset_cycle.notna()).any():
            caption = (
                "Likely learners, aligned on their own onsets. The onsets come from these same "
                "scores, which sharpens the step: simkit compare is the test of whether learning "
                "is abrupt."
            )
            self.figure("aligned", caption, plots.aligned, size=(6, 3))
        lead, lower, upper = (
            100 * checks[f"first_cycle_lead{end}"].item() for end in ("", "_lower", "_upper")
        )
        text = (
            f"In the first cycle the repeated list leads the fillers by {lead:.1f} points (95% "
            f"interval {lower:.1f} to {upper:.1f})."
        )
        if checks.coords["cycle"].values[0] > 1:
            page.text("The data lack cycle 1, so the list's own difficulty could not be checked.")
        elif lower > 0 or upper < 0:
            page.warning(
                f"{text} It cannot have been learned yet, so it may simply differ in difficulty, "
                "which the model mistakes for an effect of learning."
            )
        elif not np.isnan(lead):
            page.text(text)
        high = people.participant[people.near_ceiling.astype(bool)]
        names = ", ".join(high[:30]) + ", ..." * (len(high) > 30)
        page.text(
            f"Too near ceiling to classify with confidence, at over {NEAR_CEILING:.0%} on the "
            "fillers: "
            + (f"{count(len(high), 'person', 'people')} ({names})." if len(high) else "nobody.")
        )
        priors = table(self.tree, "priors")
        page.table(
            priors,
            "Shift: from the prior's mean, in prior SDs. Contraction: the share of prior "
            "variance that the data removed. The last two: how far the estimate moves, in "
            "posterior SDs, when all priors are raised to the power 1/2 or 2.",
        )
        moved = priors.parameter[
            priors[["wider_priors", "narrower_priors"]].abs().max(axis=1) > PRIOR_SENSITIVE
        ]
        if len(moved):
            page.warning(
                f"These estimates depend on the priors: {', '.join(moved)}. Report them with a "
                "second fit under another --prior."
            )

    def comparison(self) -> None:
        self.heading("The models")
        models: pd.DataFrame = table(self.tree, "comparison")
        self.figure(
            "models",
            "Bars are two standard errors of the difference.",
            plots.comparison,
            size=(6.5, 2.4),
        )
        answer = [
            "model",
            "elpd",
            "chosen",
            "difference",
            "difference_se",
            "with_lapses",
            "log_bayes_factor",
            "log_bayes_factor_mcse",
        ]
        self.page.table(
            models.filter(answer),
            "Higher elpd is better. Any Bayes factors are against the simplest model.",
        )
        self.heading("Diagnostics")
        self.page.table(
            models.drop(columns=[*answer[1:], "learns"], errors="ignore"),
            "inner_error comes from the importance points; elpd_mcse adds that of the posterior "
            "draws. unreliable counts the people whose Pareto k is too high.",
        )
        for row in models.itertuples():
            if not row.converged:
                self.page.warning(
                    f"The {row.model} model did not converge. Run again with a higher --max-draws."
                )
            if row.unreliable:
                sway = count(row.unreliable, "person sways", "people sway")
                self.page.warning(
                    f"Under {row.model}, {sway} the fit "
                    "so much that their elpd is uncertain, and probably too high. If the choice "
                    "is close, see whether it survives excluding them; pareto_k in comparison.nc "
                    "says who they are."
                )
            if row.inner_error > 1:
                self.page.warning(f"The integrals of {row.model} are coarse. Raise --points.")
            if getattr(row, "marginal_pareto_k", 0) > 0.7:
                self.page.warning(
                    f"The marginal likelihood of {row.model} rests on few draws, and its error is "
                    "understated."
                )
