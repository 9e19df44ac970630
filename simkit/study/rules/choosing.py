"""From a study's [decision] to its rules, and from those to a sentence."""

import re
from collections.abc import Sequence
from typing import Any

from simkit.base.errors import InputError, refuse_unknown
from simkit.report.text import listed
from simkit.study.rules.base import Rule
from simkit.study.rules.own import OwnRule


def rule_of(section: dict[str, Any], rules: Sequence[type[Rule]]) -> Rule:
    """`rules` are the paradigm's."""
    every: list[type[Rule]] = [*rules, OwnRule]
    named = {rule.name: rule for rule in every}
    settings = dict(section)
    name = settings.pop("rule", OwnRule.name if "function" in settings else None)
    if name is None:
        raise InputError(f"This study needs a [decision] with a rule: {', '.join(named)}.")
    refuse_unknown("rule", [name], named)
    if name == OwnRule.name:
        analyses = list(dict.fromkeys(rule.analysis for rule in rules))
        refuse_unknown(
            "analysis in decision.uses", [settings.setdefault("uses", analyses[0])], analyses
        )
    return named[name](**settings)


def in_words(rules: list[Rule]) -> str:
    """Rules that differ only in a number share a sentence: "by trial 80, 120 or 160"."""
    sentences = list(dict.fromkeys(rule.describe() for rule in rules))
    pieces = [re.split(r"(?<= )(-?\d+(?:\.\d+)?%?)", sentence) for sentence in sentences]
    if len({tuple(own[::2]) for own in pieces}) > 1:
        return "; or ".join(sentences)
    alike = (list(dict.fromkeys(piece)) for piece in zip(*pieces, strict=True))
    return "".join(listed(x, "or") for x in alike)
