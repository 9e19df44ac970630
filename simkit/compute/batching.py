"""Advance many fits side by side, each at its own pace.

A fit is a generator that yields the compiled calls it needs. Calls of the same function and shape
are stacked on a dataset axis, and a fit that finishes hands its place to the next one waiting.
"""

import math
from collections.abc import Callable, Generator, Hashable, Iterable, Iterator
from itertools import batched
from operator import itemgetter
from typing import Any, NamedTuple

import jax
import numpy as np

from simkit.compute import compiling
from simkit.compute.threads import side_by_side

NARROW = 16  # places, for the last few fits of a batch, which may run ten times as long as the rest


class Call(NamedTuple):
    """Its answer is a list, with `function(static, *arguments)` for each of the arguments."""

    function: Callable[..., Any]
    static: Hashable
    arguments: list[tuple[Any, ...]]
    soon: Call | None = None  # like one that is to come, which an idle core can compile meanwhile


type Steps[T] = Generator[Call, list[Any], T]


def default_width() -> int:
    """A core is full with one dataset's chains; an accelerator needs many."""
    return 1 if compiling.on_cpu() else 256


def width_for(fits: int) -> int:
    """A power of 4, so that few shapes are compiled."""
    return min(default_width(), 4 ** math.ceil(math.log(max(fits, 1), 4)))


def drive[T](fits: Iterable[Steps[T]], width: int) -> Iterator[tuple[int, T]]:
    """Yield each fit's number and result as it finishes."""
    waiting = enumerate(fits)
    active: dict[int, tuple[Steps[T], Call]] = {}

    def advance(number: int, fit: Steps[T], answer: Any) -> Iterator[tuple[int, T]]:
        try:
            active[number] = fit, fit.send(answer)
        except StopIteration as stop:
            yield number, stop.value

    while True:
        while len(active) < width and (following := next(waiting, None)):
            yield from advance(*following, None)
        if not active:
            return
        alike: dict[Hashable, list[int]] = {}
        for number, (_, call) in active.items():
            shapes = () if width == 1 else (x.shape for x in jax.tree.leaves(call.arguments))
            alike.setdefault((call.function, call.static, *shapes), []).append(number)
        for numbers in alike.values():
            places = min(width, NARROW) if len(numbers) <= NARROW else width
            answers = _answer([active[number][1] for number in numbers], places)
            for number, answer in zip(numbers, answers, strict=True):
                yield from advance(number, active.pop(number)[0], answer)


def _answer(calls: list[Call], width: int) -> list[list[Any]]:
    function, static, arguments, _ = calls[0]
    if width == 1:
        return [_answer_alone(calls[0])]
    # Empty places repeat the first call, so that the batch keeps one compiled shape.
    padded = [own for call in calls for own in call.arguments] + arguments * (width - len(calls))
    stacked = jax.tree.map(lambda *leaves: np.stack(leaves), *padded)
    answers = jax.device_get(compiling.call(function, static, *stacked, batched=True))
    each = (jax.tree.map(itemgetter(i), answers) for i in range(len(calls) * len(arguments)))
    return list(map(list, batched(each, len(arguments), strict=True)))


def _answer_alone(call: Call) -> list[Any]:
    def answered(job: tuple[Call, tuple[Any, ...]]) -> Any:
        one, own = job
        return jax.tree.map(np.asarray, compiling.call(one.function, one.static, *own))

    jobs = [(one, own) for one in (call, call.soon) if one for own in one.arguments]
    return side_by_side(answered, jobs)[: len(call.arguments)]
