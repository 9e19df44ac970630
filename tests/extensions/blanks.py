"""A likelihood from outside the package: now and then a whole list is lost."""

import jax.numpy as jnp
from jax.scipy.special import gammaln

from simkit import Beta, Likelihood, Parameter


class Blanks(Likelihood):
    name = "blanks"
    parameters = (Parameter("blank_rate", Beta(1, 9), truth=0.1),)

    def log_probability(self, correct, items, hit, miss, shared):
        rate, wrong = shared["blank_rate"], items - correct
        ways = gammaln(items + 1) - gammaln(correct + 1) - gammaln(wrong + 1)
        recalled = jnp.log1p(-rate) + ways + correct * jnp.log(hit) + wrong * jnp.log(miss)
        return jnp.where(correct == 0, jnp.logaddexp(jnp.log(rate), recalled), recalled)

    def draw(self, accuracy, items, shared, rng):
        is_recalled = rng.uniform(size=items.shape) >= shared["blank_rate"]
        return rng.binomial(items, accuracy) * is_recalled


BLANKS = Blanks()
