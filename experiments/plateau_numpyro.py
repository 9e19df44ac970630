"""The default Hebb model in NumPyro, transcribed from docs/hebb.md. It shares no code with simkit.

    python plateau_numpyro.py trials.csv score_weights.csv -o population.csv

It needs whole data with one list length. The weights are those that `simkit fit` holds fixed.
"""

import argparse
import json

import jax
import jax.numpy as jnp
import numpy as np
import numpyro
import numpyro.distributions as dist
import pandas as pd
import processor_time
from jax.nn import log_sigmoid, sigmoid
from posterior_summary import summary
from scipy import optimize, special, stats

EFFECTS = ["baseline", "trend", "bend", "lead", "onset", "slowness", "plateau"]
MEAN_LOCATION = np.array([0, 0, 0, 0, 0, -2.2, 1])
MEAN_SCALE = np.array([1.5, 0.5, 0.3, 0.3, 1.5, 1.5, 1.5])
SD_SCALE = np.array([1, 0.5, 0.2, 0.4, 1.5, 1, 1])
LIMIT, STEP = 12, 0.01  # of the table of log probabilities, in logits of the accuracy


def score_table(weights):
    items, total = len(weights) - 1, 1 / weights.item_correlation.iloc[0] - 1
    scores = np.arange(items + 1)

    def chances(centre):
        shapes = total * special.expit([centre, -centre])
        each = weights.weight.to_numpy() * stats.betabinom(items, *shapes).pmf(scores)
        return each / each.sum()

    def gap(centre, logit):
        each = chances(centre)
        return np.log(each @ scores / (each @ scores[::-1])) - logit

    logits = np.arange(-LIMIT, LIMIT + 2 * STEP, STEP)
    return np.log([chances(optimize.brentq(gap, -20, 20, (x,))) for x in logits])


def summed_tables(trials, table, repeated):
    """(cycle, person, logit): the log-likelihood of a cycle's lists of one kind."""
    rows = trials[trials.repeated == repeated]
    counts = pd.crosstab([rows.cycle, rows.participant], rows.correct)
    counts = counts.reindex(columns=range(table.shape[1]), fill_value=0).to_numpy()
    return jnp.asarray((counts @ table.T).reshape(trials.cycle.nunique(), -1, len(table)))


def log_likelihood(tables, logit):
    place = (jnp.clip(logit, -LIMIT, LIMIT) + LIMIT) / STEP
    below = jnp.floor(place).astype(int)
    low, high = (jnp.take_along_axis(tables, i[..., None], -1)[..., 0] for i in (below, below + 1))
    return (low + (place - below) * (high - low)).sum(0)


def observe(effects, share_logit, fillers, repeated):
    """With the class summed out."""
    baseline, trend, bend, lead, onset, slowness, plateau = effects
    x = jnp.linspace(0, 1, len(fillers))[:, None]
    filler = baseline + trend * x + bend * 9 * x * (1 - x) / (1 + 3 * x)
    since = jnp.maximum(x - x[-2] * sigmoid(onset), 0)
    removed = (0.25 + 0.75 * sigmoid(plateau)) * (1 - 0.1 ** (since / (2 * sigmoid(slowness))))
    miss = jnp.maximum(sigmoid(-filler - lead) * (1 - removed), 1e-7)
    learning = log_sigmoid(share_logit) + log_likelihood(repeated, jnp.log1p(-miss) - jnp.log(miss))
    flat = log_sigmoid(-share_logit) + log_likelihood(repeated, filler + lead)
    numpyro.factor(
        "trials", (log_likelihood(fillers, filler) + jnp.logaddexp(learning, flat)).sum()
    )


def model(fillers, repeated):
    people = fillers.shape[1]
    share = numpyro.sample("learner_share", dist.Beta(1, 1))
    mean = numpyro.sample("mean", dist.Normal(MEAN_LOCATION, MEAN_SCALE))
    sd = numpyro.sample("sd", dist.HalfNormal(SD_SCALE))
    baseline = numpyro.sample("baseline", dist.Normal(mean[0], sd[0]).expand([people]))
    scores = numpyro.sample("scores", dist.Normal().expand([6, people]))
    others = mean[1:, None] + sd[1:, None] * scores
    observe([baseline, *others], jnp.log(share / (1 - share)), fillers, repeated)


def by_name(draws):
    chains = {"learner_share": draws["learner_share"]}
    for moment in ("mean", "sd"):
        chains |= {f"{name}_{moment}": draws[moment][..., i] for i, name in enumerate(EFFECTS)}
    return chains


def command_line(description):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("trials")
    parser.add_argument("weights")
    parser.add_argument("-o", "--output", required=True)
    parser.add_argument("--draws", type=int, default=3000)
    parser.add_argument("--seed", type=int, default=0)
    return parser.parse_args()


def sample(options, model, arguments, by_name):
    run = numpyro.infer.MCMC(
        numpyro.infer.NUTS(model),
        num_warmup=1000,
        num_samples=options.draws,
        num_chains=4,
        chain_method="sequential",
        progress_bar=False,
    )
    start = processor_time.seconds()
    run.run(jax.random.key(options.seed), *arguments)
    found = summary(by_name(run.get_samples(group_by_chain=True)))
    found.to_csv(options.output, float_format="%.5g")
    divergences = int(run.get_extra_fields()["diverging"].sum())
    seconds = processor_time.seconds() - start
    print(
        json.dumps(
            {"min_ess": found.ess_bulk.min(), "seconds": seconds, "divergences": divergences}
        )
    )


if __name__ == "__main__":
    options = command_line(__doc__)
    table, trials = score_table(pd.read_csv(options.weights)), pd.read_csv(options.trials)
    sample(options, model, [summed_tables(trials, table, k) for k in (0, 1)], by_name)
