"""How often the derived label is wrong, and how often a curve gets each status of saturation."""

from collections import Counter

import numpy as np

import simkit
from simkit.category import Design, Truth
from simkit.category.pipeline import Pipeline
from simkit.category.reading.dataset import trials_dataset
from simkit.category.settings import AnalyzeSettings
from simkit.category.truth import AGENTS

PEOPLE, TRIALS, SEED = 10_000, 240, 1
rng = np.random.default_rng(SEED)


def pipeline(target, response):
    names = [f"p{number}" for number in range(len(target))]
    return Pipeline(trials_dataset(target, response, names), AnalyzeSettings(), SEED)


def with_accuracy(accuracy, people):
    target = rng.uniform(size=(people, TRIALS)) < 0.25
    return pipeline(target, target == (rng.uniform(size=target.shape) < accuracy))


def errors(label, truth):
    missed = f"{(label[truth] == 0).mean():.1%}" if truth.any() else "-"
    return f"learners missed {missed}, non-learners labelled {(label[~truth] == 1).mean():.1%}"


for kind in AGENTS:
    trials = simkit.simulate(Design(participants=PEOPLE), Truth(learners=kind), seed=SEED)
    run = Pipeline(trials, AnalyzeSettings(derive_label=True), SEED)
    accuracy = (run.trials.true_sensitivity + run.trials.true_specificity).values[:, -1] / 2
    print(kind, "by the last stage:", errors(run.label, run.trials.learner.values == 1))
    print(kind, "by the definition:", errors(run.label, accuracy >= 0.85))
tone = rng.integers(4, size=(PEOPLE, TRIALS))
for lapse in (0, 0.05):
    guess = rng.uniform(size=tone.shape) < lapse
    label = pipeline(tone == 0, np.where(guess, rng.integers(2, size=tone.shape), tone < 2)).label
    print(f"one feature, lapse {lapse}:", errors(label, np.zeros(PEOPLE, bool)))
accuracy = rng.uniform(0.5, 1, PEOPLE)
print("any accuracy:", errors(with_accuracy(accuracy[:, None], PEOPLE).label, accuracy >= 0.85))

x = np.linspace(0, 1, TRIALS)
CURVES = {"straight": 0.5 + 0.4 * x, "flat": 0.7, "level from 80": np.minimum(0.5 + 1.2 * x, 0.9)}
for name, curve in CURVES.items():
    for people in (10, 60):
        tables = (with_accuracy(curve, people).saturation()[1] for _ in range(100))
        print(name, people, dict(Counter(status for table in tables for status in table.status)))
