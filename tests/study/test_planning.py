"""Plans: from short fits, for a budget, for the smallest effect, and against the clock."""

import json
from functools import cache

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import simkit
from simkit import InputError, Study
from simkit.study.planning import quick_search
from simkit.study.planning.leads import Leads
from simkit.study.planning.question import Question
from simkit.study.planning.surrogate import Margins, Surrogate
from tests.support import prepared

SLOPES = Study(
    kind="plan",
    replications=100,
    design={"cycles": 6, "fillers": 1},
    truth={"model": "gradual", "gain_mean": 0.8},
    decision={"rule": "slopes"},
    plan={"participants": [5, 100]},
)
FITTED = Study(
    kind="plan",
    replications=60,
    design={"cycles": 10, "fillers": 2, "items": 8},
    truth={
        "item_correlation": 0,
        "baseline_mean": -0.5,
        "cycles_to_mastery": 1.5,
        "groups": {"low": {"learner_share": 0.15}, "high": {"learner_share": 0.9}},
    },
    decision={"rule": "interval", "contrast": ["high", "low"]},
    plan={"participants": [5, 24]},
)


def run(study, folder=None, **options):
    return simkit.run(study, folder, workers=1, progress=False, **options)


def summary(study, folder=None, **options):
    return simkit.table(run(study, folder, **options), "summary")


def plain_power(study, count, **sections):
    fresh = study.replace(kind="power", plan={}, twin=False, seed=9, replications=count, **sections)
    return summary(fresh).iloc[0]


def z_test_surrogate(rng, *, with_leads):
    """Of a z test that has a power of 0.8 with 50 people. Leads hold 3/4 of its variance."""
    effect, spread = (stats.norm.ppf(0.975) + stats.norm.ppf(0.8)) / np.sqrt(50), np.sqrt(0.75)
    sizes = rng.choice([40, 55], 50)
    leads = rng.normal(effect * np.sqrt(sizes), spread)
    margins = rng.normal(leads - stats.norm.ppf(0.975), 0.5)

    @cache
    def leads_at(size):
        return with_leads * rng.normal(effect * np.sqrt(size), spread, 3000)

    return Surrogate(Margins(sizes, with_leads * leads, margins), leads_at, 55, 10, 200)


def test_margins_give_the_exact_size_and_leads_narrow_its_interval():
    rng, widths = np.random.default_rng(0), []
    for with_leads in (False, True):
        draws = [z_test_surrogate(rng, with_leads=with_leads).sizes_for(0.8) for _ in range(60)]
        lower, middle, upper = np.log(np.quantile(draws, [0.025, 0.5, 0.975], axis=1) / 50)
        covered = int(((lower < 0) & (upper > 0)).sum())
        assert stats.binomtest(covered, 60, 0.95, alternative="less").pvalue > 1e-3
        assert abs(middle.mean()) < 3.5 * stats.sem(middle)
        widths.append(np.mean(upper - lower))
    assert widths[1] < 0.7 * widths[0]


def test_leads_are_the_simulated_peoples_own_and_fresh_ones_are_binomial():
    ready = prepared(FITTED)
    job = ready.jobs[0].sized(20)
    leads = Leads(Question(lambda size: job, 5, 24, ready.rules[0], 0.8, 60))
    trials = job.simulator.simulate([3, 4], job.seed)
    shares = trials.true_learner.groupby(trials.group).mean()
    gap = abs(shares.sel(group="high") - shares.sel(group="low"))
    np.testing.assert_allclose(leads.of(20, [3, 4]) / np.sqrt(40), gap)
    fresh, sd = leads.at(20) / np.sqrt(40), np.sqrt((0.15 * 0.85 + 0.9 * 0.1) / 20)
    assert abs(fresh.mean() - 0.75) < 3.5 * sd / np.sqrt(len(fresh))
    assert abs(fresh.std() / sd - 1) < 3.5 / np.sqrt(2 * len(fresh))


@pytest.fixture(scope="module")
def fitted(tmp_path_factory):
    """A search that is cut off at once, and then resumed."""
    folder = tmp_path_factory.mktemp("plan")
    return run(FITTED, folder, time_budget=1e-3), run(FITTED, folder), folder


def test_a_time_budget_gives_a_rough_answer_that_a_later_run_refines(fitted):
    rough, whole, folder = fitted
    assert "no plain fits have checked it" in rough.attrs["answer"]
    assert "The time budget ended the search" in rough.attrs["answer"]
    first, every = (simkit.table(x, "replications") for x in (rough, whole))
    assert len(first) < len(every)
    assert first.margin.tolist() == every.margin[: len(first)].tolist()
    checks = (every.purpose == "check").sum()
    computed = json.loads((folder / "run.json").read_text())["computed"]
    assert computed == len(every) - len(first) + checks  # a check is fitted both ways


def test_short_fits_are_counted_apart_and_checked_by_plain_ones(fitted):
    rows, row = simkit.table(fitted[1], "replications"), simkit.table(fitted[1], "summary").iloc[0]
    assert rows.stopped_early.tolist() == (rows.purpose == "search").tolist()
    assert rows.converged.tolist() == (rows.purpose == "check").tolist()
    assert (row.fits_stopped_early, row.failed) == (rows.stopped_early.sum(), 0)
    said = f"stopped {row.fits_stopped_early} fits early. 4 plain fits at the answer agree"
    assert said in fitted[1].attrs["answer"]


