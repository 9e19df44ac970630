"""The methods section of any hierarchical analysis."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from simkit.hierarchy.verdict import NO_FROM, YES_FROM
from simkit.inference.diagnostics import MAX_RHAT
from simkit.inference.priors import Prior
from simkit.report.text import count

SAMPLER_TEXT = {"blocked": "a blocked Metropolis-within-Gibbs sampler", "nuts": "NUTS"}
OF_COMPARISON = (
    "Models were compared by leave-one-participant-out predictive accuracy (elpd), with each "
    "person's effects integrated out and Pareto-smoothed importance sampling (Vehtari et al., "
    "2017). The chosen model is the best predictor among those that agree with the verdict on "
    "learning. A model is plausible if that verdict allows it, and it is within max(4, two "
    "standard errors of the difference) of the best such model."
)


def of_model(opening: list[str], applied: dict[str, Any], priors: Mapping[str, Prior]) -> str:
    sentences = [*opening, "Each effect was Normal over participants."]
    if applied["group"]:
        sentences.append(f"Their means, and any share of people, differed by {applied['group']}.")
    listed = ", ".join(f"{name} ~ {prior}" for name, prior in priors.items())
    return " ".join([*sentences, f"The priors were {listed}. Intervals are equal-tailed."])


def of_verdict(model: str, likelihood: str) -> str:
    return (
        f"Whether anyone learns was decided with the {model} model and the {likelihood} "
        "likelihood, by the Savage-Dickey Bayes factor against a share of learners of 0. Learning "
        f"was claimed from {YES_FROM} in favour, and denied from {NO_FROM} against."
    )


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
