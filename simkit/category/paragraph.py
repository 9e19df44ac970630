"""The Results paragraph of a category analysis, in APA style."""

from collections.abc import Iterator

import numpy as np
import xarray as xr

from simkit import __version__
from simkit.category.wording import ALPHA, planned_measure
from simkit.report import apa
from simkit.report.text import count
from simkit.results.display import settings_of, table

CLASSIFIERS = {
    "catboost": "a CatBoost classifier",
    "logistic": "logistic regression",
    "threshold": "a threshold on the latest block",
}


def of_analysis(tree: xr.DataTree) -> str:
    trials = tree["observed_data"]
    opening = (
        f"We analysed the data of {count(trials.sizes['participant'], 'participant')} with simkit "
        f"{__version__}, following Abolfazli et al. (2020)"
    )
    if excluded := trials.attrs.get("excluded"):
        opening += f", after excluding {excluded:,}"
    return " ".join([f"{opening}.", *_learners(tree), *_groups(tree), *_early_detection(tree)])


def _learners(tree: xr.DataTree) -> Iterator[str]:
    people = table(tree, "participants")
    judged = people.p_learner.count()
    when = people.learning_trial.dropna()
    if not judged:
        return
    what = " to tell the target category from the rest"
    what = what if "accuracy_on_all" in tree["observed_data"] else ""
    who = f"the {judged:,} with enough answers" if judged < len(people) else "these"
    text = (
        f"Of {who}, {len(when):,} ({len(when) / judged:.0%}) had learned{what} by the end of their "
        "session, defined as a true balanced accuracy of at least "
        f"{apa.fraction(settings_of(tree)['label_threshold'])}"
    )
    if criterion := tree.attrs["stopping_criterion"]:
        text += f" or as reaching {criterion}"
    yield f"{text}."
    if len(when):
        yield f"The median learner had done so from trial {when.median():.0f}."


def _groups(tree: xr.DataTree) -> Iterator[str]:
    rows = table(tree, "contrasts")
    if rows.empty or not rows.planned.any():
        return
    planned = rows[rows.planned]
    yield f"We compared groups on {planned_measure(planned.iloc[0])}, by Mann-Whitney tests."
    for factor, pairs in planned.groupby("factor", sort=False):
        test = pairs.loc[pairs.p_holm.idxmin()]
        high, low = test[["first", "second"] if test.effect_size > 0 else ["second", "first"]]
        finding = f"groups {high} and {low} did not differ significantly"
        if test.p_holm < ALPHA:
            finding = f"group {high} scored above group {low}"
        if len(pairs) > 1:
            finding += f" (the clearest of {len(pairs)} pairs, Holm-corrected)"
        u = min(test.u, test.n_first * test.n_second - test.u)
        yield (
            f"By {factor}, {finding}, U = {apa.number(u, int(u % 1 > 0))}, "
            f"{apa.p_value(test.p_holm)}, rank-biserial r = {apa.fraction(abs(test.effect_size))}."
        )


def _early_detection(tree: xr.DataTree) -> Iterator[str]:
    verdicts = table(tree, "verdicts")
    if verdicts.empty:
        return
    verdict = verdicts.iloc[0]
    rows = table(tree, "early").query("classifier == @verdict.classifier and in_verdict")
    if rows.empty:
        return
    is_met = np.isfinite(verdict.earliest_trial)
    row = rows[rows.trials == verdict.earliest_trial].iloc[0] if is_met else rows.iloc[-1]
    among = " among those still in their session" if tree.attrs["stopping_criterion"] else ""
    outcome = "met" if is_met else "fell short of"
    yield (
        f"From the first {row.trials:.0f} trials, {CLASSIFIERS[verdict.classifier]} told learners "
        f"from non-learners{among} with a cross-validated balanced accuracy of "
        f"{apa.with_interval(row.balanced_accuracy, row.lower, row.upper)}. This estimate "
        f"{outcome} our criterion of {apa.fraction(verdict.criterion)}."
    )
