"""Time every feature, and the sampler beside its peers. Run it on an idle Linux machine.

    python experiments/benchmark [--peers FOLDER] [PART ...]

FOLDER holds `hebb_numpyro.py` and `hebb.stan`, the same posterior for NumPyro and for Stan; Stan
also needs CMDSTAN to name an installation. Without it, only simkit's own samplers are timed.
Finished measurements are kept in results/benchmark, so an interrupted run resumes. Delete that
folder to measure anew.
"""

import argparse
from pathlib import Path

import features
import pandas as pd
import samplers
import start_up
from measuring import RESULTS

PARTS = ("start-up", "features", "growth", "samplers")

parser = argparse.ArgumentParser(
    description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
)
parser.add_argument("parts", nargs="*", metavar="PART", help=f"{', '.join(PARTS)}; default: all")
parser.add_argument("--peers", type=Path, metavar="FOLDER")
options = parser.parse_args()
if unknown := set(options.parts) - set(PARTS):
    parser.error(f"there is no part {unknown.pop()}")

peers = options.peers and options.peers.absolute()
rows = (start_up.rows(), features.rows(), samplers.growth(), samplers.rows(peers))
for part, measurements in zip(PARTS, rows, strict=True):
    if part in (options.parts or PARTS):
        table = pd.DataFrame(measurements)
        table.to_csv(RESULTS / f"{part}.csv", index=False)
        print(f"\n{table.to_string(index=False, na_rep='', float_format='{:.3g}'.format)}\n")
