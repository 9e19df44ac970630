"""Is the solved sample size right, and how many replications does the solver save?"""

import numpy as np
from scipy import stats
from scipy.optimize import isotonic_regression

import simkit
from simkit.study.planning.solver import Search

LOW, HIGH, TARGET, BUDGET = 10, 300, 0.8, 200


def against_a_grid(repeats=60):
    """On a z test, whose power is known: the error in log N of the solver and of plain grids."""
    rng, sizes = np.random.default_rng(0), np.geomspace(LOW, HIGH, 8).round()
    answers = np.exp(rng.uniform(np.log(20), np.log(200), repeats))

    def power(n, answer):
        return stats.norm.cdf((1.96 + stats.norm.ppf(TARGET)) * np.sqrt(n / answer) - 1.96)

    def solver(answer):
        search = Search(LOW, HIGH, TARGET)
        while search.spent < BUDGET and (wanted := search.next_sizes()):
            for n, count in wanted:
                search.results.setdefault(n, []).extend(rng.uniform(size=count) < power(n, answer))
        return search.quantiles(0.025, 0.5, 0.975)

    def grid(answer, each):
        rising = isotonic_regression(rng.binomial(each, power(sizes, answer)) / each).x
        return np.exp(np.interp(TARGET, rising + 1e-9 * np.arange(len(sizes)), np.log(sizes)))

    lower, found, upper = np.array([solver(answer) for answer in answers]).T
    error = np.sqrt(np.mean(np.log(found / answers) ** 2))
    print(
        f"solver, {BUDGET} replications: error {error:.3f}; its interval covers "
        f"{np.mean((lower < answers) & (answers < upper)):.0%}"
    )
    for each in (25, 50, 75, 100, 125, 150, 200):
        errors = [np.log(grid(answer, each) / answer) for answer in np.tile(answers, 20)]
        print(
            f"grid of 8 sizes, {8 * each} replications: error "
            f"{np.sqrt(np.mean(np.square(errors))):.3f}"
        )


def then_a_fresh_run(name, budget, fresh, sizes, **sections):
    plan = simkit.Study(
        kind="plan", replications=budget, seed=1, plan={"participants": sizes}, **sections
    )
    solved = simkit.table(simkit.run(plan, f"results/solver/{name}"), "summary").iloc[0]
    sections["design"] = sections["design"] | {"participants": int(solved.participants)}
    check = simkit.Study(kind="power", replications=fresh, seed=2, **sections)
    found = simkit.table(simkit.run(check, f"results/solver/{name}-fresh"), "summary").iloc[0]
    print(
        f"{name}: N = {solved.participants:.0f} ({solved.lower:.0f} to {solved.upper:.0f}); a "
        f"fresh run gives {found.power_if_failed_no:.3f} +/- {found.power_mcse:.3f}, with "
        f"{found.failed} failed"
    )


against_a_grid()
design, gradual = {"cycles": 10, "fillers": 2, "items": 8}, {"model": "gradual", "gain_mean": 0.4}
then_a_fresh_run(
    "slopes", 400, 1000, (LOW, HIGH), design=design, truth=gradual, decision={"rule": "slopes"}
)
then_a_fresh_run(
    "posterior",
    120,
    600,
    (8, 120),
    design=design,
    truth=gradual | {"item_correlation": 0, "gain_mean": 0.45},
    analysis={"model": "gradual", "likelihood": "binomial"},
    decision={"rule": "interval", "quantity": "gain_mean"},
)
