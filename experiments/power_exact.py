"""Power where learners are unmistakable, beside the exact enumeration of the same rule."""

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


def exact(first, second, people=PEOPLE):
    """How often the 95% interval of the difference of two Beta posteriors excludes 0."""
    learners, share = np.arange(people + 1), np.linspace(0, 1, 20_001)[:, None]
    posterior = stats.beta(1 + learners, 1 + people - learners)
    above = posterior.pdf(share).T @ posterior.cdf(share) / (len(share) - 1)
    chances = [stats.binom.pmf(learners, people, p) for p in (first, second)]
    return chances[0] @ (np.abs(above - 0.5) > 0.475) @ chances[1]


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
