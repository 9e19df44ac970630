"""How much of the uncertainty about a sample size comes from the pilot."""

import numpy as np
from scipy import optimize
from scipy.special import log_ndtr, ndtri

from simkit.study.planning.searching import Searching

TRUTHS = 200  # draws of the pilot
SPREAD = (0.1, 0.9)


def pilot_figures(searching: Searching) -> dict[str, float]:
    """The sizes that would do if the effect were known, and the pilot's part of the variance.

    A probit curve gives the chance of a yes from the true effect times the root of the size.
    """
    question, table = searching.question, searching.log.table
    rule = question.rule
    job = question.job_at(searching.size)
    if "estimate" not in table or np.isnan(rule.zero()):
        return {}

    def effects(numbers: np.ndarray) -> np.ndarray:
        return np.abs(rule.true_effect(job, numbers, table.estimate.to_numpy()) - rule.zero())

    every = effects(np.arange(1, TRUTHS + 1))
    if not np.isfinite(every).all() or np.ptp(every) < 1e-9:
        return {}
    unit = np.median(every) * np.sqrt(searching.size)
    numbers, sizes, yes = searching.search.chances(searching.size, TRUTHS)
    x = effects(numbers) * np.sqrt(sizes) / unit

    def misfit(line: np.ndarray) -> float:
        """With a weak pull towards a test at 5%, in case yeses and noes do not overlap."""
        z = line[0] + line[1] * x
        return float((line[0] + 2) ** 2 / 2 - yes @ log_ndtr(z) - (1 - yes) @ log_ndtr(-z))

    level, slope = optimize.minimize(misfit, [-2, 3], bounds=[(None, 0), (0.01, 100)]).x
    sizes = ((ndtri(question.target) - level) / slope * unit / np.maximum(every, 1e-9)) ** 2
    lower, upper = np.quantile(sizes, SPREAD)
    of_pilot, of_search = (
        np.log(b / a) ** 2 for a, b in ((lower, upper), searching.search.sizes(SPREAD))
    )
    return {
        "if_known_lower": np.ceil(lower),
        "if_known_upper": np.ceil(upper),
        "pilot_share": of_pilot / (of_pilot + of_search),
    }
