import numpy as np
import pandas as pd
import pytest

import simkit
from simkit.experiment.analysis import Experiment
from simkit.hebb import Design, Truth
from simkit.hebb.analyses import HebbFitting
from simkit.hebb.settings import FitSettings
from simkit.hierarchy import summaries
from simkit.hierarchy.sensitivity import reweighted
from simkit.hierarchy.verdict import verdicts_of
from simkit.inference.priors import Beta, Normal


def fitted(trials, **settings):
    return HebbFitting(FitSettings(min_ess=1000, **settings)).run([Experiment(trials)], seed=0)[0]


def test_reweighting_gives_what_a_refit_does_or_declines():
    design = Design(participants=30, cycles=10, fillers=2, items=8)
    trials = simkit.simulate(design, Truth(learner_share=0), seed=2)
    fit = fitted(trials)
    usual = {name: own.prior for name, own in fit.parameters.items()}
    changed = {"learner_share": Beta(1, 3), "onset_mean": Normal(-0.7, 1.1)}
    rows = pd.DataFrame(reweighted(fit, usual | changed, judges=True)).set_index("quantity")

    refit = fitted(trials, priors={name: prior.numbers for name, prior in changed.items()})
    before, after = (summaries.natural_table(x, []).loc["onset_cycle"] for x in (fit, refit))
    error = after.sd * np.sqrt(1 / 500 + 1 / 1000)
    assert (
        abs(rows["mean"]["onset_cycle"] - after["mean"])
        < 3 * error
        < abs(before["mean"] - after["mean"])
    )
    verdict = verdicts_of(refit)[""]
    assert rows.log_bayes_factor.iloc[0] == pytest.approx(
        verdict.log_bayes_factor, abs=3 * np.sqrt(2) * verdict.log_bayes_factor_mcse
    )
    assert reweighted(fit, usual | {"onset_mean": Normal(-6, 0.2)}, judges=True) is None


@pytest.mark.slow
def test_the_table_has_every_kind_of_variant(small_trials, tmp_path):
    result = simkit.fit(small_trials, tmp_path, sensitivity=True)
    rows = pd.read_csv(tmp_path / "sensitivity.csv").set_index(["quantity", "variant"]).sort_index()
    share, removed = rows.loc["learner_share"], rows.loc["errors_removed"]
    assert {"wider priors", "narrower priors", "the step model", "the mixture model"} < set(
        share.index
    )
    assert share["mean"]["as fitted"] == pytest.approx(
        result["population"]["mean"].sel(parameter="learner_share").item(), rel=1e-4
    )
    from_the_prior = (removed["mean"] - 0.8).abs()
    assert from_the_prior["narrower priors"] < from_the_prior["wider priors"]
    assert removed.lower["a floor of 0.5"] > 0.5
    assert "The verdict on learning holds" in result.attrs["answer"]
    assert (tmp_path / "figures" / "fit-sensitivity.png").exists()
