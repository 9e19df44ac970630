"""A Hebb job's stored draws, beside the truth that its design can show."""

from collections.abc import Iterable, Sequence

import numpy as np
import xarray as xr

from simkit.data.table import levels
from simkit.hebb.population import (
    Population,
    has_onset,
    is_shared,
    labelled,
    natural,
    readable,
    share_begun,
)
from simkit.study.hebb_job import HebbJob


def group_order(job: HebbJob) -> list[str]:
    """The order of a fit's groups."""
    return levels(np.array(list(job.world.values), object))[1]


def drawn(job: HebbJob, records: xr.Dataset, begun_by: Iterable[int] = ()) -> Population:
    """Parameters and natural quantities, each as (replication, draw, group or 1)."""
    draws = records.draws.transpose("parameter", "replication", "draw", "group").values.astype(
        float
    )
    population = {
        str(name): x[..., :1] if is_shared(name) else x
        for name, x in zip(records.parameter.values, draws, strict=True)
    }
    return population | readable(job.analysis.model, population, job.scale, begun_by)


def true(job: HebbJob, numbers: Sequence[int], begun_by: Iterable[int] = ()) -> Population:
    """Whatever has a true value, each as (replication, group or 1)."""
    world, last_onset = job.world, job.design.cycles - 1
    order = [list(world.values).index(group) for group in group_order(job)]
    each = [world.population(job.seed, int(number)) for number in numbers]
    shape = (len(each), len(order))
    population = {
        name: np.reshape([one[name][order] for one in each], shape) for name in world.model.truth
    }
    values = population | natural(world.model, population, world.scale, until=last_onset)
    if has_onset(world.model):
        # Someone who would begin only after the experiment is, within it, a non-learner.
        shares = dict.fromkeys(_share_names(job), last_onset)
        for name, cycle in (shares | {f"begun_by_{k}": k for k in begun_by}).items():
            values[name] = share_begun(world.model, population, world.scale, min(cycle, last_onset))
    elif not world.model.learns:
        values |= dict.fromkeys(
            [*_share_names(job), *(f"begun_by_{k}" for k in begun_by)], np.zeros(shape)
        )
    for name, x in values.items():
        effect = name.removesuffix("_mean").removesuffix("_sd")
        if world.model.members and effect in world.model.of_members():
            x = np.where(population[world.model.members.share] > 0, x, np.nan)
        if is_shared(name):
            x = np.where(np.ptp(x, axis=1, keepdims=True) == 0, x[:, :1], np.nan)
        values[name] = x if name == effect or same_scale(job, effect) else x * np.nan
    return values


def _share_names(job: HebbJob) -> set[str]:
    """What the true and the fitted model call their share of learners."""
    both = (job.world.model, job.analysis.model)
    return {model.members.share for model in both if model.members and model.learns}


def same_scale(job: HebbJob, effect: str) -> bool:
    """Whether an effect's logit means the same in the truth and in the fit."""
    truth, fitted = job.world.scale, job.scale
    fields = [
        "span",
        "chance",
        *(
            name
            for name in truth._fields
            if name.endswith(f"_{effect}") and name[:4] in ("min_", "max_")
        ),
    ]
    return all(getattr(truth, name) == getattr(fitted, name) for name in fields)


def pairs(job: HebbJob, records: xr.Dataset) -> dict[str, tuple[np.ndarray, np.ndarray]]:
    """For each labelled quantity, draws as (replication, draw) and true values, or NaN."""
    groups, begun_by = group_order(job), job.analysis.begun_by or ()
    truths = labelled(true(job, records.replication.values, begun_by), groups)
    nothing = np.full(records.sizes["replication"], np.nan)
    return {
        name: (x, truths.get(name, nothing))
        for name, x in labelled(drawn(job, records, begun_by), groups).items()
    }
