"""The report of a category analysis."""

import json
from functools import partial
from typing import Any

import numpy as np
import xarray as xr

from simkit.category import plots
from simkit.category.performance import coefficients_of
from simkit.category.saturation import TOLERANCE
from simkit.report.page import Page
from simkit.results.display import table


def describe(page: Page, tree: xr.DataTree) -> None:
    skipped = json.loads(tree.attrs["skipped"])

    def both(draw: Any, name: str) -> list[Any]:
        every = coefficients_of(tree["observed_data"].to_dataset())
        present = set(table(tree, name).coefficient) if "coefficient" in tree[name] else every
        return [partial(draw, tree, coefficient=one) for one in every if one in present]

    def note_if_skipped(stage: str) -> bool:
        if stage in skipped:
            page.warning(f"Skipped: {skipped[stage]}")
        return stage in skipped

    page.heading("Early detection")
    if not note_if_skipped("early detection"):
        page.figure(
            "early",
            "Cross-validated, with 95% intervals; the dashed line is the criterion.",
            partial(plots.early, tree),
        )
        verdicts = table(tree, "verdicts").astype(object).fillna("cannot tell")
        page.table(
            verdicts,
            "The earliest cut from which the criterion holds at every later one in the verdict: "
            "by the estimate, and by its lower limit.",
        )
        page.table(
            table(tree, "early"),
            "Recall is the share of a class that was called rightly. A cut is not in the verdict "
            "if it reaches the last trials, from which a label may have been made.",
        )
        if len(cuts := table(tree, "importance").trials.unique()):
            panels = [partial(plots.importance, tree, trials=cut) for cut in cuts[-2:]]
            page.figure(
                "importance",
                "CatBoost's ranking of the features, averaged over folds.",
                *panels,
                size=(8, 3.4),
            )
    if "label_sweep" in tree.children:
        page.table(
            table(tree, "label_sweep"),
            "The label is derived from late trials. This is what other thresholds would give.",
        )

    page.heading("States of performance")
    note_if_skipped("states")
    page.text(
        "On simulated learners, the Markov model gave more blocks their true state than either "
        "mixture. simkit fit did as well or better, and far better where people learn gradually."
    )
    height = float(np.clip(2 + 0.04 * tree["participants"].sizes["row"], 3, 9))
    page.figure(
        "sequences",
        "One row for each person. White blocks have no score.",
        *both(plots.sequences, "blocks"),
        size=(8.4, height),
    )
    page.table(
        table(tree, "states"),
        "The Gaussian mixture (gmm) and its two rivals. The Markov model's states are ordered by "
        "balanced accuracy.",
    )
    if len(bic := table(tree, "bic")):
        elbows = " and ".join(
            f"{row.components} for {row.coefficient}" for row in bic[bic.elbow].itertuples()
        )
        caption = (
            "Blocks take few distinct scores, each of which can have a spike, so the lowest BIC "
            f"overstates the number of states. The elbow is at {elbows}."
        )
        page.figure("bic", caption, *both(plots.bic, "bic"), size=(8, 2.8))

    page.heading("Groups")
    if not note_if_skipped("contrasts"):
        rows = table(tree, "contrasts")
        if rows.planned.any():
            page.table(
                rows[rows.planned].drop(columns="planned"),
                "The planned test, which is the one that a power study counts: p_holm is corrected "
                "over the pairs of one factor, so for two groups it is p. The effect size is the "
                "rank-biserial correlation, positive when the first group is higher.",
            )
        if not rows.planned.all():
            caption = "Uncorrected p-values. The paper screens for confounds at 0.2."
            page.figure("contrasts", caption, *both(plots.contrasts, "contrasts"), size=(10, 3.8))
            page.table(
                rows[~rows.planned].drop(columns="planned"),
                f"Exploratory tests. Here p_holm is corrected over all {len(rows)} tests.",
            )

    page.heading("Saturation")
    page.figure(
        "cumulative",
        "Mean performance over all earlier trials.",
        *both(plots.cumulative, "cumulative"),
        size=(8.4, 3.4),
    )
    page.table(
        table(tree, "saturation"),
        f"Where a curve has saturated, the trial from which it stays within {TOLERANCE} of its "
        "end. Cumulative curves lag, so prefer block_trial, which comes from block scores and has "
        "a 95% interval.",
    )
    page.heading("Each person")
    page.table(
        table(tree, "participants"),
        "p_learner is the probability that the person has learned, by the definition in Methods; "
        "where it is over a half, learning_trial says from when. learner is the label that early "
        f"detection was given, which is {tree.attrs['label']}.",
    )
