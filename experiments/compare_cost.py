"""The time of comparing the default models over that of fitting them, at the reference design."""

import time

import simkit
from simkit.hebb import Design
from simkit.hebb.settings import COMPARED

batch = simkit.simulate(Design(), replications=3, seed=5)
options = {"workers": 1, "progress": False}
simkit.compare(batch.isel(replication=[0]), **options)  # compiles
batch = batch.isel(replication=slice(1, None))

start = time.process_time()
for model in COMPARED:
    simkit.fit(batch, model=model, **options)
middle = time.process_time()
simkit.compare(batch, **options)
fits, comparison = (middle - start) / 2, (time.process_time() - middle) / 2
print(f"The fits {fits:.1f} s, comparison {comparison:.1f} s: {comparison / fits:.2f} times")
