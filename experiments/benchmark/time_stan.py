"""Run MODEL.stan on a complete TRIALS.csv, with Stan's defaults, one chain after another."""

import json
import resource
import shutil
import sys
import tempfile

import numpy as np
import pandas as pd
from cmdstanpy import CmdStanModel

from simkit.hebb.models import MIXTURE
from simkit.inference.diagnostics import diagnose

model_file, trials_file = sys.argv[1:]
trials = pd.read_csv(trials_file)
sums = trials.groupby(["repeated", "participant", "cycle"])[["correct", "items"]].sum()
filler, repeated = (sums.correct[side].unstack().to_numpy() for side in (0, 1))
effects = MIXTURE.all_effects
data = {
    "N": filler.shape[0],
    "C": filler.shape[1],
    "filler_items": sums["items"][0].unique().item(),
    "repeated_items": sums["items"][1].unique().item(),
    "filler": filler,
    "repeated": repeated,
    "x": np.linspace(0, 1, filler.shape[1]),
    "mean_location": [effect.mean_prior[0] for effect in effects],
    "mean_scale": [effect.mean_prior[1] for effect in effects],
    "sd_scale": [effect.sd_prior for effect in effects],
}


def children_seconds():
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


with tempfile.TemporaryDirectory() as folder:
    model = CmdStanModel(stan_file=shutil.copy(model_file, folder))
    start = children_seconds()
    fit = model.sample(data, chains=4, parallel_chains=1, seed=1, show_progress=False)
    seconds = children_seconds() - start
wanted = [name.startswith(("learner_share", "effect_")) for name in fit.column_names]
found = diagnose(fit.draws()[..., wanted].T)
print(json.dumps({"min_ess": found.ess_bulk.min(), "seconds": seconds, "max_rhat": found.max_rhat}))
