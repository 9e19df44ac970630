import numpy as np
import pandas as pd
import pytest
from scipy import stats

import simkit
from simkit import InputError, Study
from simkit.category import Design as CategoryDesign
from simkit.category import Truth as CategoryTruth
from simkit.category import pilot
from simkit.category.truth import stated_world
from simkit.hebb import Design, Truth
from simkit.hebb.paradigm import PARADIGM
from simkit.hebb.reading.dataset import to_table
from simkit.study.planning.solver import Search
from simkit.study.rules.choosing import in_words, rule_of
from tests.support import prepared

SMALL = {"cycles": 10, "fillers": 2, "items": 8}
GROUPS = {
    "item_correlation": 0,
    "baseline_mean": -0.5,
    "groups": {"low": {"learner_share": 0.1}, "high": {"learner_share": 1}},
}
CONTRAST = {"contrast": ["high", "low"]}


def summary(folder=None, **study):
    return simkit.table(
        simkit.run(Study(**{"kind": "power"} | study), folder, workers=1, progress=False), "summary"
    )


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("power")


def bayesian(folder, **decision):
    design = SMALL | {"participants_per_group": 24}
    return summary(
        folder,
        design=design,
        truth=GROUPS,
        decision=CONTRAST | decision,
        replications=2,
    )


def test_posterior_rules_share_their_fits(folder):
    interval = bayesian(folder, rule="interval").iloc[0]
    assert (interval.power, interval.failed, interval.sign_error) == (1, 0, 0)
    assert interval.true_effect == pytest.approx(0.9)
    chunks = sorted(folder.glob("chunks/*/*"))
    assert bayesian(folder, rule="interval", value=[0.0, interval.estimate]).power.tolist() == [
        1,
        0,
    ]
    assert bayesian(folder, rule="precision", width=[0.05, 0.9]).power.tolist() == [0, 1]
    assert bayesian(folder, rule="equivalence", region=[[-0.1, 0.1], [0.2, 1]]).power.tolist() == [
        0,
        1,
    ]
    factor = bayesian(folder, rule="bayes-factor", favouring=["difference", "no-difference"])
    assert (factor.power.tolist(), factor.against.tolist()) == ([1, 0], [0, 1])
    assert 0 < bayesian(folder, rule="interval", quantity="begun_by_4").true_effect.item() < 0.9
    own = bayesian(
        folder,
        function=lambda record: (
            record.draws.sel(parameter="learner_share", group="high").mean() > 0.7
        ),
    )
    assert own.power.item() == 1
    assert sorted(folder.glob("chunks/*/*")) == chunks


def test_the_same_analysis_and_decision_run_on_real_data(tmp_path):
    rows = to_table(
        simkit.simulate(Design(participants=40, **SMALL), Truth(**GROUPS), seed=9)
    ).rename(columns={"group": "arm", "participant": "id"})
    study = Study(
        kind="power",
        design={"participants_per_group": [20, 40]},
        truth=GROUPS,
        analysis={"group": "arm"},
        decision={"rule": "interval"} | CONTRAST,
    )
    result = simkit.run(study, tmp_path, data=rows, columns={"participant": "id"})
    assert result.attrs["answer"].startswith("Yes")
    assert pd.read_csv(tmp_path / "data" / "decision.csv").lower.item() > 0.3
    with pytest.raises(InputError, match="is in only one"):
        simkit.run(study, data=rows.replace("low", "other"), columns={"participant": "id"})


def test_the_slope_test_is_scipys_and_keeps_its_level():
    design, truth = SMALL | {"participants": 12}, {"model": "gradual", "gain_mean": 0.8}
    result = simkit.run(
        Study(
            kind="power", design=design, truth=truth, decision={"rule": "slopes"}, replications=200
        ),
        workers=1,
    )
    rows = to_table(simkit.simulate(Design(**design), Truth(**truth), replications=[7]))
    slopes = (
        rows.groupby(["participant", "repeated"])
        .apply(lambda own: stats.linregress(own.cycle, own.correct / 8).slope)
        .unstack()
    )
    assert simkit.table(result, "replications").p[6] == pytest.approx(
        stats.ttest_rel(slopes[1], slopes[0]).pvalue, rel=1e-4
    )
    row = simkit.table(result, "summary").iloc[0]
    assert abs(row.false_positive_rate - 0.05) < 3 * np.sqrt(0.05 * 0.95 / 200)
    assert abs(row.estimate - row.true_effect) < 3.5 * row.estimate_mcse
    assert row.exaggeration > 1.1


