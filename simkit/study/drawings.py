"""Which figures each kind of study has, and their captions."""

from collections.abc import Iterator

import pandas as pd
import xarray as xr

from simkit.report.drawing import Drawing
from simkit.results.display import settings_of, table
from simkit.study import plots
from simkit.study.findings import axes_before, by_cell, usable

MAX_DRAWN_CELLS = 6
LINE = 3.6  # millimetres, in a legend
ROW = 5.5  # and in a chart


def of_power(result: xr.DataTree) -> Iterator[Drawing]:
    if "looks" in result.children:
        looks = table(result, "looks")
        axes = axes_before(looks, "participants")
        yield Drawing(
            "looks",
            "The share of simulated experiments that end at each look. Bars are 95% Monte Carlo "
            "intervals.",
            [plots.ends.panel(looks, axes=axes)],
            row_height=_with_legend(looks, axes),
        )
    summary = table(result, "summary")
    axes = sorted(axes_before(summary, "power"), key=lambda x: not x.startswith("participants"))
    if summary.power.notna().any() and (axes or "people" in summary):
        yield Drawing(
            "power",
            "Power: the share of simulated experiments that met the decision rule. Bars are 95% "
            "Monte Carlo intervals.",
            [plots.power.panel(summary, axes=axes)],
            row_height=_with_legend(summary, axes[1:]),
            needs_page=len(axes) > 3,
        )


def of_plan(result: xr.DataTree) -> Iterator[Drawing]:
    plan = settings_of(result)["plan"]
    rows = table(result, "search")
    *axes, size = axes_before(rows, "power")
    caption = "Power near the answer, with 95% Monte Carlo intervals."
    target = None if plan.get("budget") else plan["target"]
    yield Drawing(
        "search",
        f"{caption} The dashed line is the target." if target else caption,
        [plots.power.panel(rows, axes=[size, *axes], target=target, joined=False)],
        row_height=_with_legend(rows, axes),
        needs_page=len(axes) > 2,
    )


def of_recovery(result: xr.DataTree) -> Iterator[Drawing]:
    replications = table(result, "replications")
    axes = axes_before(replications, "replication")
    estimates, classes = (
        dict(by_cell(rows, list(rows.columns[: len(axes)])))
        for rows in (table(result, "estimates"), table(result, "classification"))
    )
    for number, (cell, _) in enumerate(by_cell(replications, axes)[:MAX_DRAWN_CELLS], 1):
        records = usable(result[f"records/{number}"].to_dataset())
        if not records.sizes["replication"]:
            continue
        which = f" With {cell}." if cell else ""
        scorable = estimates[cell].query("converged").dropna(subset="true")
        if each := [rows for _, rows in scorable.groupby("parameter", sort=False)]:
            yield Drawing(
                f"population-{number}",
                "Recovery of the population: each simulated experiment's estimate and 95% credible "
                f"interval. The black line is the truth.{which}",
                list(map(plots.estimates.panel, each)),
                columns=4,
                row_height=44,
            )
        yield _recovered_people(f"people-{number}", which, records, classes[cell])


def _recovered_people(name: str, which: str, records: xr.Dataset, classes: pd.DataFrame) -> Drawing:
    effects = [x for x in records.effect.values if "_" in x] or list(records.effect.values)
    known = [x for x in effects if records.person_truth.sel(effect=x).notnull().any()]
    return Drawing(
        name,
        "Recovery of individuals: each simulated person's estimate against their true value; and "
        f"last, how often those with each probability of learning truly learn.{which}",
        [
            *(plots.people.panel(records, effect=effect) for effect in known),
            plots.classification.panel(classes),
        ],
        columns=3,
        row_height=56,
    )


def of_model_recovery(result: xr.DataTree) -> Iterator[Drawing]:
    yield Drawing(
        "confusion",
        "How often each model was chosen, for data that each model generated.",
        [plots.confusion.panel(table(result, "summary"))],
        row_height=_with_rows(result, 35),
        needs_page=True,
    )


def of_identifiability(result: xr.DataTree, learnable: float) -> Iterator[Drawing]:
    yield Drawing(
        "map",
        "Contraction: the share of each parameter's prior variance that the data remove. From "
        f"{learnable} a parameter counts as learnable.",
        [plots.contraction.panel(table(result, "summary"))],
        row_height=_with_rows(result, 50),
        needs_page=True,
    )


def of_robustness(result: xr.DataTree) -> Iterator[Drawing]:
    claims = table(result, "claims")
    yield Drawing(
        "claims",
        "How often learning is claimed where nobody learns, with 95% Monte Carlo intervals. The "
        "line is at 5%.",
        [plots.false_claims.panel(claims)],
        row_height=20 + ROW * len(claims),
        needs_page=len(axes_before(claims, "false_claims")) > 1,
    )


def _with_legend(rows: pd.DataFrame, axes: list[str]) -> float:
    return 62 + LINE * len(by_cell(rows, axes)) if axes else 62


def _with_rows(result: xr.DataTree, margin: float) -> float:
    """The height of a chart with a row for each cell."""
    rows = table(result, "replications")
    cells = len(by_cell(rows, axes_before(rows, "replication")))
    return margin + ROW * max(cells, 3)
