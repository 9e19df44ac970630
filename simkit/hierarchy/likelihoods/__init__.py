"""The built-in likelihoods, and how one is found by its name."""

from simkit.base.user_code import find_object
from simkit.hierarchy.likelihoods.base import Likelihood
from simkit.hierarchy.likelihoods.beta_binomial import BETA_BINOMIAL, BINOMIAL
from simkit.hierarchy.likelihoods.empirical import EMPIRICAL

LIKELIHOODS = {likelihood.name: likelihood for likelihood in (EMPIRICAL, BETA_BINOMIAL, BINOMIAL)}


def find_likelihood(reference: object) -> Likelihood:
    return find_object(reference, "likelihood", LIKELIHOODS, Likelihood)
