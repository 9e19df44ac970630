import dataclasses
import json

import jax
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from scipy import integrate, stats

import simkit
from experiments.awareness_coverage import coverage
from simkit import InputError
from simkit.compute import compiling
from simkit.experiment.analysis import Experiment
from simkit.hebb import Design, Model, Truth
from simkit.hebb.analyses import HebbFitting
from simkit.hebb.models import PLATEAU
from simkit.hebb.models.mixture import non_learner
from simkit.hebb.models.no_learning import BASELINE, TREND
from simkit.hebb.reading.dataset import to_table
from simkit.hebb.selection import with_sham
from simkit.hebb.settings import FitSettings, Selection
from simkit.hebb.slopes import SlopesAnalysis
from simkit.inference import chains
from simkit.inference.blocked import tuning

SMALL = {"cycles": 10, "fillers": 2, "items": 8}
UNMISTAKABLE = {
    "baseline_mean": -1,
    "baseline_sd": 0.2,
    "onset_mean": -1.5,
    "onset_sd": 0.5,
    "cycles_to_mastery": 0.5,
    "errors_removed": 0.9,
    "item_correlation": 0,
}


def test_writes_the_promised_files(small_fit):
    result, folder = small_fit
    population = pd.read_csv(folder / "population.csv")
    assert list(population) == [
        "parameter",
        "mean",
        "sd",
        "lower",
        "upper",
        "ess_bulk",
        "ess_tail",
        "rhat",
    ]
    assert list(pd.read_csv(folder / "participants.csv"))[:3] == [
        "participant",
        "p_learner",
        "onset_cycle",
    ]
    draws = xr.open_datatree(folder / "fit.nc")["posterior"]["learner_share"]
    assert draws.dims == ("chain", "draw")
    np.testing.assert_allclose(
        population.loc[0, ["lower", "upper"]].astype(float),
        draws.quantile([0.025, 0.975]),
        rtol=1e-5,
    )
    run = json.loads((folder / "run.json").read_text())
    assert run["seconds"] > run["compile_seconds"] >= 0
    assert run["seconds"] > run["sampling_seconds"] > 0
    assert run["settings"]["priors"]["slowness_mean"] == [-2.2, 1.5]
    assert run["learning"] == "yes"
    assert "The fit converged" in (folder / "report.html").read_text()
    assert "learn the repeated list" in str(simkit.show(result))


def test_recovers_who_learns_and_when(small_fit, small_trials):
    people = simkit.table(small_fit[0], "participants")
    learner = small_trials.true_learner.values
    assert ((people.p_learner > 0.5) == learner).mean() > 0.8
    covered = (
        small_trials.true_onset_cycle.to_pandas()
        .reset_index(drop=True)
        .between(people.onset_cycle_lower, people.onset_cycle_upper)
    )
    assert stats.binomtest(int(covered[learner].sum()), int(learner.sum()), 0.95).pvalue > 1e-3


def test_the_posterior_predicts_data_that_came_from_the_model(small_fit):
    checks = small_fit[0]["checks"]
    lower, _, upper = checks["posterior_curve"].values
    inside = (lower <= checks["observed_curve"].values) & (checks["observed_curve"].values <= upper)
    assert inside.mean() > 0.75
    assert (np.ptp(checks["prior_curve"].values, axis=0) > 2 * (upper - lower)).mean() > 0.8


def test_a_repeated_list_that_leads_from_the_start_is_flagged(small_trials, tmp_path):
    easier = small_trials.assign(
        correct=(small_trials.correct + 3 * small_trials.repeated).clip(max=8)
    )
    result = simkit.fit(easier, tmp_path, preset="paper")
    assert result["checks"]["first_cycle_lead_lower"] > 0
    assert "cannot have been learned yet" in (tmp_path / "report.html").read_text()


def test_row_order_does_not_matter(small_trials):
    rows = to_table(small_trials)
    one, other = (simkit.fit(x) for x in (rows, rows.sample(frac=1, random_state=0)))
    xr.testing.assert_equal(one["population"].to_dataset(), other["population"].to_dataset())