def test_failed_replications_are_counted_and_bound_the_power():
    row = summary(
        design=SMALL | {"participants": 3},
        analysis={"min_filler_accuracy": 0.6},
        decision={"rule": "slopes"},
        replications=40,
    ).iloc[0]
    assert 0 < row.failed < 40
    assert row.power_if_failed_yes - row.power_if_failed_no == pytest.approx(row.failed / 40)


def test_each_replication_draws_its_truth_from_the_pilot(small_fit, tmp_path):
    result, folder = small_fit
    truth = {"pilot": str(folder), "groups": {"same": {}, "fewer": {"learner_share": 0.2}}}
    study = Study(
        kind="power",
        design={"cycles": [10, 14]},
        truth=truth,
        decision={"rule": "slopes", "contrast": ["fewer", "same"]},
    )
    usual, longer = (job.simulator for job in prepared(study, tmp_path).jobs)
    assert (usual.design.fillers, usual.design.items) == (2, 8)
    shares = np.array([usual.world.population(0, number)["learner_share"] for number in range(400)])
    assert (shares[:, 1] == 0.2).all()
    assert (
        stats.ks_2samp(shares[:, 0], result["posterior"]["learner_share"].values.ravel()).pvalue
        > 1e-3
    )
    assert not usual.extrapolations()
    assert longer.extrapolations() == ["nothing is known of onsets after cycle 10"]


def test_a_category_population_is_fitted_to_a_pilot(monkeypatch):
    monkeypatch.setattr(pilot, "SIMULATIONS", 300)
    monkeypatch.setattr(pilot, "KEPT", 40)
    truth = CategoryTruth(
        learner_share=0.4, lapse=0.15, pace_sd=0.5, left_preference=1, rising_preference=1
    )
    draws = pd.DataFrame(
        pilot.fitted_to(
            simkit.simulate(CategoryDesign(), truth), stated_world(CategoryTruth())
        ).draws
    )
    assert abs(draws.learner_share.mean() - 0.4) < 3 * draws.learner_share.std() < 0.55
    assert abs(draws.lapse.mean() - 0.15) < 3 * draws.lapse.std()


def test_power_for_the_learner_rate_matches_enumeration():
    quick = {"pace_sd": 0, "left_preference": 1, "rising_preference": 1}
    truth = quick | {
        "trials": 240,
        "groups": {"low": {"learner_share": 0.4}, "high": {"learner_share": 0.8}},
    }
    row = summary(
        paradigm="category",
        design={"participants_per_group": 16},
        truth=truth,
        decision={"rule": "learner-rate"} | CONTRAST,
        replications=100,
    ).iloc[0]
    rejects = np.array(
        [
            [stats.fisher_exact([[a, 16 - a], [b, 16 - b]]).pvalue < 0.05 for b in range(17)]
            for a in range(17)
        ]
    )
    exact = stats.binom.pmf(range(17), 16, 0.8) @ rejects @ stats.binom.pmf(range(17), 16, 0.4)
    assert abs(row.power - exact) < 3 * np.sqrt(exact * (1 - exact) / 100)
    assert row.false_positive_rate < 0.05 + 3 * np.sqrt(0.05 * 0.95 / 100)


def test_a_shortened_session_loses_learners_and_detects_less():
    decision = {"rule": "early-detection", "criterion": 0.9}
    rows = summary(
        paradigm="category",
        design={"trials": [40, 240]},
        analysis={"classifiers": ["threshold"]},
        decision=decision,
        replications=8,
    )
    assert rows.power[0] < rows.power[1]
    assert rows.learners_lost[0] > 0.1 > rows.learners_lost[1] == 0
    assert rows.power[0] == 0  # on fresh people, 40 trials fall well short of the criterion


