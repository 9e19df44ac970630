"""Fit a batch of datasets, or one file many times. Print the median ESS and the mean time."""

import json
import sys
import time

import simkit
import simkit.hebb.analyses  # now, so that no import is timed
from simkit.compute.clock import Stopwatch
from simkit.hebb import Design, Truth
from simkit.hebb.reading.options import HebbReading
from simkit.hebb.reading.table import read


def main(datasets, seed, file=None, design=(), truth=(), model="mixture", **settings):
    if file:
        batch = read(file, HebbReading())[""].expand_dims(replication=range(1, datasets + 1))
    else:
        batch = simkit.simulate(
            Design(**dict(design)), Truth(model=model, **dict(truth)), datasets, seed
        )

    stopwatch, start = Stopwatch(), time.process_time()
    fits = simkit.fit(batch, model=model, workers=1, progress=False, **settings)["convergence"]
    seconds = time.process_time() - start - stopwatch.read()["compile_seconds"]
    figures = {
        "min_ess": float(fits["min_ess_bulk"].median()),
        "seconds": seconds / datasets,
        "converged": float(fits["converged"].mean()),
    }
    print(json.dumps(figures))


main(**json.loads(sys.argv[1]))
