"""Hand parsed arguments to the Python function of the same name."""

import atexit
import contextlib
import gc
import os
import sys
from collections.abc import Collection, Sequence
from typing import Any

import simkit
from simkit import paradigms
from simkit.base.errors import InputError
from simkit.base.settings import nested
from simkit.cli import parser

BAD_INPUT, UNRELIABLE, INTERRUPTED = 2, 3, 130
# Imports and JAX's tracing make millions of objects, which Python would search again and again.
OBJECTS_BETWEEN_COLLECTIONS = 200_000


def main(arguments: Sequence[str] | None = None) -> int:
    arguments = sys.argv[1:] if arguments is None else arguments
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)  # or the last search would delay the end by a second
    command = None
    try:
        options = vars(parser.build(parser.paradigm_named(arguments)).parse_args(arguments))
        command = options.pop("command")
        if command == "simulate":
            return _simulate(**options)
        if command == "datasets":
            return _datasets(**options)
        if command == "figures":
            _say(f"Wrote {', '.join(simkit.figures(**options))} to {options['output']}.")
            return 0
        if command == "init":
            path = simkit.init(**options)
            _say(f"Wrote {path}. Edit it, then check it with: simkit run {path} --dry-run")
            return 0
        if command == "run" and not {"output", "dry_run"} & options.keys():
            raise InputError("Name a folder for the results with -o.")
        if command in parser.ANALYSES:  # their reports take a while, so the answer comes first
            result = getattr(simkit, command)(**options, on_answer=_show)
        else:
            _show(result := getattr(simkit, command)(**options))
    except (InputError, OSError) as error:
        print(f"simkit: {error}", file=sys.stderr)
        return BAD_INPUT
    except KeyboardInterrupt:
        resume = " Run it again to resume." if command == "run" else ""
        print(f"simkit: interrupted.{resume}", file=sys.stderr)
        return INTERRUPTED
    if folder := result.attrs.get("folder"):
        _say(f"\nResults are in {folder}; begin with {os.path.join(folder, 'report.html')}.")
    return 0 if result.attrs.get("converged", 1) else UNRELIABLE


def _simulate(
    paradigm: str, output: str, truth: dict[str, str] | None = None, **design: Any
) -> int:
    values: dict[str, Any] = {"preset": design.pop("preset")} if "preset" in design else {}
    found = paradigms.find(paradigm)
    values |= _truth(truth or {}, found.truth.model_fields)
    common = {name: design.pop(name) for name in ("seed", "replications") if name in design}
    trials = simkit.simulate(
        found.design(**design), found.truth(**values), output=output, paradigm=found, **common
    )
    _say(f"Wrote the trials of {len(set(trials.participant.values)):,} people to {output}.")
    return 0


def _truth(pairs: dict[str, str], tables: Collection[str]) -> dict[str, Any]:
    """A dotted name that begins with none of the truth's `tables` is that of a group's value."""
    values: dict[str, Any] = dict(pairs)
    groups: dict[str, Any] = {}
    for name, text in pairs.items():
        with contextlib.suppress(ValueError):
            values[name] = float(text)
        group, _, last = name.rpartition(".")
        if last == "groups":
            raise InputError("Name a group with its value, as in --truth GROUP.NAME=0.8.")
        if group and group.partition(".")[0] not in tables:
            groups.setdefault(group, {})[last] = values.pop(name)
    values = nested(values)
    for group, own in groups.items():
        values.setdefault("groups", {}).setdefault(group, {}).update(own)
    return values


def _datasets(name: str | None = None, output: str | None = None) -> int:
    if name and not output:
        raise InputError("Name a file for the trials with -o.")
    listing = simkit.datasets()
    if output:
        _say(f"Wrote {len(simkit.datasets(name, output)):,} rows to {output}.")
    for row in listing.itertuples():
        if name in (None, row.name):
            _say(
                f"{row.name} ({row.paradigm}): {row.description}.\n  Credit: {row.credit}. "
                f"Licence: {row.licence}."
            )
    return 0


def _show(result: Any) -> None:
    _say(str(simkit.show(result)))


def _say(text: str) -> None:
    """A console that lacks a letter shows a question mark."""
    encoding = sys.stdout.encoding or "utf-8"
    try:
        print(text.encode(encoding, "replace").decode(encoding), flush=True)
    except BrokenPipeError:  # as under `| head`, which must not keep the results from being written
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
