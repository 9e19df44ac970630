"""Which figures a Hebb fit has, and their captions."""

import math
from collections.abc import Iterator

import xarray as xr

from simkit.hebb import plots
from simkit.hierarchy.drawings import predictive
from simkit.hierarchy.wording import lacks_learners
from simkit.report.drawing import Drawing
from simkit.results.display import table

PEOPLE_PER_FIGURE = 45  # who fill a page
MAX_PEOPLE = 14 * PEOPLE_PER_FIGURE
RECOVERED = ("baseline_accuracy", "onset_cycle", "cycles_to_mastery", "gain_per_cycle")


def of_fit(tree: xr.DataTree) -> list[Drawing]:
    checks = predictive(tree, plots.curves, plots.scores)
    return [_curves(tree), *_people(tree), checks, *_recovered(tree)]


def _curves(tree: xr.DataTree) -> Drawing:
    checks = tree["checks"]
    people = table(tree, "participants")
    cells = checks.coords["cell"].values if "cell" in checks.dims else [None]
    panels = [plots.average.panel(tree, cell=cell) for cell in cells]
    caption = (
        "Mean recall accuracy on the repeated list and on the filler lists. Points are the data, "
        "and bands hold 95% of the experiments that the fitted model simulates."
    )
    likely = (people.p_learner > 0.5) & people.onset_cycle.notna()
    if likely.any() and not lacks_learners(tree):
        panels.append(plots.aligned.panel(tree))
        whom = "episodes of likely learning" if "episode" in people else "likely learners"
        caption += (
            f" The last panel aligns the {whom} (n = {likely.sum()}) on their own onsets. These "
            "come from the same scores, which sharpens the rise: it is no test of abrupt learning."
        )
    return Drawing("curves", caption, panels, 2 if len(panels) in (2, 4) else 3, row_height=68)


def _people(tree: xr.DataTree) -> Iterator[Drawing]:
    count = min(len(table(tree, "participants")), MAX_PEOPLE)
    for part, start in enumerate(range(0, count, PEOPLE_PER_FIGURE), 1):
        stop = min(start + PEOPLE_PER_FIGURE, count)
        yield Drawing(
            f"people-{part}",
            "Each participant's scores (points) and fitted curves, with their probability of being "
            "a learner in brackets.",
            [plots.people.panel(tree, which=slice(start, stop))],
            row_height=20 + 23 * math.ceil((stop - start) / plots.COLUMNS),
            needs_page=True,
        )


def _recovered(tree: xr.DataTree) -> Iterator[Drawing]:
    observed = tree["observed_data"]
    panels = [
        plots.recovered.panel(tree, quantity=name)
        for name in RECOVERED
        if name in tree["participants"]
        and f"true_{name}" in observed
        and observed[f"true_{name}"].notnull().any()
    ]
    if panels:
        caption = "Each simulated person's estimate against their true value. The line is equality."
        yield Drawing("recovered", caption, panels, columns=3, row_height=56)
