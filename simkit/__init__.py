"""Simulate learning experiments and compare the models that analyse them."""

import lazy_loader

__version__ = "0.2.0"

# Names load on first use, so that importing simkit does not wait for JAX.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
