"""Processor time without that of JAX's compiler, for timing samplers on one core."""

import time

import jax

_compiling = []


def seconds():
    """So far. Tracing is left in, since its stretches lie within one another."""
    return time.process_time() - sum(_compiling)


def _note(event, duration, **_):
    if event.endswith("backend_compile_duration"):
        _compiling.append(duration)


jax.monitoring.register_event_duration_secs_listener(_note)
