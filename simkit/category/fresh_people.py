"""How well a replication's classifiers really do: on people whom they have not seen."""

import numpy as np
import xarray as xr

from simkit.category.analyses import CategoryAnalysis
from simkit.category.classifiers import train
from simkit.category.early import recalls, usable_cuts
from simkit.category.pipeline import Pipeline
from simkit.category.simulator import CategorySimulator
from simkit.experiment.analysis import Experiment
from simkit.study.job import Job

FRESH_PEOPLE = 2000

type CategoryJob = Job[CategorySimulator, CategoryAnalysis]


def fresh_pipeline(job: CategoryJob, number: int) -> Pipeline:
    trials = job.analysis.observed(job.simulator.fresh(FRESH_PEOPLE, number, job.seed))
    return job.analysis.pipeline(
        Experiment(trials.isel(replication=0, drop=True), number), job.seed
    )


def on_fresh_people(job: CategoryJob, run: Pipeline, number: int) -> xr.DataArray:
    """The balanced accuracy of classifiers trained on the whole sample."""
    settings = job.analysis.settings
    data, new = run.labelled, fresh_pipeline(job, number).labelled

    def accuracy(name: str, blocks: int) -> float:
        if blocks > len(new.cuts):
            return np.nan
        features, labels = new.at(blocks)
        if len(set(labels)) < 2:
            return np.nan
        model = train(name, *data.at(blocks), settings.preset, run.seed)
        return float(recalls(labels, model.predict(features)).mean())

    names = np.array(list(dict.fromkeys(settings.classifiers)), object)
    possible = usable_cuts(data, settings.folds)
    figures = [[accuracy(name, blocks) for blocks in possible] for name in names]
    return xr.DataArray(figures, {"classifier": names, "trials": data.cuts[np.array(possible) - 1]})
