"""Random numbers that depend on names and numbers alone, never on code."""

import hashlib
import json

import numpy as np

from simkit.base.errors import InputError


def stream(seed: int, replication: int, *purpose: str) -> np.random.Generator:
    """The same arguments give the same numbers, in any process and after any move of code."""
    check_seed(seed)
    named = int.from_bytes(hashlib.sha256(json.dumps(purpose).encode()).digest()[:8])
    return np.random.default_rng([seed, replication, named])


def check_seed(seed: int) -> None:
    if not isinstance(seed, int | np.integer) or seed < 0:
        raise InputError(f"The seed must be a whole number from 0, not {seed!r}.")
