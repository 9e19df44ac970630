"""How often does early detection reach 90% by a given trial, in a study like the paper's?"""

import simkit

study = simkit.Study(
    kind="power",
    paradigm="category",
    replications=100,
    analysis={"classifiers": ["catboost"]},
    decision={"rule": "early-detection", "by_trial": [80, 120, 160, 200]},
)
print(simkit.show(simkit.run(study, "results/category-power")))
