"""Plan an experiment with roark2021 as its pilot: how many people show that a hint helps?

The smallest effect of interest is that 85% learn with it, and 60% without.
"""

import simkit

simkit.datasets("roark2021", "results/roark2021.csv")
study = simkit.Study(
    kind="plan",
    paradigm="category",
    replications=200,
    design={"trials": [120, 240]},
    truth={
        "pilot": "results/roark2021.csv",
        "groups": {"usual": {"learner_share": 0.6}, "hint": {"learner_share": 0.85}},
    },
    decision={"rule": "mann-whitney", "coefficient": "specificity", "contrast": ["hint", "usual"]},
    plan={"participants": (10, 400), "cost_per_person": 4, "cost_per_trial": 0.02},
)
print(simkit.show(simkit.run(study, "results/category-plan")))
