"""The default category model in NumPyro, from docs/category-models.md; and simkit beside it.

    python category_numpyro.py [DRAWS]

Both fit one simulated experiment of the paper's design, on one core. Neither is timed while it
compiles.
"""

import sys

import jax
import jax.numpy as jnp
import numpy as np
import numpyro
import numpyro.distributions as dist
import pandas as pd
import processor_time
from jax.nn import sigmoid
from posterior_summary import summary

import simkit
from simkit.category import Design, Truth

EFFECTS = ["start", "preference", "drift", "halfway", "slowness", "plateau"]
MEAN_LOCATION = np.array([-3, 0, 0, -1, -1.5, 1])
MEAN_SCALE = np.array([1.5, 1, 0.75, 1.5, 1.5, 1.5])
SD_SCALE = np.array([1, 1, 0.5, 1.5, 1, 1.5])
WARM_UP, SEEDS = 1000, range(1, 9)


def model(target, response):
    """Both are (trial, person). The class is summed out."""
    trials, people = target.shape
    share = numpyro.sample("improver_share", dist.Beta(1, 1))
    mean = numpyro.sample("mean", dist.Normal(MEAN_LOCATION, MEAN_SCALE))
    sd = numpyro.sample("sd", dist.HalfNormal(SD_SCALE))
    scores = numpyro.sample("scores", dist.Normal().expand([len(EFFECTS), people]))
    start, preference, drift, halfway, slowness, plateau = mean[:, None] + sd[:, None] * scores
    x = np.linspace(0, 1, trials)[:, None]
    g, odds = 5 * x / (1 + 4 * x), np.log(target.mean() / (1 - target.mean()))
    says_target = (1 - g) * sigmoid(preference) + g * sigmoid(preference + drift * odds)
    guess = jnp.where(response == 1, says_target, 1 - says_target)
    first = sigmoid(start)
    last = 0.25 + 0.75 * jnp.maximum(sigmoid(plateau), first)
    since = np.log(np.maximum(x, 1e-30)) - jax.nn.log_sigmoid(halfway)
    progress = sigmoid(since * (1 + jnp.exp(-slowness)))

    def log_likelihood(known):
        return jnp.log(known * (target == response) + (1 - known) * guess + 1e-30).sum(0)

    improving = jnp.log(share) + log_likelihood(first + (last - first) * progress)
    staying = jnp.log1p(-share) + log_likelihood(first)
    numpyro.factor("trials", jnp.logaddexp(improving, staying).sum())


def in_numpyro(trials, draws, seed):
    run = numpyro.infer.MCMC(
        numpyro.infer.NUTS(model),
        num_warmup=WARM_UP,
        num_samples=draws,
        num_chains=4,
        chain_method="sequential",
        progress_bar=False,
    )
    run.run(jax.random.key(seed), trials.target.values.T, trials.response.values.T)
    found = run.get_samples(group_by_chain=True)
    print("NumPyro's divergences:", int(run.get_extra_fields()["diverging"].sum()))
    chains = {"improver_share": found["improver_share"]}
    for moment in ("mean", "sd"):
        chains |= {f"{name}_{moment}": found[moment][..., i] for i, name in enumerate(EFFECTS)}
    return chains


def in_simkit(trials, seed):
    posterior = simkit.fit(trials, seed=seed, progress=False)["posterior"]
    return {name: posterior[name].values for name in posterior.data_vars}


def timed(name, sampler, *arguments):
    """The summary, and the smallest effective sample with its seconds."""
    start = processor_time.seconds()
    chains = sampler(*arguments)
    seconds = processor_time.seconds() - start
    found = summary(chains)
    print(f"{name}: smallest ESS {found.ess_bulk.min():.0f} in {seconds:.1f} s", flush=True)
    return found, (found.ess_bulk.min(), seconds)


def rate(runs):
    ess, seconds = np.transpose([figures for _, figures in runs])
    return np.median(ess) / seconds.mean()


draws = int(sys.argv[1]) if sys.argv[1:] else 1000
trials = simkit.simulate(Design(), Truth(model="plateau"), seed=1)
in_simkit(trials, 0)
ours = [timed(f"simkit, seed {seed}", in_simkit, trials, seed) for seed in SEEDS]
peers = [timed(f"NumPyro, seed {seed}", in_numpyro, trials, draws, seed) for seed in (0, 1)]
print(f"Effective samples a second: {rate(ours):.1f} and {rate(peers):.2f}")
theirs = peers[0][0]
found = ours[0][0]
both = pd.concat({"simkit": found, "numpyro": theirs}, axis=1)
for moment in ("mean", "sd"):
    error = np.hypot(found[f"{moment}_mcse"], theirs[f"{moment}_mcse"])
    both["errors apart", moment] = (found[moment] - theirs[moment]) / error
print(both.round(2).to_string())
