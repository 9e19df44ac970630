"""What ten times the people, cycles, episodes or replications cost, under default settings.

One fit's length is a matter of luck, so each size has several datasets.
"""

from measuring import RESULTS, kept, simulated
from samplers import ours

SEED = 31


def conditions(count):
    return {f"conditions.c{number}.learner_share": 0.7 for number in range(count)}


SMALL = {"participants": 30, "cycles": 12, "replications": 4}
PAIRED = SMALL | {"participants": 24, "replications": 2, "truth": conditions(2)}
SIZES = {  # the smaller design, what the larger one changes, and the settings of the fits
    "people": ({"replications": 4}, {"participants": 1000}, {}),
    "cycles": ({"replications": 4}, {"cycles": 300}, {}),
    "episodes, by more people": (PAIRED, {"participants": 240}, {"within": "condition"}),
    "episodes, by more conditions": (PAIRED, {"truth": conditions(20)}, {"within": "condition"}),
    "replications": (SMALL, {"replications": 40}, {}),
}


def rows():
    for name, (small, changes, settings) in SIZES.items():
        before = kept(f"growth {name} 1", timed, small, settings)
        after = kept(f"growth {name} 10", timed, small | changes, settings)
        yield {
            "ten_times_the": name,
            "seconds_before": before["seconds"],
            "seconds_after": after["seconds"],
            "ratio": after["seconds"] / before["seconds"],
            "converged": min(before["converged"], after["converged"]),
        }


def timed(design, settings):
    found = ours(simulated(RESULTS / "growth.nc", seed=SEED, **design), settings)
    return found | {"seconds": found["seconds"] * design["replications"]}
