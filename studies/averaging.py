"""Averaging people who each learn in one step gives a curve that looks gradual."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

import simkit
from simkit.hebb import Design, Truth

truth = Truth(learner_share=1, cycles_to_mastery=1, slowness_sd=0.3, onset_mean=0, onset_sd=1.7)
trials = simkit.simulate(Design(participants=1000), truth, seed=1)
repeated = (trials.correct / trials["items"]).isel(list=-1)
mean = repeated.mean("participant")
since_onset = np.ceil(trials.cycle - trials.true_onset_cycle)
aligned = repeated.to_series().groupby(since_onset.T.to_series()).mean().loc[-10:10]

figure = Figure(figsize=(8, 3), layout="constrained")
left, right = figure.subplots(1, 2, sharey=True)
left.plot(mean.cycle, mean, "o-")
left.set(xlabel="Cycle", ylabel="Accuracy on the repeated list")
right.plot(aligned, "o-")
right.set(xlabel="Cycles since each person's onset")
Path("results").mkdir(exist_ok=True)
figure.savefig("results/averaging.png")

print(f"A straight line explains {np.corrcoef(mean.cycle, mean)[0, 1] ** 2:.1%} of the mean curve.")
share = (aligned[2] - aligned[0]) / (aligned[10] - aligned[0])
print(f"Aligned on the onset, {share:.0%} of the gain comes within two cycles.")