def searched(power_at, budget, rng):
    search = Search(10, 400, 0.8)
    while search.spent < budget and (sizes := search.next_sizes()):
        for size, count in sizes:
            search.results.setdefault(size, []).extend(rng.uniform(size=count) < power_at(size))
    return search


def test_the_solvers_interval_covers_the_exact_sample_size():
    rng, effect = np.random.default_rng(0), 0.35
    exact = ((stats.norm.ppf(0.975) + stats.norm.ppf(0.8)) / effect) ** 2
    found = np.array(
        [
            searched(lambda n: stats.norm.cdf(effect * np.sqrt(n) - 1.96), 200, rng).quantiles(
                0.025, 0.5, 0.975
            )
            for _ in range(25)
        ]
    )
    covered = (found[:, 0] < exact) & (exact < found[:, 2])
    assert stats.binomtest(int(covered.sum()), len(found), 0.95, alternative="less").pvalue > 1e-3
    assert abs(np.log(found[:, 1] / exact).mean()) < 4 * stats.sem(np.log(found[:, 1]))


def test_the_solver_gives_up_early_when_the_target_is_out_of_reach():
    search = searched(lambda n: 0.3, 1000, np.random.default_rng(0))
    assert search.spent < 200
    assert search.quantiles(0.025) > 400


def test_a_plan_picks_the_cheapest_design_that_reaches_the_target(tmp_path):
    study = Study(
        kind="plan",
        replications=60,
        design=SMALL | {"items": [1, 8]},
        truth={"model": "gradual", "gain_mean": [0.02, 1.2]},
        decision={"rule": "slopes"},
        plan={"participants": [4, 40], "cost": lambda people, design: 99 + people * design.items},
    )
    result = simkit.run(study, tmp_path, workers=1, progress=False)
    rows = simkit.table(result, "summary")
    assert not rows.query("gain_mean == 0.02").reached.any()
    best = rows[rows.cheapest].iloc[0]
    assert (best["items"], best.cost) == (8, 99 + 8 * best.participants)
    assert (best.cost_lower, best.cost_upper) == (99 + 8 * best.lower, 99 + 8 * best.upper)
    assert result.attrs["answer"].startswith(f"{best.participants:.0f} people")


@pytest.mark.parametrize(
    ("sections", "message"),
    [
        ({}, "needs a \\[decision\\]"),
        ({"decision": {"rule": "interval"}}, "in every fit"),
        ({"decision": {"rule": "interval"} | CONTRAST}, "two different groups"),
        ({"decision": {"rule": "interval", "quantity": "onset"}}, "Did you mean"),
        ({"decision": {"rule": "precision"}}, "width is needed"),
        ({"decision": {"rule": "slopes", "width": 1}}, "Unknown setting"),
        ({"decision": {"rule": "interval"}, "truth": GROUPS}, "needs contrast"),
    ],
)
def test_rules_that_cannot_work_are_refused(sections, message):
    with pytest.raises(InputError, match=message):
        summary(**sections)


def test_rules_that_differ_in_a_number_share_a_sentence():
    def words(*sections):
        return in_words([rule_of(section, PARADIGM.rules) for section in sections])

    widths = (
        {"rule": "precision", "quantity": "learner_share", "width": width}
        for width in (0.2, 0.25, 0.3)
    )
    assert words(*widths) == "the 95% interval of learner_share is at most 0.2, 0.25 or 0.3 wide"
    both = words({"rule": "model"}, {"rule": "slopes"})
    assert both.startswith("the chosen model is one of learning; or the repeated")


def test_the_methods_of_a_category_study_give_its_exclusions_and_only_its_stages():
    study = Study(
        kind="power",
        paradigm="category",
        analysis={"min_trials": 200},
        decision={"rule": "mann-whitney", "contrast": ["left", "right"]},
    )
    job = prepared(study).jobs[0]
    methods = " ".join(job.analysis.methods(job.settings()["analysis"]))
    assert "excluded for fewer than 200 trials" in methods
    assert "Gaussian mixture" in methods
    assert "Markov" not in methods
