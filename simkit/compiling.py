"""Compile JAX functions once for each shape, keep them on disk, and count the time it takes."""

import os
import time
from collections.abc import Callable, Hashable
from functools import cache, partial
from typing import Any

import jax
from jax.experimental.compilation_cache import compilation_cache

from simkit import clock
from simkit.data.cache import cache_folder

_executables: dict[Hashable, Any] = {}


def call(
    function: Callable[..., Any], static: Hashable, *arguments: Any, batched: bool = False
) -> Any:
    """`function(static, *arguments)`, compiled; mapped over the first axis if `batched`."""
    leaves, tree = jax.tree.flatten(arguments)
    key = (function, static, batched, tree, *((x.shape, x.dtype) for x in leaves))
    if key not in _executables:
        _keep_on_disk()
        start = time.perf_counter()
        bound = partial(function, static)
        # XLA uses half the width of AVX-512 unless told otherwise.
        options = {"xla_cpu_prefer_vector_width": 512} if on_cpu() else {}
        jitted = jax.jit(jax.vmap(bound) if batched else bound, compiler_options=options)
        _executables[key] = jitted.lower(*arguments).compile()
        clock.compiling[os.getpid()] += time.perf_counter() - start
    return _executables[key](*arguments)


def on_cpu() -> bool:
    return jax.default_backend() == "cpu"


@cache
def _keep_on_disk() -> None:
    folder = cache_folder() / "compiled"
    if jax.config.values["jax_compilation_cache_dir"] is None and os.access(folder.parent, os.W_OK):
        compilation_cache.set_cache_dir(str(folder))
        compilation_cache.reset_cache()
