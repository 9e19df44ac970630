"""Plan a new experiment with the silent condition of page2006 as its pilot.

A manipulation is expected to cut the share of learners to 0.2. All else is drawn from the pilot.
"""

import simkit

pilot = simkit.fit(simkit.datasets("page2006"), "results/pilot", where={"condition": "silent"})
study = simkit.Study(
    kind="plan",
    replications=100,
    truth={"pilot": "results/pilot", "groups": {"usual": {}, "hindered": {"learner_share": 0.2}}},
    decision={"rule": "interval", "quantity": "learner_share", "contrast": ["usual", "hindered"]},
    plan={"participants": (25, 56), "cost_per_person": 4, "cost_per_trial": 0.05},
)
print(simkit.show(pilot))
print(simkit.show(simkit.run(study, "results/hebb-plan")))