def test_a_replay_finds_a_short_fits_data(fitted):
    number = int(simkit.table(fitted[1], "replications").replication[12])
    assert "checksum equals" in run(FITTED, fitted[2], replay=number).attrs["answer"]


@pytest.mark.slow
def test_where_short_fits_mislead_the_plan_falls_back_on_plain_ones(fitted, monkeypatch):
    graded = quick_search.graded

    def flattering(rule, job, records):
        table = graded(rule, job, records)
        return table.assign(margin=table.margin + bool(job.analysis.brief))

    monkeypatch.setattr(quick_search, "graded", flattering)
    result = run(FITTED, fitted[2])
    assert "Plain fits disagreed" in result.attrs["answer"]
    assert simkit.table(result, "replications").query("purpose == 'search'").converged.sum() > 50


@pytest.mark.slow
def test_verify_buys_a_plain_run_at_the_answer(fitted):
    result = run(FITTED, fitted[2], verify=True)
    row = simkit.table(result, "summary").iloc[0]
    plain = simkit.table(result, "replications").query("purpose == 'verify'")
    assert (len(plain), set(plain.participants)) == (60, {row.participants})
    assert row.verified_power == pytest.approx(plain.decision.mean())
    assert abs(row.verified_power - 0.8) < 3.5 * np.sqrt(0.16 / 60)


@pytest.mark.slow
def test_a_power_curve_stops_fits_early_only_where_full_ones_agree(fitted):
    design = FITTED.design | {"participants_per_group": [8, 20]}
    curve = FITTED.replace(kind="power", plan={}, design=design, replications=3, twin=False)
    quick, plain = (simkit.table(run(curve, verify=x), "replications") for x in (False, True))
    assert quick.stopped_early.any()
    assert plain.converged.all()
    assert quick.decision.tolist() == plain.decision.tolist()


def test_a_budget_buys_the_most_powerful_design_and_pays_for_the_excluded():
    plan = {"participants": [5, 100], "budget": 300, "cost_per_person": 10, "exclusion_rate": 0.2}
    study = SLOPES.replace(design=SLOPES.design | {"items": [1, 12]}, plan=plan, replications=60)
    rows = summary(study)
    assert rows[["participants", "recruit", "cost"]].values.tolist() == 2 * [[24, 30, 300]]
    assert rows.best.tolist() == [False, True]
    fresh = plain_power(SLOPES, 100, design=SLOPES.design | {"items": 12, "participants": 24})
    error = (rows.upper[1] - rows.lower[1]) / 3.92
    assert abs(rows.power[1] - fresh.power) < 3.5 * np.hypot(error, fresh.power_mcse)


def test_the_smallest_effect_has_the_target_power():
    plan = {"participants": 20, "effect": "gain_mean", "between": [0, 3]}
    row = summary(SLOPES.replace(plan=plan)).iloc[0]
    weak, strong = (
        plain_power(
            SLOPES,
            100,
            design=SLOPES.design | {"participants": 20},
            truth=SLOPES.truth | {"gain_mean": effect},
        )
        for effect in (row.lower, row.upper)
    )
    assert row.upper < 1.6 * row.lower
    assert weak.power - 3 * weak.power_mcse < 0.8 < strong.power + 3 * strong.power_mcse


def test_a_study_of_any_kind_keeps_to_a_time_budget(tmp_path):
    study = SLOPES.replace(kind="power", plan={}, design=SLOPES.design | {"participants": 8})
    rough = run(study.replace(twin=False), tmp_path, time_budget=1e-3)
    rows = simkit.table(rough, "replications")
    assert f"allowed {len(rows)} of 100 replications" in rough.attrs["answer"]
    assert "false_positive_rate" not in simkit.table(rough, "summary")
    whole = simkit.table(run(study.replace(twin=False), tmp_path), "replications")
    pd.testing.assert_frame_equal(whole[: len(rows)], rows)


def test_the_preregistration_names_the_sizes_the_effect_and_its_source(tmp_path):
    study = SLOPES.replace(
        source="an earlier experiment",
        replications=60,
        design=SLOPES.design | {"allocation": {"b": 2}},
        truth={"model": "gradual", "groups": {"a": {"gain_mean": 0}, "b": {"gain_mean": 1.5}}},
        analysis={"min_filler_accuracy": 0.1},
        decision={"rule": "slopes", "contrast": ["b", "a"]},
    )
    size = int(summary(study, tmp_path).participants.item())
    prose = (tmp_path / "preregistration.txt").read_text()
    assert f"{3 * size} people in all ({size} in a and {2 * size} in b)" in prose
    assert "is 1.5. The source is an earlier experiment." in prose
    assert "to be excluded" in prose
    assert "Nobody will be excluded" not in prose


@pytest.mark.parametrize(
    ("plan", "message"),
    [
        ({"participants": 20}, "as a range"),
        ({"budget": 2}, "does not pay for the smallest"),
        ({"budget": 100, "target": 0.9}, "takes no target"),
        ({"participants": 20, "effect": "gain_mean", "between": [1, 1]}, "from no effect"),
        ({"participants": 20, "effect": "gain_man", "between": [0, 1]}, "gain_mean"),
        ({"participants": 20, "effect": "groups.a.gain_mean", "between": [0, 1]}, "no table"),
    ],
)
def test_plans_that_cannot_work_are_refused(plan, message):
    with pytest.raises(InputError, match=message):
        run(SLOPES.replace(plan=plan))
