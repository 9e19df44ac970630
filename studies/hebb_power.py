"""The power of the classic test of slopes, with an exclusion rule of one's own."""

import simkit
from simkit.hebb import Design, Truth


def left_early(trials):
    return trials.correct.notnull().any("list").sum("cycle") < 8


study = simkit.Study(
    kind="power",
    design=Design(cycles=12, dropout=0.2).given() | {"participants": [10, 20, 40]},
    truth=Truth(cycles=30, learner_share=0.6),
    analysis={"exclude": left_early},
    decision={"rule": "slopes"},
)
print(simkit.show(simkit.run(study, "results/hebb-power")))
