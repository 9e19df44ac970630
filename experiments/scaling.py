"""Do more workers, local or on Dask, give the same results in less time?"""

import time

from distributed import LocalCluster

import simkit
from simkit.compute.workers import WORKER_ENVIRONMENT

REPLICATIONS = 60


def measured(name, **where):
    def run(replications, seed):
        study = simkit.Study(
            kind="recovery",
            replications=replications,
            seed=seed,
            truth={"item_correlation": 0},
            analysis={"likelihood": "binomial"},
        )
        return simkit.run(study, progress=False, **where)

    run(4, seed=1)  # starts the workers, and compiles
    start = time.perf_counter()
    result = run(REPLICATIONS, seed=0)
    print(f"{name}: {time.perf_counter() - start:.1f} s", flush=True)
    return simkit.table(result, "replications").data_checksum, simkit.table(result, "estimates")


if __name__ == "__main__":
    runs = [measured(f"{n} local", workers=n) for n in (1, 2)]
    options = {"host": "127.0.0.1", "dashboard_address": None, "env": WORKER_ENVIRONMENT}
    for n in (1, 2):
        with LocalCluster(n_workers=n, threads_per_worker=1, **options) as cluster:
            runs.append(measured(f"{n} on Dask", scheduler=cluster.scheduler_address))
    same = all(checksums.equals(runs[0][0]) for checksums, _ in runs)
    gap = max(((found["mean"] - runs[0][1]["mean"]) / found.sd).abs().max() for _, found in runs)
    print(f"Identical data: {same}. Largest difference of an estimate: {gap:.3f} posterior SD.")
