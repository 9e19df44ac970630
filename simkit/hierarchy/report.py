"""The sections of a report that any hierarchical fit or comparison has."""

from collections.abc import Mapping
from functools import partial
from typing import TYPE_CHECKING

import xarray as xr

from simkit.hierarchy import wording
from simkit.hierarchy.task import Spoken
from simkit.hierarchy.verdict import LARGEST
from simkit.report.text import count
from simkit.results.display import table

if TYPE_CHECKING:
    from simkit.report.page import Page

PRIOR_SENSITIVE = 0.3  # a shift of the posterior mean, in posterior SDs
MAX_INNER_ERROR = 1.0
MAX_PARETO_K = 0.7
MAX_PANELS = 12
OF_PEOPLE = "Medians and 95% intervals, on condition that the person is a learner."
OF_PREDICTIONS = (
    "The data (points) and the 95% range of simulated experiments (bands). Many points outside the "
    "posterior's bands mean that the model misses something; outside the prior's, that the priors "
    "do not suit this task."
)
MAX_HEIGHT = 30  # inches
CAPTIONS = {
    "contrasts": "One level minus another, averaged over any other factor unless it is taken at "
    "one of its levels. A Bayes factor above 1 favours a difference, and depends on the width of "
    "the prior; one with a Monte Carlo error near 1 gives only the direction.",
    "covariates": "Slopes in logits, and in a natural unit, for one SD of a covariate or one "
    "session of the order. All other estimates are for a person with average covariates.",
    "consistency": "The person's share of the variance between episodes of one condition. With few "
    "episodes it stays near its prior.",
}
CHOICE = [
    "elpd",
    "chosen",
    "plausible",
    "difference",
    "difference_se",
    "log_bayes_factor",
    "log_bayes_factor_mcse",
]


def learning(page: Page, tree: xr.DataTree, method: str) -> None:
    page.heading("Does anyone learn?")
    page.text(wording.on_learning(tree), method)
    if len(rows := table(tree, "learning")) > 1:
        rows["group"] = rows["group"].replace("", "(everyone)")
        page.table(rows, f"Bayes factors for learning, in logs. They stop at {LARGEST:,}.")


def population(page: Page, tree: xr.DataTree, of_units: str) -> None:
    page.heading("The population")
    if wording.converged(tree):
        page.text(wording.on_convergence(tree))
    else:
        page.warning(wording.on_convergence(tree))
    if wording.lacks_learners(tree):
        page.warning(f"{wording.on_learning(tree)} {wording.NOT_ESTIMATES}")
    if len(natural := table(tree, "natural")):
        page.table(natural, of_units)
    page.table(
        table(tree, "population"),
        "The model's own parameters. Means and SDs are on the logit scale.",
    )
    if "share_of_learners" in tree["posterior"].attrs:
        page.text(
            "The share's interval excludes 0 in every fit, because late or slight learning looks "
            "like none. It does not say whether anyone learns."
        )


def differences(
    page: Page, tree: xr.DataTree, sentences: list[str], spoken: Mapping[str, Spoken]
) -> None:
    from simkit.hierarchy import plots  # only a report waits for matplotlib

    if not CAPTIONS.keys() & tree.children.keys():
        return
    page.heading("Differences")
    page.text(*sentences)
    drawn = {name: plots.differences_in(tree, name) for name in spoken}
    if names := [name for name, rows in drawn.items() if len(rows)][:MAX_PANELS]:
        height = 0.75 + 0.33 * max(len(drawn[name]) for name in names)
        page.figure(
            "differences",
            "Main effects, interactions and slopes, with 95% intervals.",
            *(partial(plots.differences, tree, quantity=name) for name in names),
            size=(8, min(height * len(names), MAX_HEIGHT)),
            columns=1,
        )
    for name, caption in CAPTIONS.items():
        if name in tree.children:
            rows = table(tree, name)
            first = ["factor"] if "factor" in rows else []
            page.table(rows[[*first, *rows.columns.difference(first, sort=False)]], caption)


def priors(page: Page, tree: xr.DataTree) -> None:
    rows = table(tree, "priors")
    page.table(
        rows,
        "Shift: from the prior's mean, in prior SDs. Contraction: the share of prior variance that "
        "the data removed. The last two: how far the estimate moves, in posterior SDs, when all "
        "priors are raised to the power 1/2 or 2.",
    )
    moves = rows[["wider_priors", "narrower_priors"]].abs().max(axis=1)
    if "sensitivity" in tree.children:
        _sensitivity(page, tree)
    elif len(moved := rows.parameter[moves > PRIOR_SENSITIVE]):
        page.warning(
            f"These estimates depend on the priors: {', '.join(moved)}. Fit again with "
            "--sensitivity, and report what it shows."
        )


def _sensitivity(page: Page, tree: xr.DataTree) -> None:
    from simkit.hierarchy import plots  # only a report waits for matplotlib

    rows = table(tree, "sensitivity")
    page.heading("Sensitivity")
    if names := list(rows.query("method == 'fitted' and converged").quantity[:MAX_PANELS]):
        page.figure(
            "sensitivity",
            "Each estimate and its 95% interval under other choices. The line is the fit's own.",
            *(partial(plots.sensitivity, tree, quantity=name) for name in names),
            size=(8, 2.5 * -(-len(names) // 2)),
            columns=2,
        )
    page.table(
        rows,
        "Wider priors have twice the scales, and narrower ones half. A rival model may fit the "
        "data worse: simkit compare says which are plausible.",
    )


def comparison(page: Page, tree: xr.DataTree) -> None:
    from simkit.hierarchy import plots  # only a report waits for matplotlib

    models = table(tree, "comparison")
    page.heading("The models")
    caption = "Bars are two standard errors of the difference."
    page.figure("models", caption, partial(plots.comparison, tree), size=(6.5, 2.4))
    page.table(
        models.filter(["model", *CHOICE]),
        "Higher elpd is better. The data cannot tell the plausible models apart. Any Bayes "
        "factors are against the simplest model.",
    )
    page.heading("Diagnostics")
    page.table(
        models.drop(columns=[*CHOICE, "learns"], errors="ignore"),
        "inner_error comes from the importance points; elpd_mcse adds that of the posterior draws. "
        "unreliable counts the people whose Pareto k is too high.",
    )
    for row in models.itertuples():
        if not row.converged:
            page.warning(
                f"The {row.model} model did not converge. Run again with a higher --max-draws."
            )
        if row.unreliable:
            page.warning(
                f"Under {row.model}, {count(row.unreliable, 'person sways', 'people sway')} the "
                "fit so much that their elpd is uncertain, and probably too high. If the choice is "
                "close, see whether it survives excluding them; pareto_k in comparison.nc says who "
                "they are."
            )
        if row.inner_error > MAX_INNER_ERROR:
            page.warning(f"The integrals of {row.model} are coarse. Raise --points.")
        if getattr(row, "marginal_pareto_k", 0) > MAX_PARETO_K:
            page.warning(
                f"The marginal likelihood of {row.model} rests on few draws, and its error is "
                "understated."
            )
