"""Simulated learners, one kind to a file.

Each has `traits(population, person)`, which draws what differs between people, and
`play(traits, session)`, which runs in JAX over (trial, person) arrays.
"""

from typing import Any

from simkit.category.agents import hypothesis_testing, incremental, stages

BY_NAME: dict[str, Any] = {
    "stages": stages,
    "hypothesis-testing": hypothesis_testing,
    "incremental": incremental,
}
