"""What a fit or a comparison found, and how, in words."""

from typing import Any

import numpy as np
import xarray as xr

from simkit import __version__
from simkit.inference import priors
from simkit.inference.diagnostics import MAX_RHAT, MIN_ESS
from simkit.report.display import table
from simkit.report.text import count, percent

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


def converged(tree: xr.DataTree) -> bool:
    return bool(
        tree["comparison" if "comparison" in tree.children else "convergence"]["converged"].all()
    )


def answers(each: dict[Any, xr.DataTree], dim: str | None, by: str | None) -> str:
    if dim == "replication":
        done = sum(map(converged, each.values()))
        return f"{count(len(each), 'replication')} analysed; {done} converged."
    return "\n".join(f"{by} = {label}: " * bool(by) + answer(tree) for label, tree in each.items())


def answer(tree: xr.DataTree) -> str:
    found = _compared(tree) if "comparison" in tree.children else _fitted(tree)
    return found if converged(tree) else f"Not converged, so do not rely on this. {found}"


def _fitted(tree: xr.DataTree) -> str:
    rows = table(tree, "population").set_index("parameter").to_dict("index")
    rows |= table(tree, "natural").set_index("quantity").to_dict("index")
    groups = tree["posterior"].coords["group"].values if "group" in tree["posterior"].dims else [""]
    sentences = []
    for group in groups:
        own = {str(k).removesuffix(f"[{group}]"): row for k, row in rows.items()}
        parts = []
        if share := own.get("learner_share"):
            parts.append(f"an estimated {percent(share)} of people learn the repeated list")
        if onset := own.get("onset_cycle"):
            parts.append(f"the typical learner begins at cycle {_number(onset)}")
        if mastery := own.get("cycles_to_mastery"):
            parts.append(f"mastery takes {_number(mastery)} cycles from there")
        if gain := own.get("gain_per_cycle"):
            parts.append(f"the repeated list gains {_number(gain, 3)} logits a cycle")
        if not parts and (baseline := own.get("baseline_accuracy")):
            parts.append(f"the typical person's accuracy is {percent(baseline)} at the start")
        text = "; ".join(parts) or "the population's parameters are in the table"
        sentences.append(f"In {group}, {text}." if group else f"{text[0].upper()}{text[1:]}.")
    return " ".join(sentences)


def _number(row: Any, digits: int = 1) -> str:
    return "{:.{d}f} ({:.{d}f} to {:.{d}f})".format(
        row["mean"], row["lower"], row["upper"], d=digits
    )


def _compared(tree: xr.DataTree) -> str:
    models = table(tree, "comparison")
    chosen, best = models[models.chosen].iloc[0], models.iloc[0]
    text = f"The chosen model is {chosen.model}"
    if chosen.model != best.model:
        text += (
            f": {best.model} is ahead by {-chosen.difference:.1f} "
            f"(SE {chosen.difference_se:.1f}) in predictive accuracy, too little to prefer it"
        )
    else:
        second = models.iloc[1]
        text += (
            f", ahead of {second.model} by {-second.difference:.1f} (SE {second.difference_se:.1f})"
        )
    if models.learns.all():
        return text + "."
    return f"{'There is' if chosen.learns else 'There is no clear'} evidence of learning. {text}."


def verdict(tree: xr.DataTree) -> str:
    found = {name: value.item() for name, value in tree["convergence"].data_vars.items()}
    text = (
        f"After {found['draws']:,} draws in each of four chains, the largest R-hat is "
        f"{found['max_rhat']:.3f} (it must be below {MAX_RHAT}) and the smallest effective sample "
        f"size is {found['min_ess']:,.0f} (it must be at least {MIN_ESS})."
    )
    if found["divergences"]:
        text += (
            f" NUTS had {count(found['divergences'], 'divergence')}; compare it with the blocked "
            "sampler."
        )
    if found["converged"]:
        return f"The fit converged. {text}"
    worst = table(tree, "population").sort_values("ess_bulk").parameter.iloc[0]
    return (
        f"The fit did not converge. {text} The slowest parameter is {worst}. Run it again with "
        f"--max-draws {max(4 * found['draws'], 40_000)}. If that fails too, the data say little "
        "about it: give it a narrower --prior, or fit a simpler --model."
    )


