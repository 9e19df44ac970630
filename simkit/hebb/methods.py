"""The methods section of a Hebb analysis."""

from typing import Any

import pandas as pd

from simkit import __version__
from simkit.inference import priors
from simkit.inference.diagnostics import MAX_RHAT
from simkit.report.text import count

MODEL_TEXT = {
    "mixture": "a hierarchical mixture of learners, each with an onset, a rate and an asymptote, "
    "and non-learners (Musfeld et al., 2023)",
    "onset": "a hierarchical model in which everyone learns, each with an onset, a rate and an "
    "asymptote (the learner of Musfeld et al., 2023)",
    "gradual": (
        "a hierarchical model in which the repeated list gains steadily from the first cycle"
    ),
    "no-learning": "a hierarchical model in which the repeated list does not differ from fillers",
    "lapse": "a hierarchical mixture in which nobody learns but some people lapse",
}
SAMPLER_TEXT = {"blocked": "a blocked Metropolis-within-Gibbs sampler", "nuts": "NUTS"}


def of_fits(settings: dict[str, Any]) -> list[str]:
    """From the settings as they were applied."""
    names = settings.get("models") or [settings["model"]]
    described = "; and ".join(MODEL_TEXT.get(name, f"the model {name}") for name in names)
    used = dict(settings["priors"])
    if settings["likelihood"] == "binomial":
        del used["item_correlation"]
    model = [
        f"Scores were analysed with simkit {__version__}, using {described}.",
        f"The likelihood was {settings['likelihood']}, with chance at {settings['chance']:g}.",
    ]
    if {"onset", "mixture"} & set(names):
        model.append(f"Rates lay between {settings['min_rate']:g} and {settings['max_rate']:g}.")
    if {"onset", "mixture", "lapse"} & set(names):
        low, high = settings["min_asymptote"], settings["max_asymptote"]
        model.append(f"Asymptotes lay between {low:g} and {high:g}.")
    model.append("Each effect was Normal over participants.")
    if settings["group"]:
        model.append(f"Their means, and any share of people, differed by {settings['group']}.")
    listed = ", ".join(f"{name} ~ {priors.describe(name, x)}" for name, x in used.items())
    text = [
        " ".join([*model, f"The priors were {listed}. Intervals are equal-tailed."]),
        f"Four chains of {SAMPLER_TEXT[settings['sampler']]} ran from dispersed starts. The "
        f"standard of convergence was an R-hat below {MAX_RHAT}, and bulk and tail effective "
        f"sample sizes of at least {settings['min_ess']:,}, for every population parameter "
        "(Vehtari et al., 2021).",
    ]
    if "models" in settings:
        text.append(_of_comparison(names))
    return text + of_selection(settings)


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


def of_selection(settings: dict[str, Any]) -> list[str]:
    rules = []
    if settings["min_filler_accuracy"] > 0:
        rules.append(f"filler accuracy below {settings['min_filler_accuracy']:g}")
    if settings["max_filler_accuracy"] < 1:
        rules.append(f"filler accuracy above {settings['max_filler_accuracy']:g}")
    if settings["min_trials"] > 1:
        rules.append(f"fewer than {settings['min_trials']} trials")
    if settings["exclude"]:
        rules.append(f"the rule {settings['exclude']}")
    text = [f"Anyone was to be excluded for {' or '.join(rules)}."] if rules else []
    if settings["sham"]:
        text.append(
            "This is a sham analysis: the repeated list was removed, and in each cycle a filler "
            "drawn at random took its place, so any learning found is false."
        )
    return text


def _of_comparison(names: list[str]) -> str:
    text = (
        "Models were compared by leave-one-participant-out predictive accuracy (elpd), with each "
        "person's effects integrated out and Pareto-smoothed importance sampling (Vehtari et al., "
        "2017). The chosen model is the simplest within max(4, two standard errors of the "
        "difference) of the best."
    )
    if "no-learning" in names and "lapse" not in names:
        text += (
            " No-learning was credited with the better of its fits with and without a class of "
            "people who lapse, wherever that could alter the choice."
        )
    return text
