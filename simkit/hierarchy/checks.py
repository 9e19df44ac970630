"""How much of a fit's answer comes from its priors, and what those alone would give."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.special import softmax

from simkit.hierarchy.estimation import Fit
from simkit.hierarchy.parameters import labelled
from simkit.hierarchy.people import Drawn, draw_people, noise_from
from simkit.inference.priors import log_density


def prior_table(fit: Fit) -> pd.DataFrame:
    """How far each parameter moved from its prior, and how far other priors would move it.

    Those are all the priors raised to the power 1/2 and 2 (Kallioinen et al. 2024), by reweighting.
    """
    population = {k: x.reshape(-1, x.shape[-1]) for k, x in fit.population.items()}
    priors = {name: parameter.prior for name, parameter in fit.parameters.items()}
    log_prior = log_density(fit.structure.free(population), priors)
    wider, narrower = softmax(-log_prior / 2), softmax(log_prior)
    rows = {}
    for name, values in population.items():
        prior = priors[name].distribution
        for label, x in labelled({name: values}, fit.groups).items():
            rows[label] = {
                "prior": str(priors[name]),
                "shift": (x.mean() - prior.mean()) / prior.std(),
                "contraction": 1 - x.var() / prior.var(),
                "wider_priors": (wider @ x - x.mean()) / x.std(),
                "narrower_priors": (narrower @ x - x.mean()) / x.std(),
            }
    return pd.DataFrame.from_dict(rows, "index").rename_axis("parameter")


def people_from_prior(fit: Fit, count: int, rng: np.random.Generator) -> Iterator[Drawn]:
    """So many experiments with the fit's episodes, each from a population of the priors."""
    structure, episodes = fit.structure, fit.episodes
    drawn = {
        name: fit.parameters[name].prior.distribution.rvs((count, x.shape[-1]), random_state=rng)
        for name, x in structure.free(fit.kept_population).items()
    }
    drawn |= {term.parameter: term.from_free(drawn[term.parameter]) for term in structure.terms}
    columns = structure.columns(episodes)
    for draw in range(count):
        population = {name: x[draw] * np.ones(len(fit.groups)) for name, x in drawn.items()}
        yield draw_people(structure, population, episodes, columns, noise_from(rng, episodes))
