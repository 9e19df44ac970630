"""Plan a new experiment with the silent condition of page2006 as its pilot.

How many people pin the share of learners down to an interval 0.35 wide, four times out of five?
"""

import simkit

pilot = simkit.fit(simkit.datasets("page2006"), "results/pilot", where={"condition": "silent"})
study = simkit.Study(
    kind="plan",
    replications=60,
    truth={"pilot": "results/pilot"},
    decision={"rule": "precision", "quantity": "learner_share", "width": 0.35},
    plan={"participants": (50, 112), "cost_per_person": 4, "cost_per_trial": 0.05},
)
print(simkit.show(pilot))
print(simkit.show(simkit.run(study, "results/hebb-plan")))
