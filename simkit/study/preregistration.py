"""One design of a study, as prose for a preregistration."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from simkit import __version__
from simkit.base.settings import plain
from simkit.experiment.layout import BETWEEN
from simkit.report.text import count, listed
from simkit.study.grid import Cell
from simkit.study.job import AnyJob
from simkit.study.rules.base import Rule

OF_LEVELS = ("groups", "conditions", "lists")  # tables of a truth, by a level's name


def preregistration(
    cell: Cell, job: AnyJob, rule: Rule, *, source: str | None, stopping: str, found: Sequence[str]
) -> list[str]:
    """Paragraphs. `found` are the sentences on power."""
    words = job.analysis.spoken_names
    methods = job.analysis.methods(job.analysis.applied(job.example()))
    exclusions = [text for text in methods if "to be excluded" in text]
    nobody = [] if exclusions else ["Nobody will be excluded for their scores."]
    met = _in_words(rule.describe(), words)
    simulated = f"Experiments were simulated with simkit {__version__}, from seed {job.seed}."
    return [
        f"Design. {_design(job)}",
        f"Sample. {stopping}",
        f"Hypothesis test. The hypothesis counts as supported if {met}.",
        " ".join(
            ["Analysis. We will analyse the data as the simulated ones were.", *methods, *nobody]
        ),
        f"Assumed effect. {_assumed(cell.truth, words, source)}",
        " ".join(["Power.", simulated, *found]),
    ]


def people_in_words(job: AnyJob) -> str:
    sizes = job.seen.sizes
    total = job.seen.people
    if len(sizes) == 1:
        return count(total, "person", "people")
    if len(set(sizes.values())) == 1:
        return f"{total // len(sizes):,} people per group ({total:,} in all)"
    each = " and ".join(f"{size:,} in {group}" for group, size in sizes.items())
    return f"{total:,} people in all ({each})"


def _design(job: AnyJob) -> str:
    design, layout = job.simulator.design, job.simulator.layout
    sentences = [design.in_words()]
    for name, role, levels in layout.factors:
        if len(levels) > 1:
            how = "between" if role == BETWEEN else "within"
            sentences.append(f"The factor {name} varies {how} people: {listed(levels)}.")
    if layout.covariates:
        sentences.append(f"Each person is also measured on {listed(layout.covariates)}.")
    if design.missing or design.dropout:
        sentences.append(
            f"We expect {design.missing:.0%} of trials to be lost, and {design.dropout:.0%} of "
            "people to leave early."
        )
    return " ".join(sentences)


def _assumed(truth: Mapping[str, Any], words: Mapping[str, str], source: str | None) -> str:
    def values(table: Mapping[str, Any]) -> list[str]:
        return [
            f"for {name}, {listed(values(x))}"
            if isinstance(x, dict)
            else f"{words.get(name, f'the {name}'.replace('_', ' '))} is {_value(x)}"
            for name, x in table.items()
            if x != {}
        ]

    stated = values({k: x for k, x in truth.items() if k not in (*OF_LEVELS, "pilot")})
    for table in OF_LEVELS:
        stated += values(truth.get(table, {}))
    sentences = [f"We assumed that {'; '.join(stated)}."] if stated else []
    sentences = [text.replace("that for", "that, for") for text in sentences]
    if stated:
        sentences.append(
            f"The source is {source}." if source else "[Say where these values come from.]"
        )
    rest = "All other values" if stated else "All values"
    if (pilot := truth.get("pilot")) is None:
        return " ".join([*sentences, f"{rest} were simkit's defaults."])
    name = f" ({Path(pilot).name})" if isinstance(pilot, str | Path) else ""
    return " ".join(
        [*sentences, f"{rest} came from a pilot{name}, drawn anew for each simulated experiment."]
    )


def _value(value: Any) -> str:
    return f"{value:.3g}" if isinstance(value, float) else str(plain(value))


def _in_words(text: str, words: Mapping[str, str]) -> str:
    return re.sub(r"\w+", lambda name: words.get(name[0], name[0]), text)