def test_priors_and_bounds_are_used(small_trials):
    result = simkit.fit(small_trials, priors={"trend_mean": (1, 0.01)}, min_removed=0.9)
    assert result["population"]["mean"].sel(parameter="trend_mean") == pytest.approx(1, abs=0.03)
    assert result["participants"]["errors_removed_lower"].min() >= 0.9 - 1e-6
    assert result["priors"]["contraction"].sel(parameter="trend_mean") < 0.3


@pytest.mark.slow
def test_ragged_trials_with_a_chance_floor():
    design = Design(
        participants=45, cycles=10, fillers=12, items=1, chance=0.5, missing=0.2, dropout=0.3
    )
    result = simkit.fit(simkit.simulate(design, Truth(baseline_mean=-1), seed=1))
    population = simkit.table(result, "population").set_index("parameter")
    assert result.attrs["converged"]
    assert "item_correlation" not in population.index
    assert (
        abs(population.loc["baseline_mean", "mean"] + 1)
        < 3.5 * population.loc["baseline_mean", "sd"]
    )


def test_a_batch_is_fitted_whole():
    batch = simkit.simulate(
        Design(participants=20, **SMALL), Truth(item_correlation=0), replications=2
    )
    whole = simkit.fit(batch, workers=1)
    alone = simkit.fit(batch.sel(replication=[2]))
    assert whole["posterior"]["learner_share"].dims == ("replication", "chain", "draw")
    xr.testing.assert_equal(
        whole["population"].to_dataset().sel(replication=[2]), alone["population"].to_dataset()
    )


def test_each_level_of_a_condition_gets_its_own_fit(tmp_path):
    parts = {
        name: to_table(
            simkit.simulate(
                Design(participants=n, **SMALL), Truth(learner_share=share, **UNMISTAKABLE)
            )
        )
        for name, share, n in [("easy", 1, 20), ("hard", 0.2, 16)]
    }
    result = simkit.fit(pd.concat(parts, names=["block"]), tmp_path, by="block", workers=1)
    share = result["population"]["mean"].sel(parameter="learner_share")
    assert share.sel(level="easy") > 0.85 > 0.5 > share.sel(level="hard")
    assert pd.read_csv(tmp_path / "participants.csv").block.value_counts().to_dict() == {
        "easy": 20,
        "hard": 16,
    }
    assert len(simkit.table(simkit.load(tmp_path / "fit.nc"), "participants")) == 36


@pytest.fixture(scope="module")
def grouped(tmp_path_factory):
    truth = Truth(
        groups={"a": {"learner_share": 0.4}, "b": {"learner_share": 0.8, "trend_mean": 0.3}},
        **UNMISTAKABLE,
    )
    trials = simkit.simulate(Design(participants=48, cycles=10, fillers=2, items=30), truth, seed=1)
    rows = to_table(trials)
    noticed = np.ceil(trials.true_onset_cycle.to_pandas()).fillna(0)
    rows["noticed"] = rows.participant.map(noticed)
    result = simkit.fit(
        rows,
        tmp_path_factory.mktemp("grouped"),
        group="group",
        awareness="noticed",
        awareness_is="cycle",
        min_ess=2000,
    )
    return trials, result, simkit.table(result, "contrasts").set_index("quantity")


def test_with_unmistakable_learners_the_contrast_is_that_of_two_betas(grouped):
    trials, _, contrasts = grouped
    a, b = (
        stats.beta(1 + k, 25 - k) for k in trials.true_learner.groupby(trials["group"]).sum().values
    )
    share = contrasts.loc["learner_share"]
    assert share["mean"] == pytest.approx(b.mean() - a.mean(), abs=4 * share.sd / np.sqrt(2000))
    # The density of no difference in logits, after over before.
    after = integrate.quad(lambda p: a.pdf(p) * b.pdf(p) * p * (1 - p), 0, 1)[0]
    assert share.log_bayes_factor == pytest.approx(
        np.log(1 / 6 / after), abs=0.02 + 3 * share.log_bayes_factor_mcse
    )


