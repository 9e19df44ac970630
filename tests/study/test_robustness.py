import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import logit

import simkit
from simkit import InputError, Study
from simkit.hebb import Design, Truth
from simkit.hebb.worlds import WORLDS
from simkit.study import scoring
from tests.support import prepared

SMALL = {"participants": 30, "cycles": 10, "fillers": 2, "items": 8}
ALIKE = {f"{name}_sd": 0 for name in ("baseline", "trend", "bend", "lead")} | {"trend_mean": 0}


def accuracy(world, **truth):
    """(person, cycle, list), from so many people that a mean is good to 0.005."""
    trials = simkit.simulate(
        Design(participants=4000, cycles=10), Truth(world=world, **ALIKE | truth)
    )
    return (trials.correct / trials["items"]).values


@pytest.mark.parametrize(
    ("world", "lead"), [("as-assumed", 0), ("easier-list", 0.4), ("harder-list", -0.4)]
)
def test_lists_differ_in_difficulty(world, lead):
    by_list = logit(accuracy(world, learner_share=0).mean((0, 1)))
    assert by_list[-1] - by_list[:-1].mean() == pytest.approx(lead, abs=0.025)


def test_the_other_worlds_do_what_they_say():
    usual, own, lapses, practice, swaps = (
        accuracy(world, learner_share=0)
        for world in ("as-assumed", "own-lists", "lapses", "curved-practice", "swaps")
    )
    spreads = [x[..., -1].mean(1) for x in (usual, own)]
    assert stats.levene(*spreads).pvalue < 1e-6
    assert lapses.mean() / usual.mean() == pytest.approx(1 - 0.15 / 3, abs=0.007)
    gains = np.diff(practice.mean((0, 2)))
    assert gains[0] > 5 * gains[4:].mean() > 0
    assert not np.isclose(swaps, 8 / 9).any()
    assert swaps.mean() == pytest.approx(usual.mean(), abs=0.002)
    low, gradual = (
        accuracy(x, learner_share=1)[..., -1].mean(0) for x in ("low-plateau", "gradual")
    )
    assert 0.35 < (low[-1] - low[0]) / (1 - low[0]) < 0.5
    assert (np.diff(gradual[::3]) > 0.02).all()


def test_every_world_takes_a_pilot_or_any_truth(small_fit):
    for truth in (
        {"pilot": small_fit[1]},
        {"cycles_to_mastery": 1, "asymptote_accuracy": 0.8},
        {"preset": "paper"},
    ):
        jobs = prepared(Study(kind="robustness", design=SMALL, truth=truth)).jobs
        assert len({job.simulate([1]).correct.values.tobytes() for job in jobs}) >= len(WORLDS) - 1


@pytest.mark.slow
def test_it_tells_the_published_model_from_the_default(tmp_path):
    study = Study(
        kind="robustness",
        replications=4,
        design=SMALL,
        truth={"world": ["easier-list"], "learner_share": 0.3, "lead_mean": 0.5, "onset_cycle": 4},
        analysis={"model": ["plateau", "mixture"]},
    )
    study = study.replace(truth=study.truth | {"model": "plateau"})
    result = simkit.run(study, tmp_path, workers=1, progress=False)
    share = (
        pd.read_csv(tmp_path / "summary.csv")
        .query("parameter == 'learner_share'")
        .set_index("model")
    )
    assert share.bias["mixture"] > 0.3 > abs(share.bias["plateau"])
    assert "too seldom right for: " in result.attrs["answer"]
    each = pd.read_csv(tmp_path / "replications.csv")
    claimed = (each.learning_under_null == "yes").groupby(each.model).mean()
    assert share.false_claims.to_dict() == claimed.to_dict()
    assert (each.learning == "yes").mean() > 0.5 > claimed.max()


def test_the_rule_of_learning_has_a_twin_without_it():
    study = Study(kind="power", replications=2, design=SMALL, decision={"rule": "learning"})
    found = simkit.table(simkit.run(study, workers=1, progress=False), "summary").iloc[0]
    assert (found.power, found.false_positive_rate) == (1, 0)


@pytest.mark.parametrize(
    ("study", "message"),
    [
        ({"kind": "robustness", "truth": {"model": "no-learning"}}, "needs a model of learning"),
        ({"kind": "recovery", "analysis": {"sensitivity": True}}, "no analysis.sensitivity"),
        (
            {"kind": "power", "analysis": {"preset": "paper"}, "decision": {"rule": "learning"}},
            "needs the default model",
        ),
        (
            {"kind": "power", "decision": {"rule": "interval", "quantity": "rate_mean"}},
            "belongs to the onset or mixture model",
        ),
    ],
)
def test_what_cannot_be_run_is_refused(study, message):
    with pytest.raises(InputError, match=message):
        prepared(Study(**study))


def test_what_a_world_shifts_has_no_true_value():
    study = Study(kind="recovery", design=SMALL, truth={"world": ["as-assumed", "easier-list"]})
    usual, easier = (scoring.true(job, [1]) for job in prepared(study).jobs)
    unknown = {name for name, x in easier.items() if np.isnan(x).any()}
    assert unknown == {"lead_mean", "lead_sd", "asymptote_accuracy"}
    assert all(usual[name] == easier[name] for name in usual.keys() - unknown)
