"""Command-line options from settings classes, so that each setting is declared once."""

import argparse
from collections.abc import Collection
from typing import Any, Literal, get_args, get_origin

from simkit.base.settings import Settings, flag, forms_of, takes_list, takes_one_at_a_time


class Pairs(argparse.Action):
    """Collect repeated NAME=VALUE options in a dict."""

    def __call__(self, parser: Any, namespace: Any, value: Any, option: str | None = None) -> None:
        name, equals, text = value.partition("=")
        pairs = getattr(namespace, self.dest, {})
        if not equals or name.strip() in pairs:
            parser.error(f"{option} needs NAME=VALUE, with each name once; not {value!r}")
        setattr(namespace, self.dest, pairs | {name.strip(): text.strip()})


def add_settings(
    parser: argparse.ArgumentParser,
    title: str,
    *kinds: type[Settings],
    without: Collection[str] = (),
) -> None:
    """Options that are not given stay out of the namespace, so the class keeps its own defaults."""
    group = parser.add_argument_group(title)
    fields = {k: x for kind in kinds for k, x in kind.model_fields.items() if k not in without}
    for name, field in fields.items():
        forms = forms_of(field)
        origins = [get_origin(form) for form in forms]
        text = field.description or ""
        options: dict[str, Any] = {"metavar": name.split("_")[-1].upper()}
        if field.annotation is bool:
            options = {"action": "store_true"}
        elif dict in origins:
            options = {"action": Pairs, "metavar": "A=B"}
        elif takes_one_at_a_time(field):
            options["action"] = "append"
        elif takes_list(field):
            options |= {"nargs": "+", "action": "extend"}
        elif Literal in origins:
            options = {"choices": get_args(forms[origins.index(Literal)])}
        if isinstance(field.default, str | int | float) and field.annotation is not bool:
            text += f" Default: {field.default}."
        option = flag(name, repeated=dict in origins)
        group.add_argument(
            option, dest=name, default=argparse.SUPPRESS, help=text.replace("%", "%%"), **options
        )