def test_the_bayes_factor_of_a_mean_matches_its_near_normal_posterior(grouped):
    baseline = grouped[2].loc["baseline_mean"]
    normal = stats.norm.logpdf(0, 0, 1.5 * np.sqrt(2)) - stats.norm.logpdf(
        0, baseline["mean"], baseline.sd
    )
    assert baseline.log_bayes_factor == pytest.approx(
        normal, abs=0.15 + 3 * baseline.log_bayes_factor_mcse
    )


def test_the_share_who_have_begun_grows_to_the_share_of_learners(grouped):
    begun = (
        simkit.table(grouped[1], "natural")
        .set_index("quantity")["mean"]
        .filter(regex=r"begun.*\[b\]")
    )
    assert begun.is_monotonic_increasing
    assert begun.iloc[-1] == pytest.approx(
        float(grouped[1]["population"]["mean"].sel(parameter="learner_share[b]")), abs=0.01
    )


def test_awareness_that_coincides_with_the_onset(grouped):
    found = simkit.table(grouped[1], "awareness").set_index("quantity")
    assert found.loc["learner_share_difference", "lower"] > 0.7
    onset, correlation = (
        grouped[0].true_onset_cycle.to_pandas(),
        found.loc["onset_awareness_correlation"],
    )
    assert 0 < correlation.lower < onset.corr(np.ceil(onset)) < correlation.upper
    assert -1 < found.loc["cycles_from_awareness_to_onset", "mean"] < 0


def test_the_sham_keeps_exactly_the_fillers(small_trials):
    sham = with_sham(small_trials, np.random.default_rng(0)).correct.values
    fillers = small_trials.correct.values[..., :-1]
    np.testing.assert_array_equal(np.sort(sham), np.sort(fillers))
    differ = fillers[..., 0] != fillers[..., 1]
    first = (sham[..., -1] == fillers[..., 0])[differ]
    assert stats.binomtest(int(first.sum()), len(first)).pvalue > 1e-4


def test_exclusion_rules(small_trials):
    rules = Selection(min_filler_accuracy=0.3, exclude=lambda trials: trials.participant == "p002")
    kept = SlopesAnalysis(rules).select(Experiment(small_trials), seed=0).trials
    accuracy = (
        to_table(small_trials).query("repeated == 0").groupby("participant").correct.mean() / 8
    )
    assert set(kept.participant.values) == set(accuracy.index[accuracy >= 0.3]) - {"p002"}


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"modle": "onset"}, "Did you mean 'model'"),
        ({"model": "mixtur"}, "Did you mean 'mixture'"),
        ({"priors": {"lead_mean": (1,)}}, "location and a positive scale"),
        ({"priors": {"led_sd": 1}}, "Did you mean 'lead_sd'"),
        ({"priors": {"gain_sd": 1}}, "belongs to the gradual model, not to plateau"),
        ({"priors": {"item_correlation": (1, 9)}}, "belongs to the likelihood beta-binomial"),
        ({"min_rate": 1}, "belongs to the onset or mixture model"),
        ({"preset": "paper", "min_removed": 0.5}, "belongs to the step or plateau model"),
        ({"chance": 0.9, "model": "mixture"}, "below min_asymptote"),
        ({"min_trials": 1000}, "leave nobody"),
    ],
)
def test_bad_settings_are_refused(small_trials, settings, message):
    with pytest.raises(InputError, match=message):
        simkit.fit(small_trials, **settings)


def without_learning(trials):
    model = Model("flat", non_learner, (BASELINE, TREND), learns=False)
    analysis = HebbFitting(FitSettings(model=model, likelihood="binomial"))
    return analysis.run([Experiment(trials)], seed=0)[0]


