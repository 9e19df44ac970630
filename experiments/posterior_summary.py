"""Moments of chains, with their Monte Carlo errors."""

import numpy as np
import pandas as pd
from arviz_stats.base import array_stats


def summary(chains):
    x = np.array(list(chains.values()), float)
    columns = {
        "mean": x.mean((1, 2)),
        "sd": x.std((1, 2)),
        "ess_bulk": array_stats.ess(x, method="bulk"),
        "rhat": array_stats.rhat(x),
        "mean_mcse": array_stats.mcse(x, method="mean"),
        "sd_mcse": array_stats.mcse(x, method="sd"),
    }
    return pd.DataFrame(columns, pd.Index(list(chains), name="parameter"))
