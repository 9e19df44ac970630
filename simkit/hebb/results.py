"""Run an analysis on sets of trials, and gather what it finds as DataTrees."""

from typing import Any

import numpy as np
import xarray as xr

from simkit.data.stacking import as_dataset
from simkit.exclusions import with_loaded_rule
from simkit.hebb import checks, comparison, models, summaries
from simkit.hebb.analysis import Analysis, CompareSettings, FitSettings
from simkit.hebb.awareness import awareness_table
from simkit.hebb.estimation import Fit, check_priors, estimate, priors_of
from simkit.hebb.selection import select
from simkit.inference.batching import Steps, default_width, drive
from simkit.inference.chains import CHAINS
from simkit.seeds import stream
from simkit.settings import plain


def with_loaded_code(analysis: Analysis) -> Analysis:
    """Check the settings, and put each model and function in the place of its name."""
    if isinstance(analysis, FitSettings):
        model = models.find(analysis.model)
        check_priors([model], analysis)
        return with_loaded_rule(analysis.replace(model=model))
    assert isinstance(analysis, CompareSettings)
    return with_loaded_rule(analysis.replace(models=comparison.candidates(analysis)))


def resolved(analysis: Analysis, chance: float, longest_list: float) -> dict[str, Any]:
    """The settings as they are applied, with every default filled in."""
    if isinstance(analysis, FitSettings):
        fitted = [models.find(analysis.model)]
        names: dict[str, Any] = {"model": _name(analysis.model)}
    else:
        assert isinstance(analysis, CompareSettings)
        fitted = comparison.candidates(analysis)
        names = {"models": list(map(_name, analysis.models))}
        if models.NO_LEARNING in fitted:
            fitted.append(models.LAPSE)
    priors = {name: prior for model in fitted for name, prior in priors_of(model, analysis).items()}
    likelihood = analysis.likelihood if longest_list > 1 else "binomial"
    applied = {"priors": priors, "chance": chance, "likelihood": likelihood}
    return dict(plain(analysis)) | names | plain(applied)


def _name(reference: Any) -> str:
    """A user's model must not pass for the built-in one of its name."""
    name = str(plain(reference))
    is_namesake = name in models.BUILT_IN and not models.is_built_in(models.find(reference))
    return f"{name} (your own)" if is_namesake else name


def analyse_parts(
    analysis: Analysis,
    seed: int,
    with_checks: bool,
    every_draw: bool,
    parts: list[tuple[Any, xr.Dataset]],
) -> dict[Any, xr.DataTree]:
    """Each part is labelled with its replication's number or its level's name."""

    def one(label: Any, trials: xr.Dataset) -> Steps[xr.DataTree]:
        number, level = (label, "") if isinstance(label, int) else (1, label)
        selected = select(trials, analysis, stream(seed, number, "sham", level))
        rng = stream(seed, number, "chains", level)
        if isinstance(analysis, CompareSettings):
            compared = yield from comparison.compare_models(selected, analysis, rng)
            compared = compared.sortby(-compared.elpd).assign_attrs(highest_first="elpd")
            nodes = {"comparison": compared}
        else:
            assert isinstance(analysis, FitSettings)
            fit = yield from estimate(models.find(analysis.model), selected, analysis, rng)
            nodes = _fit_nodes(fit, analysis, with_checks, every_draw, rng)
        return xr.DataTree.from_dict(nodes | {"observed_data": _observed(selected)})

    width = min(default_width(), len(parts))
    return {parts[i][0]: tree for i, tree in drive((one(*part) for part in parts), width)}


def _observed(trials: xr.Dataset) -> xr.Dataset:
    about_people = [
        name
        for name in trials.data_vars
        if name in ("group", "awareness") or str(name).startswith("true_")
    ]
    kept = trials[["correct", "items", *about_people]].drop_dims(
        ["parameter", "true_group"], errors="ignore"
    )
    kept.attrs = {
        name: trials.attrs[name] for name in ("notes", "excluded") if name in trials.attrs
    }
    return kept


def _fit_nodes(
    fit: Fit, analysis: FitSettings, with_checks: bool, every_draw: bool, rng: np.random.Generator
) -> dict[str, xr.Dataset]:
    quartiles = np.quantile(fit.trials.cycle.values, (0.25, 0.5, 0.75)).round()
    begun_by = analysis.begun_by or sorted(set(map(int, quartiles)))
    tables = {
        "population": summaries.population_table(fit),
        "natural": summaries.natural_table(fit, begun_by),
        "participants": summaries.participants_table(fit),
        "priors": checks.prior_table(fit),
    }
    if analysis.group:
        tables["contrasts"] = summaries.contrasts_table(fit, begun_by)
    if analysis.awareness:
        tables["awareness"] = awareness_table(fit, rng)
    nodes = {name: as_dataset(table) for name, table in tables.items()}
    nodes["convergence"] = xr.Dataset(fit.convergence)
    nodes["posterior"] = _posterior(fit, every_draw)
    if fit.model.members and fit.model.learns:
        nodes["posterior"].attrs["share_of_learners"] = fit.model.members.share
    if with_checks:
        nodes["checks"] = checks.predictive(fit, rng)
        nodes["participant_draws"] = _participant_draws(fit)
    return nodes


def _by_chain(kept: np.ndarray) -> np.ndarray:
    return kept.reshape(-1, CHAINS, kept.shape[-1]).swapaxes(0, 1)


def _posterior(fit: Fit, every_draw: bool) -> xr.Dataset:
    """Fits that are to be joined keep the same number of evenly spaced draws."""
    draws = (
        fit.posterior.population
        if every_draw
        else {k: _by_chain(x) for k, x in fit.kept_population.items()}
    )
    posterior = xr.Dataset(
        {
            name: (("chain", "draw", "group"), x)
            if x.shape[-1] > 1
            else (("chain", "draw"), x[..., 0])
            for name, x in draws.items()
        }
    )
    coords: dict[str, Any] = {dim: np.arange(posterior.sizes[dim]) for dim in ("chain", "draw")}
    if len(fit.groups) > 1:
        coords["group"] = np.array(fit.groups, object)
    return posterior.assign_coords(coords)


def _participant_draws(fit: Fit) -> xr.Dataset:
    restricted = fit.model.of_members()
    draws = {
        k: np.where(fit.member, x, np.nan) if k in restricted else x for k, x in fit.effects.items()
    }
    dims = ("chain", "draw", "participant")
    variables = {name: (dims, _by_chain(x)) for name, x in (draws | {"member": fit.member}).items()}
    return xr.Dataset(variables, {"participant": fit.trials.participant.values})