def test_a_warm_up_draw_with_a_vanishing_sd_does_not_spoil_the_tuning(small_trials):
    fit = without_learning(small_trials)
    draws = chains.thinned(fit.posterior.kept, np.arange(32))

    def precision(slopes):
        tuned = tuning.first_tuning(fit.sampled, fit.problem, draws)
        return (
            tuning.retune(fit.sampled, fit.problem, tuned, draws, slopes).pseudo["trend",].precision
        )

    slopes = jax.tree.map(np.array, compiling.call(tuning.scores, fit.sampled, fit.problem, draws))
    usual = precision(slopes)
    draws.sd["baseline"][0], slopes["trend"][0] = 1e-6, 1e3
    assert precision(slopes).mean() < 2 * usual.mean()


def test_warm_up_slopes_are_those_of_the_likelihood(small_trials):
    fit = without_learning(small_trials)
    unanchored = dataclasses.replace(fit.sampled, anchor=None, built_in=None)
    draws = chains.thinned(fit.posterior.kept, np.arange(4))
    slopes = compiling.call(tuning.scores, unanchored, fit.problem, draws)

    x = np.linspace(0, 1, small_trials.sizes["cycle"])
    baseline, trend = (
        draws.effects[name][:, : fit.episodes.size, None] for name in ("baseline", "trend")
    )
    correct, items = (small_trials[name].sum("list").values for name in ("correct", "items"))
    residual = correct - items / (1 + np.exp(-baseline - trend * x))
    for name, weight in (("baseline", 1), ("trend", x)):
        np.testing.assert_allclose(
            slopes[name][:, : fit.episodes.size], (residual * weight).sum(-1), atol=0.02
        )


@pytest.mark.slow
def test_nuts_gives_the_same_posterior():
    trials = simkit.simulate(
        Design(participants=6, cycles=10, fillers=1, items=2), Truth(model="mixture"), 1, seed=1
    )  # a batch, which spares the second fit that a verdict would take
    ours, nuts = (
        simkit.table(simkit.fit(trials, preset="paper", **settings), "population")
        for settings in ({}, {"sampler": "nuts", "max_draws": 250})
    )
    error = np.sqrt(ours.sd**2 / ours.ess_bulk + nuts.sd**2 / nuts.ess_bulk)
    assert ((ours["mean"] - nuts["mean"]).abs() < 4 * error).all()


@pytest.mark.parametrize("noise", [1.5, np.inf])
@pytest.mark.slow
def test_awareness_intervals_cover_the_true_correlation(noise):
    design, truth = Design(participants=48, **SMALL), Truth(item_correlation=0, baseline_mean=-0.5)
    found = coverage(design, truth, noise, 12)
    assert stats.binomtest(found["covered"], found["of"], 0.95, alternative="less").pvalue > 1e-3
    assert found["width"] < 1.3  # of a range of 2


def test_blocks_that_overlap_in_part_are_refused():
    with pytest.raises(InputError, match="overlap"):
        dataclasses.replace(PLATEAU, blocks=(("onset", "slowness"), ("slowness", "plateau")))


def test_the_paper_preset_on_the_command_line(command, tmp_path):
    design = "--participants 30 --cycles 10 --fillers 2 --items 8"
    assert command(f"simulate hebb {design} --preset paper -o a.nc")[0] == 0
    assert simkit.load("a.nc").true_population.sel(parameter="item_correlation") == 0
    assert command("fit a.nc --preset paper -o out")[0] == 0
    run = json.loads((tmp_path / "out" / "run.json").read_text())
    settings = run["settings"]
    assert (settings["model"], settings["likelihood"], run["learning"]) == (
        "mixture",
        "binomial",
        "yes",
    )


def test_the_answer_comes_before_the_checks_of_the_model():
    seen = {}

    def note(result):
        seen.update(answer=result.attrs["answer"], nodes=set(result.children))

    trials = simkit.simulate(Design(participants=12, cycles=10), seed=1)
    result = simkit.fit(trials, progress=False, on_answer=note)
    assert seen["answer"] == result.attrs["answer"]
    assert set(result.children) - seen["nodes"] == {"checks"}
