"""Ways into the middle of simkit, for tests of its parts."""

from pathlib import Path

from simkit import paradigms
from simkit.experiment.analysis import Experiment
from simkit.experiment.layout import Layout
from simkit.hebb.task import TASK
from simkit.hierarchy import problem
from simkit.hierarchy.likelihoods import BETA_BINOMIAL, BINOMIAL
from simkit.hierarchy.structure import Structure
from simkit.study.prepared import kind_of, prepare


def prepared(study, folder=Path()):
    paradigm = paradigms.find(study.paradigm, folder)
    return prepare(kind_of(study, paradigm, folder), paradigm, folder)


def hebb_problem(model, trials, scale, *, correlated):
    """As the samplers take it: one group, and the default priors."""
    likelihood = (BETA_BINOMIAL if correlated else BINOMIAL).for_lists(trials["items"].max())
    structure = Structure(model, Layout())
    parameters = structure.parameters(likelihood)
    return problem.build(TASK, structure, likelihood, trials, scale=scale, parameters=parameters)


def selected(analysis, trials):
    """As they would be fitted."""
    return analysis.select(Experiment(trials), seed=0).trials
