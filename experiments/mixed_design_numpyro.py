"""A mixed design in NumPyro, transcribed from docs/designs.md. It shares no code with simkit.

    python mixed_design_numpyro.py trials.csv score_weights.csv -o population.csv

It is `simkit fit --group group --within condition --covariate span`. Episodes may be missed, but
those that are there must be whole.
"""

import jax.numpy as jnp
import numpyro
import numpyro.distributions as dist
import pandas as pd
import plateau_numpyro as plain
from plateau_numpyro import EFFECTS, MEAN_LOCATION, MEAN_SCALE, SD_SCALE

options = plain.command_line(__doc__)
trials, weights = pd.read_csv(options.trials), pd.read_csv(options.weights)
episodes = trials.groupby(["condition", "participant"], as_index=False).first()
cell, CELLS = pd.factorize(episodes.group + ", " + episodes.condition, sort=True)
person, PEOPLE = pd.factorize(episodes.participant)
spans = episodes.groupby("participant").span.first()
span = ((episodes.span - spans.mean()) / spans.std()).to_numpy()


def tables(repeated):
    each = [
        plain.summed_tables(rows, plain.score_table(weights[weights.condition == name]), repeated)
        for name, rows in trials.groupby("condition")
    ]
    return jnp.concatenate(each, 1)


def share_logit():
    share = numpyro.sample("share", dist.Beta(1, 1).expand([len(CELLS)]))
    slope = numpyro.sample("share_slope", dist.Normal(0, 1))
    phi = jnp.sqrt(1 - numpyro.sample("share_consistency", dist.Beta(2, 2)))
    quantile = numpyro.sample("quantile", dist.Uniform().expand([len(PEOPLE)]))
    bridge = jnp.log(jnp.sin(phi * jnp.pi * quantile) / jnp.sin(phi * jnp.pi * (1 - quantile)))
    return (jnp.log(share / (1 - share))[cell] + slope * span + bridge[person]) / phi


def model(fillers, repeated):
    means = dist.Normal(MEAN_LOCATION, MEAN_SCALE).expand([len(CELLS), 7])
    mean = numpyro.sample("mean", means)
    slope = numpyro.sample("slope", dist.Normal(0, SD_SCALE / 2))
    sd = numpyro.sample("sd", dist.HalfNormal(SD_SCALE))
    consistency = numpyro.sample("consistency", dist.Beta(2, 2).expand([7]))
    trait = numpyro.sample("trait", dist.Normal().expand([len(PEOPLE), 7]))
    centre = mean[cell] + slope * span[:, None] + sd * jnp.sqrt(consistency) * trait[person]
    scatter = sd * jnp.sqrt(1 - consistency)
    effects = centre + scatter * numpyro.sample("noise", dist.Normal().expand(centre.shape))
    plain.observe(effects.T, share_logit(), fillers, repeated)


def by_name(draws):
    chains = {f"learner_share[{x}]": draws["share"][..., i] for i, x in enumerate(CELLS)}
    chains["learner_share_per_span"] = draws["share_slope"]
    chains["learner_share_consistency"] = draws["share_consistency"]
    for e, name in enumerate(EFFECTS):
        chains |= {f"{name}_mean[{x}]": draws["mean"][..., i, e] for i, x in enumerate(CELLS)}
        chains[f"{name}_sd"] = draws["sd"][..., e]
        chains[f"{name}_per_span"] = draws["slope"][..., e]
        chains[f"{name}_consistency"] = draws["consistency"][..., e]
    return chains


plain.sample(options, model, [tables(0), tables(1)], by_name)
