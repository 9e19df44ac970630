import threading
import time

import jax
import numpy as np
import pandas as pd
import pytest
from threadpoolctl import threadpool_limits

import simkit
from simkit.compute import executables, threads
from simkit.compute.batching import Call, drive
from simkit.hebb import Design
from simkit.hebb.task import TASK
from simkit.hierarchy.likelihoods import score_shapes


@pytest.fixture
def two_cores(monkeypatch):
    monkeypatch.setenv("NPROC", "2")


def test_items_run_at_once_and_come_back_in_order(two_cores):
    both = threading.Barrier(2, timeout=30)

    def together(x):
        both.wait()
        return 2 * x

    assert threads.side_by_side(together, [1, 2]) == [2, 4]


def test_a_failure_stops_the_others_and_is_the_one_raised(two_cores):
    begun = threading.Event()
    finished = []

    def long_work(_):
        begun.set()
        for _ in range(3000):
            threads.stop_if_abandoned()
            time.sleep(0.01)
        finished.append(True)

    def work(fails):
        if not fails:
            return threads.side_by_side(long_work, [1, 2])
        begun.wait(30)
        raise ValueError("mine")

    with pytest.raises(ValueError, match="mine"):
        threads.side_by_side(work, [False, True])
    assert not finished


def test_threads_keep_the_callers_precision(two_cores):
    with jax.enable_x64():
        assert threads.side_by_side(jax.numpy.result_type, [float, float]) == [np.float64] * 2


def test_a_comparison_is_the_same_on_one_core_and_on_two(monkeypatch):
    trials = simkit.simulate(Design(participants=12, cycles=10), seed=1)
    tables = []
    for cores in "12":
        monkeypatch.setenv("NPROC", cores)
        found = simkit.compare(trials, models=["no-learning", "plateau"], progress=False)
        tables.append(simkit.table(found, "comparison"))
    pd.testing.assert_frame_equal(*tables, check_exact=True)


def test_score_weights_of_a_large_sample_do_not_depend_on_the_cores():
    steady = TASK.steady(simkit.simulate(Design(participants=1000), seed=1))
    found = []
    for cores in (1, 2):
        with threadpool_limits(cores):
            found.append(score_shapes.estimated(*steady).as_table())
    pd.testing.assert_frame_equal(*found, check_exact=True)


def doubled(_, x):
    return 2 * x


def negated(_, x):
    return -x


def test_a_call_that_is_to_come_is_compiled_meanwhile_and_not_answered(two_cores, monkeypatch):
    both = threading.Barrier(2, timeout=30)

    def get(lower, *_):
        both.wait()
        return lower().compile()

    def steps():
        three = [(np.float32(3),)]
        return (yield Call(doubled, (), three, soon=Call(negated, (), three)))

    monkeypatch.setattr(executables, "get", get)
    assert list(drive([steps()], 1)) == [(0, [6])]
