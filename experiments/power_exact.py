"""Power where learners are unmistakable, beside the exact enumeration of the same rule."""

from functools import cache

import numpy as np
from scipy import stats

import simkit

PEOPLE = 40
UNMISTAKABLE = {
    "design": {"cycles": 10, "fillers": 2, "items": 30},
    "truth": {
        "baseline_mean": -1,
        "baseline_sd": 0.3,
        "onset_mean": -1,
        "onset_sd": 0.7,
        "rate_mean": -4,
        "item_correlation": 0,
    },
}


@cache
def decisions(people, threshold=None):
    """For each two counts of learners, from their Beta posteriors: whether the rule is met.

    That is whether the 95% interval of the difference excludes 0; or, with a `threshold`, whether
    the Bayes factor passes it.
    """
    learners, share = np.arange(people + 1), np.linspace(0, 1, 20_001)[:, None]
    posterior = stats.beta(1 + learners, 1 + people - learners)
    density = posterior.pdf(share)
    if threshold:
        # The density of the difference of logits at 0, which is 1/6 under the prior.
        return density.T @ (density * share * (1 - share)) / (len(share) - 1) < 1 / 6 / threshold
    return np.abs(density.T @ posterior.cdf(share) / (len(share) - 1) - 0.5) > 0.475


def exact(first, second, people=PEOPLE, threshold=None):
    """The power for these two shares, or its mean over many pairs of them."""
    learners = np.arange(people + 1)[:, None]
    chances = [stats.binom.pmf(learners, people, np.ravel(p)) for p in (first, second)]
    return (chances[0] * (decisions(people, threshold) @ chances[1])).sum(0).mean()


def main():
    groups = {"more": {"learner_share": 0.8}, "fewer": {"learner_share": 0.5}}
    study = simkit.Study(
        kind="power",
        replications=150,
        seed=1,
        design=UNMISTAKABLE["design"] | {"participants_per_group": PEOPLE},
        truth=UNMISTAKABLE["truth"] | {"groups": groups},
        analysis={"preset": "paper"},
        decision={"rule": "interval", "contrast": ["more", "fewer"]},
    )
    found = simkit.table(simkit.run(study, "results/power-exact"), "summary").iloc[0]
    print(f"power {found.power:.3f} +/- {found.power_mcse:.3f}, exact {exact(0.8, 0.5):.3f}")
    print(
        f"null {found.false_positive_rate:.3f} +/- {found.false_positive_rate_mcse:.3f}, exact "
        f"{exact(0.5, 0.5):.3f}"
    )
    print(f"failed: {found.failed} and {found.failed_under_null}")


if __name__ == "__main__":
    main()
