"""The Results paragraph of a fit or a comparison, in APA style."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import xarray as xr

from simkit import __version__
from simkit.experiment.episodes import people_of
from simkit.hierarchy import wording
from simkit.hierarchy.comparison import is_tie
from simkit.hierarchy.difference_wording import Difference, differences_of, sayable
from simkit.hierarchy.model import Model
from simkit.hierarchy.task import Spoken
from simkit.hierarchy.verdict import LARGEST
from simkit.inference.diagnostics import MAX_RHAT
from simkit.report import apa
from simkit.report.text import count, listed
from simkit.results.display import table

VERDICTS = {
    "yes": "there was evidence of learning",
    "no": "there was evidence against learning",
    "undecided": "the data left it open whether anyone learned",
}


def of_fit(tree: xr.DataTree, model: Model, spoken: Mapping[str, Spoken], definition: str) -> str:
    """`definition` says who counts as a learner."""
    sentences = [
        f"We fitted a Bayesian hierarchical model ({model.name}; simkit {__version__}) to "
        f"{_sample(tree)}",
        _convergence(tree),
        *_verdict(tree),
    ]
    if wording.learning(tree) == "yes" and model.learns:
        sentences.append(definition)
    if estimates := list(_estimates(tree, model, spoken)):
        sentences.append(
            "We report posterior means with 95% credible intervals (CrI); all but shares of people "
            "describe the median participant."
        )
    differences = map(_difference, differences_of(tree, model, spoken))
    return " ".join(filter(None, [*sentences, *estimates, *differences]))


def of_comparison(tree: xr.DataTree) -> str:
    models = table(tree, "comparison")
    best, chosen = models.iloc[0], models[models.chosen].iloc[0]
    gaps = [
        f"{x.model} by {apa.number(-x.difference, 1)} (SE = {apa.number(x.difference_se, 1)})"
        for x in models[1:].itertuples()
    ]
    sentences = [
        f"We compared {count(len(models), 'Bayesian hierarchical model')} (simkit {__version__}) "
        f"of {_sample(tree)}",
        _convergence(tree),
        *_verdict(tree),
        f"The {best.model} model predicted left-out participants best (expected log predictive "
        f"density, elpd = {apa.number(best.elpd, 1)}; Vehtari et al., 2017).",
    ]
    if gaps:
        sentences.append(f"It was ahead of {listed(gaps)}.")
    if chosen.model != best.model:
        is_close = is_tie(chosen.difference, chosen.difference_se)
        also = "and predicted about as well" if is_close else "though it predicted worse"
        sentences.append(
            f"We chose {chosen.model}, which agreed with the evidence on learning, {also}."
        )
    if len(tied := models.model[models.plausible]) > 1:
        sentences.append(f"The data could not decide between {listed(tied)}.")
    return " ".join(sentences)


def _sample(tree: xr.DataTree) -> str:
    trials = tree["observed_data"].to_dataset()
    text = f"the data of {count(len(people_of(trials)), 'participant')}"
    excluded = trials.attrs.get("excluded")
    return f"{text}, after excluding {excluded:,}." if excluded else f"{text}."


def _convergence(tree: xr.DataTree) -> str:
    fits = wording.fits(tree)
    return (
        f"The chains converged (every R-hat < {MAX_RHAT}; smallest effective sample size = "
        f"{fits.min_ess.min() // 1:,.0f})."
    )


def _verdict(tree: xr.DataTree) -> list[str]:
    """For everyone; and for each cell, unless they all agree with that."""
    if not wording.learning(tree):
        return []
    everyone, *cells = table(tree, "learning").itertuples()
    if not everyone.converged:
        return ["The fit that tests whether anyone learned did not converge."]
    found = [f"{apa.capitalised(VERDICTS[everyone.learning])}, {_factor(everyone)}."]
    if any(cell.learning != everyone.learning for cell in cells):
        found += [f"For {x.group}, {VERDICTS[x.learning]}, {_factor(x)}." for x in cells]
    return found


def _factor(verdict: Any) -> str:
    size = np.exp(abs(verdict.log_bayes_factor))
    symbol = "BF₁₀" if verdict.log_bayes_factor > 0 else "BF₀₁"
    if round(size) >= LARGEST:
        return f"{symbol} > {LARGEST:,}"
    return f"{symbol} = {apa.number(size, int(size < 20))}"


def _estimates(tree: xr.DataTree, model: Model, spoken: Mapping[str, Spoken]) -> Iterator[str]:
    groups = wording.rows_by_group(tree)
    for (group, rows), is_own in zip(groups.items(), np.eye(len(groups), dtype=bool), strict=True):
        clauses = []
        for name, one in sayable(tree, model, spoken, is_own).items():
            if name in rows:
                mean, lower, upper = (one.times * rows[name][k] for k in ("mean", "lower", "upper"))
                value = one.value.format(apa.number(mean, one.digits))
                clauses.append(f"{one.words} was {value}, {_interval(one, lower, upper)}")
        if text := "; ".join(clauses):
            yield f"For {group}, {text}." if group else f"{apa.capitalised(text)}."


def _difference(difference: Difference) -> str:
    clauses: list[str] = []
    for one, mean, lower, upper in difference.figures():
        size = apa.number(mean, one.digits)
        unit = one.unit_in_full
        unit = unit.removesuffix("s") if size in ("1", apa.number(-1, 0)) else unit
        link = "," if clauses else " was"
        effect = f"{size} {unit}".strip()
        clauses.append(f"on {one.words}{link} {effect}, {_interval(one, lower, upper)}")
    return f"{difference.subject} {'; '.join(clauses)}." if clauses else ""


def _interval(spoken: Spoken, lower: float, upper: float) -> str:
    return apa.interval(apa.number(lower, spoken.digits), apa.number(upper, spoken.digits), "CrI")