def what_was_read(trials: xr.Dataset) -> list[str]:
    seen = np.isfinite(trials["correct"].values)
    people, cycles, _ = seen.shape
    items = np.unique(trials["items"].values[seen]).astype(int)
    lengths = count(items[0], "item") if len(items) == 1 else f"{items[0]} to {items[-1]} items"
    text = (
        f"{count(people, 'person', 'people')}, {cycles} cycles and {count(seen.sum(), 'trial')} "
        f"({seen[..., -1].sum():,} of the repeated list) of {lengths}. "
    )
    if seen.all():
        text += "Nothing is missing."
    else:
        text += (
            f"Missing: {count((~seen[..., -1]).sum(), 'trial')} of the repeated list, and "
            f"{count((~seen[..., :-1]).sum(), 'filler')} short of {seen.shape[-1] - 1} a cycle. "
            f"{count((~seen[:, -1].any(-1)).sum(), 'person', 'people')} had no trial in the last "
            "cycle."
        )
    if excluded := trials.attrs.get("excluded"):
        text += f" The exclusion rules left out {count(excluded, 'person', 'people')} more."
    if "group" in trials:
        names, sizes = np.unique(trials["group"].values, return_counts=True)
        text += (
            " Groups: " + ", ".join(f"{n} ({k})" for n, k in zip(names, sizes, strict=True)) + "."
        )
    return [text, *trials.attrs.get("notes", "").splitlines()]


def methods(settings: dict[str, Any]) -> list[str]:
    """A methods section, from resolved settings."""
    names = settings.get("models") or [settings["model"]]
    described = [MODEL_TEXT.get(name, f"the model {name}") for name in names]
    used = {
        k: x
        for k, x in settings["priors"].items()
        if k != "item_correlation" or settings["likelihood"] != "binomial"
    }
    sampler = (
        "a blocked Metropolis-within-Gibbs sampler" if settings["sampler"] == "blocked" else "NUTS"
    )
    text = [
        f"Scores were analysed with simkit {__version__}, using {'; and '.join(described)}. The "
        f"likelihood was {settings['likelihood']}, with chance at {settings['chance']:g}. Where a "
        f"model has them, rates lay between {settings['min_rate']:g} and {settings['max_rate']:g}, "
        f"and asymptotes between {settings['min_asymptote']:g} and {settings['max_asymptote']:g}. "
        "Each effect was Normal over participants"
        + (
            f", with means and the share of learners differing by {settings['group']}"
            if settings["group"]
            else ""
        )
        + ". The priors were "
        + ", ".join(f"{name} ~ {priors.describe(name, numbers)}" for name, numbers in used.items())
        + ".",
        f"Four chains of {sampler} ran from dispersed starts until R-hat was below {MAX_RHAT} and "
        f"the bulk and tail effective sample sizes were at least {settings['min_ess']} for every "
        "population parameter (Vehtari et al., 2021). Intervals are equal-tailed.",
    ]
    if "models" in settings:
        text.append(
            "Models were compared by leave-one-participant-out predictive accuracy (elpd), with "
            "each person's effects integrated out and Pareto-smoothed importance sampling "
            "(Vehtari et al., 2017). The chosen model is the simplest within max(4, two standard "
            "errors of the difference) of the best. No-learning was credited with the better of "
            "its fits with and without a class of people who lapse, wherever that could alter "
            "the choice."
        )
    return text + selection_methods(settings)


def selection_methods(settings: dict[str, Any]) -> list[str]:
    rules = [
        f"filler accuracy below {settings['min_filler_accuracy']:g}"
        * (settings["min_filler_accuracy"] > 0),
        f"filler accuracy above {settings['max_filler_accuracy']:g}"
        * (settings["max_filler_accuracy"] < 1),
        f"fewer than {settings['min_trials']} trials" * (settings["min_trials"] > 1),
        f"the rule {settings['exclude']}" * bool(settings["exclude"]),
    ]
    text = [f"People were excluded for {' or '.join(filter(None, rules))}."] if any(rules) else []
    if settings["sham"]:
        text.append(
            "This is a sham analysis: the repeated list was removed, and in each cycle a filler "
            "drawn at random took its place, so any learning found is false."
        )
    return text
