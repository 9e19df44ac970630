"""The default fit, scored as a benchmark scores the other methods."""

import numpy as np
import xarray as xr
from sklearn.metrics import adjusted_rand_score

from simkit.base.errors import TooLittleData
from simkit.category.early import recalls
from simkit.category.fitting.checks import chance_of_right
from simkit.category.fitting.people import people_table
from simkit.category.fresh_people import CategoryJob, fresh_pipeline
from simkit.category.model_analyses import CategoryFitting
from simkit.category.model_settings import FitSettings
from simkit.category.models.base import Model
from simkit.category.pipeline import Pipeline
from simkit.category.prediction import from_fit
from simkit.category.reading.dataset import scored
from simkit.category.records import median_error, true_states
from simkit.experiment.analysis import Experiment
from simkit.experiment.episodes import declared, episodes_of
from simkit.hierarchy.estimation import Fit

DRAWS = 50  # for a person's mean curve


def record_of_fit(job: CategoryJob, run: Pipeline, number: int) -> xr.Dataset:
    """Empty if it fails or does not converge."""
    threshold = run.analysis.label_threshold
    trials = scored(declared(run.trials, {}, {}))
    (fit,) = CategoryFitting(FitSettings()).run([Experiment(trials, number)], job.seed)
    if isinstance(fit, TooLittleData) or not fit.posterior.converged:
        return xr.Dataset()
    people = people_table(fit, threshold)
    true = trials.true_learning_trial.values
    when = people.learning_trial.where(people.p_learner > 0.5).to_numpy()
    covered = (people.learning_trial_lower <= true) & (true <= people.learning_trial_upper)
    states = run.block_states(_mean_rates(fit))
    true_state = true_states(run)
    pairs = [
        (states[..., i][own >= 0], own[own >= 0])
        for i, own in enumerate(true_state.transpose(2, 0, 1))
    ]
    return xr.Dataset(
        {
            "fit_agreement": ("coefficient", [(a == b).mean() for a, b in pairs]),
            "fit_adjusted_rand": ("coefficient", [adjusted_rand_score(a, b) for a, b in pairs]),
            "fit_learning_trial_error": median_error(when, true),
            "fit_learning_trial_coverage": covered[np.isfinite(true)].mean(),
            "fit_fresh": _on_fresh_people(job, fit, number, people.p_learner.mean()),
        }
    )


def _mean_rates(fit: Fit) -> np.ndarray:
    """(person, trial, coefficient)."""
    assert isinstance(fit.model, Model)
    shape = fit.trials["target"].shape
    rates = np.zeros((*shape, 2))
    for draw in np.linspace(0, len(fit.member) - 1, DRAWS).astype(int):
        effects = {name: x[draw] for name, x in fit.effects.items()}
        for index, code in enumerate((1, 0)):
            target = np.full(shape, code)
            rates[..., index] += chance_of_right(
                fit.model, effects, fit.member[draw], target, fit.scale
            )
    return rates / DRAWS


def _on_fresh_people(job: CategoryJob, fit: Fit, number: int, share: float) -> xr.DataArray:
    """A line at the `share` of learners weights both classes equally, as the rivals do."""
    run = fresh_pipeline(job, number)
    try:
        new = run.labelled
    except TooLittleData:
        return xr.DataArray(np.nan)
    trials = declared(run.trials, {}, {})
    fitted = from_fit.of_fit(fit, run.analysis.label_threshold)
    p = from_fit.predicted(fitted, trials, episodes_of(trials), new.cuts, from_fit.FOR_REPLAY)
    figures = []
    for index in range(len(new.cuts)):
        own = new.people_at(index + 1)
        label = new.label[own] == 1
        has_both = len(set(label)) == 2
        figures.append(recalls(label, p[own, index] > share).mean() if has_both else np.nan)
    return xr.DataArray(figures, {"trials": new.cuts})
