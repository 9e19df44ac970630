"""Send a function to a worker, with the user's code and the settings that it runs under."""

import ctypes
import platform
import sys
from collections.abc import Callable
from functools import cache, lru_cache
from typing import Any, NamedTuple

import cloudpickle
import jax

from simkit.base.errors import InputError
from simkit.base.fingerprints import users_modules
from simkit.base.source_files import SIMKIT_SOURCE
from simkit.base.user_code import reporting
from simkit.compute import clock

# What JAX computes depends on these, and a worker starts with JAX's defaults.
JAX_SETTINGS = ("jax_enable_x64", "jax_threefry_partitionable", "jax_compilation_cache_dir")


class Parcel(NamedTuple):
    pickled: bytes
    source: str
    jax_settings: dict[str, Any]


def pack(function: Callable[..., Any]) -> Parcel:
    """The user's modules travel whole, as they are in memory: a worker may not have their files."""
    modules, imported_inside = users_modules(function)
    for module in modules.values():
        cloudpickle.register_pickle_by_value(module)
    try:
        with reporting("Sending your code to the workers (one worker needs none of that)"):
            pickled = cloudpickle.dumps((function, imported_inside))
    finally:
        for module in modules.values():
            cloudpickle.unregister_pickle_by_value(module)
    return Parcel(pickled, SIMKIT_SOURCE, {name: jax.config.values[name] for name in JAX_SETTINGS})


def run(parcel: Parcel, task: Any) -> tuple[Any, dict[tuple[str, int], float]]:
    """On the worker: the result, and the time spent so far."""
    if parcel.source != SIMKIT_SOURCE:
        raise InputError(
            "A worker has another version of simkit than this process. Install the same one "
            "everywhere, and start Python and any cluster again."
        )
    _keep_freed_memory()
    for name, value in parcel.jax_settings.items():
        jax.config.update(name, value)
    function, modules = _unpickled(parcel.pickled)
    sys.modules.update(modules)
    return function(task), dict(clock.spent)


@lru_cache(maxsize=4)
def _unpickled(pickled: bytes) -> Any:
    """Unpickled twice, a user's model would count as a new one and be compiled again."""
    return cloudpickle.loads(pickled)


@cache
def _keep_freed_memory() -> None:
    """Dask tells glibc to give freed memory back at once, which makes XLA over twice as slow."""
    if platform.libc_ver()[0] == "glibc":
        trim_threshold = -1
        mmap_threshold = -3
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(trim_threshold, 128 * 2**20)
        mallopt(mmap_threshold, 32 * 2**20)
