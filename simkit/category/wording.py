"""What a category analysis found, and how, in words."""

import json
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from simkit.category.reading.dataset import categories_of, counts_of
from simkit.experiment.episodes import people_of, unit_of
from simkit.report.text import count, listed, percent
from simkit.results.display import settings_of, table

ALPHA = 0.05
UNSURE = (0.2, 0.8)  # of p_learner


def answer(tree: xr.DataTree) -> str:
    skipped = json.loads(tree.attrs["skipped"])
    sentences = [*_early_detection(tree), *_learners(tree), *_groups(tree), *_saturation(tree)]
    return " ".join([*sentences, *(f"Skipped {stage}: {why}" for stage, why in skipped.items())])


def _early_detection(tree: xr.DataTree) -> list[str]:
    verdicts = table(tree, "verdicts")
    if verdicts.empty:
        return []
    verdict = verdicts.iloc[0]
    rows = table(tree, "early").query("classifier == @verdict.classifier and in_verdict")
    rows = rows.set_index("trials")
    goal = f"{verdict.criterion:.0%} balanced accuracy"
    if rows.empty:
        return [
            "No verdict on early detection: every cut reaches the session's last trials, from "
            "which the label may have been made (if it was not, add --label-trials 0)."
        ]
    if np.isnan(verdict.earliest_trial):
        return [
            f"Cannot tell learners from non-learners at {goal}: after {rows.index[-1]} trials "
            f"{verdict.classifier} reaches {percent(rows.iloc[-1], 'balanced_accuracy')}."
        ]
    among = ", among those still in their session" if tree.attrs["stopping_criterion"] else ""
    sentences = [
        f"From trial {verdict.earliest_trial:.0f} on, {verdict.classifier} tells learners from "
        f"non-learners with at least {goal}{among}: "
        f"{percent(rows.loc[verdict.earliest_trial], 'balanced_accuracy')} at that trial."
    ]
    if settings_of(tree)["preset"] == "paper" and tree.attrs["label"] == "supplied":
        sentences.append(
            "That counts every cut, which is fair only if the label is not from trials."
        )
    if np.isnan(verdict.earliest_by_lower_limit):
        sentences.append(
            "The interval reaches below the criterion, so confirm this on more people."
        )
    return sentences


def _learners(tree: xr.DataTree) -> list[str]:
    people = table(tree, "participants")
    threshold = settings_of(tree)["label_threshold"]
    judged, learned = people.p_learner.dropna(), people.learning_trial.dropna()
    if judged.empty:
        return ["Nobody has enough answers to say whether they have learned."]
    what = (
        "to tell the target category from the rest "
        if "accuracy_on_all" in tree["observed_data"]
        else ""
    )
    text = (
        f"{len(learned)} of {count(len(judged), 'person', 'people')} have learned {what}(a true "
        f"balanced accuracy of at least {threshold:g} at the end of their session)"
    )
    if len(learned) == 1:
        text += f", from trial {learned.iloc[0]:.0f}"
    elif len(learned):
        text += f", half of them from trial {learned.median():.0f} or earlier"
    sentences = [f"{text}."]
    if stopped := people.stopped_at_criterion.sum():
        sentences.append(
            f"That counts as learners the {stopped} whose sessions stopped at "
            f"{tree.attrs['stopping_criterion']}."
        )
    if unsure := judged.between(*UNSURE).sum():
        sentences.append(f"For {unsure}, it is a close call.")
    if unjudged := len(people) - len(judged):
        sentences.append(f"{unjudged} more had too few answers to judge.")
    if tree.attrs["label"] == "supplied":
        sentences.append(f"The learner column itself names {(people.learner == 1).sum()}.")
    return sentences


def _groups(tree: xr.DataTree) -> list[str]:
    rows = table(tree, "contrasts")
    if rows.empty or not rows.planned.any():
        return []
    planned = rows[rows.planned]
    findings = "; ".join(_factor(own) for _, own in planned.groupby("factor", sort=False))
    return [f"In the planned test, of {planned_measure(planned.iloc[0])}: {findings}."]


def planned_measure(test: Any) -> str:
    if test["coefficient"] == "accuracy":
        return "accuracy on all categories"
    period = "" if test["period"] == "all" else f" in the {test['period']}"
    return f"the share of high {test['coefficient']} blocks{period}"


def _factor(pairs: pd.DataFrame) -> str:
    clearest = pairs.loc[pairs.p_holm.idxmin()]
    p = "p < 0.001" if clearest.p_holm < 0.001 else f"p = {clearest.p_holm:.3f}"
    if clearest.p_holm >= ALPHA:
        return f"no clear difference by {clearest.factor} ({p})"
    high, low = clearest[["first", "second"] if clearest.effect_size > 0 else ["second", "first"]]
    return f"{clearest.factor} {high} is above {low} ({p})"


def _saturation(tree: xr.DataTree) -> list[str]:
    def finding(row: Any) -> str:
        if row.status == "saturated":
            return f"saturates at trial {row.block_trial:.0f} ({row.lower:.0f} to {row.upper:.0f})"
        return {
            "still rising": "is still rising",
            "no clear rise": "shows no clear rise",
            "cannot tell": "cannot be shown to level off",
        }[row.status]

    if "accuracy_on_all" in tree["observed_data"]:
        return []  # one category's curve says little of the task's
    everyone = table(tree, "saturation").drop_duplicates("coefficient", keep="last")
    if (everyone.status == "cannot tell").all():
        return []
    findings = (f"{row.coefficient} {finding(row)}" for row in everyone.itertuples())
    return [f"Over everyone, {', and '.join(findings)}."]


def what_was_read(trials: xr.Dataset) -> list[str]:
    present = trials.target.notnull().values
    unanswered = (present & trials.response.isnull().values).sum()
    names = categories_of(trials)
    counts = counts_of(trials)
    kinds = f"{counts[1]:,} were targets"
    if "choices" in trials.attrs:
        kinds = listed(f"{n:,} were of {name}" for name, n in zip(names, counts, strict=True))
    people = count(len(people_of(trials)), "person", "people")
    if unit_of(trials) == "episode":
        people += f" in {len(present):,} episodes"
    text = (
        f"{people} and {count(present.sum(), 'trial')}, of which {kinds}. "
        f"Missing: {count(unanswered, 'response')}"
    )
    absent = f", and {count((~present).sum(), 'trial')} of a full {present.shape[1]} a person"
    text += "." if present.all() else f"{absent}."
    if "learner" in trials:
        label = trials.learner.values
        text += (
            f" Labels: {(label == 1).sum()} learners, {(label == 0).sum()} non-learners, "
            f"{np.isnan(label).sum()} without one."
        )
    if excluded := trials.attrs.get("excluded"):
        text += f" The exclusion rules left out {count(excluded, 'person', 'people')} more."
    return [text, *trials.attrs.get("notes", "").splitlines()]
