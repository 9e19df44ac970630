"""What a category analysis found, and how, in words."""

import json
from collections.abc import Iterable
from typing import Any

import numpy as np
import xarray as xr

from simkit import __version__
from simkit.report.display import table
from simkit.report.text import count, percent

STAGES = ("states", "rivals", "contrasts", "early detection")
TIMEOUTS = {
    "error": "counted as errors",
    "omit": "were left out",
    "equations": "counted as misses on targets and as correct rejections otherwise",
}


def answer(tree: xr.DataTree) -> str:
    people, verdicts = table(tree, "participants"), table(tree, "verdicts")
    sentences = []
    if len(verdicts):
        verdict = verdicts.iloc[0]
        rows = table(tree, "early").query("classifier == @verdict.classifier").set_index("trials")
        goal = f"{verdict.criterion:.0%} balanced accuracy"
        if np.isnan(verdict.earliest_trial):
            sentences.append(
                f"Cannot tell learners from non-learners at {goal}: after {rows.index[-1]} trials "
                f"{verdict.classifier} reaches {percent(rows.iloc[-1], 'balanced_accuracy')}."
            )
        else:
            sentences.append(
                f"From trial {verdict.earliest_trial:.0f} on, {verdict.classifier} tells learners "
                f"from non-learners with at least {goal}: "
                f"{percent(rows.loc[verdict.earliest_trial], 'balanced_accuracy')} at that trial."
            )
            if np.isnan(verdict.earliest_by_lower_limit):
                sentences.append(
                    "The interval reaches below the criterion, so confirm this on more people."
                )
    learned = people.learning_trial.dropna()
    sentences.append(
        f"{len(learned)} of {count(len(people), 'person', 'people')} end in a learned state"
        + (f", half of them from trial {learned.median():.0f} or earlier." if len(learned) else ".")
    )
    sentences += [
        f"Skipped {stage}: {why}" for stage, why in json.loads(tree.attrs["skipped"]).items()
    ]
    return " ".join(sentences)


def what_was_read(trials: xr.Dataset) -> list[str]:
    present = trials.target.notnull().values
    unanswered = (present & trials.response.isnull().values).sum()
    text = (
        f"{count(len(present), 'person', 'people')} and {count(present.sum(), 'trial')}, of which "
        f"{int(trials.target.sum()):,} were targets. Missing: {count(unanswered, 'response')}"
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


def methods(settings: dict[str, Any], derived: bool, stages: Iterable[str]) -> list[str]:
    """`stages` are those of STAGES that were carried out."""
    label = "The label was the learner column."
    if derived:
        label = (
            "A learner was someone with a balanced accuracy of at least "
            f"{settings['label_threshold']:g} in their last {settings['label_trials']} trials, "
            "which were kept out of the features."
        )
    trees = "60 trees of depth 3" if settings["preset"] == "fast" else "its default settings"
    rules = [
        f"fewer than {settings['min_trials']} trials" * (settings["min_trials"] > 1),
        f"over {settings['max_timeouts']:.0%} unanswered trials" * (settings["max_timeouts"] < 1),
        f"the rule {settings['exclude']}" * bool(settings["exclude"]),
    ]
    excluded = f" People were excluded for {' or '.join(filter(None, rules))}." * any(rules)
    paragraphs = {
        "states": "Sensitivity and specificity were computed in blocks of "
        f"{settings['block_size']} trials; a last block counted if at least half full. For each, a "
        f"Gaussian mixture of {settings['states']} components, started from a fixed split of the "
        "sorted scores, gave the states.",
        "rivals": "A binomial mixture and a three-state hidden Markov model of single trials were "
        "fitted beside it.",
        "contrasts": "Groups were compared on each person's share of high blocks with two-sided "
        "Mann-Whitney tests; Holm's correction ran over all of them.",
        "early detection": "Learners were classified from sensitivity and specificity in blocks of "
        f"{settings['feature_block']} trials and their groups, by "
        f"{', '.join(settings['classifiers'])}, with classes weighted equally and {trees} for "
        f"CatBoost. {label} Balanced accuracy is the mean over {settings['folds']} stratified "
        "folds, and its 95% interval combines exact binomial limits (widened for "
        "cross-validation) for the two recalls.",
    }
    return [
        f"Trials were analysed with simkit {__version__}, following Abolfazli et al. (2020). "
        f"Unanswered trials {TIMEOUTS[settings['timeouts']]}.{excluded}",
        " ".join(paragraphs[stage] for stage in stages),
    ]
