"""Some people learn and the rest do not (Musfeld, Souza & Oberauer 2023)."""

from simkit.hebb.model import Members, Model
from simkit.hebb.models.no_learning import BASELINE, TREND, non_learner
from simkit.hebb.models.onset import LEARNING, ONSET, learner

MIXTURE = Model(
    "mixture",
    non_learner,
    (BASELINE, TREND),
    Members(learner, LEARNING, "learner_share", truth=0.7),
    blocks=ONSET.blocks,
    ridge=ONSET.ridge,
)
