"""The methods section of any hierarchical analysis."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from simkit.inference.diagnostics import MAX_RHAT
from simkit.inference.priors import Prior
from simkit.report.text import count

SAMPLER_TEXT = {"blocked": "a blocked Metropolis-within-Gibbs sampler", "nuts": "NUTS"}
OF_COMPARISON = (
    "Models were compared by leave-one-participant-out predictive accuracy (elpd), with each "
    "person's effects integrated out and Pareto-smoothed importance sampling (Vehtari et al., "
    "2017). The chosen model is the simplest within max(4, two standard errors of the difference) "
    "of the best."
)


def of_model(opening: list[str], applied: dict[str, Any], priors: Mapping[str, Prior]) -> str:
    sentences = [*opening, "Each effect was Normal over participants."]
    if applied["group"]:
        sentences.append(f"Their means, and any share of people, differed by {applied['group']}.")
    listed = ", ".join(f"{name} ~ {prior}" for name, prior in priors.items())
    return " ".join([*sentences, f"The priors were {listed}. Intervals are equal-tailed."])


def of_sampler(applied: dict[str, Any]) -> str:
    return (
        f"Four chains of {SAMPLER_TEXT[applied['sampler']]} ran from dispersed starts. The "
        f"standard of convergence was an R-hat below {MAX_RHAT}, and bulk and tail effective "
        f"sample sizes of at least {applied['min_ess']:,}, for every population parameter "
        "(Vehtari et al., 2021)."
    )


def of_convergence(fits: pd.DataFrame) -> list[str]:
    """What was reached, from one row for each fit that ran."""
    if fits.empty:
        return []
    met = int(fits.converged.sum())
    if len(fits) == 1:
        outcome = "The fit met the standard of convergence" if met else "The fit did not converge"
    else:
        outcome = f"Of {count(len(fits), 'fit')}, {met:,} met the standard of convergence"
    return [
        f"{outcome}: the largest R-hat was {fits.max_rhat.max():.3f}, and the smallest effective "
        f"sample size {fits.min_ess.min() // 1:,.0f}."
    ]
