"""Where downloads and compiled code are kept."""

import contextlib
import os
from pathlib import Path

import platformdirs


def cache_folder() -> Path:
    folder = Path(os.environ.get("SIMKIT_CACHE_DIR") or platformdirs.user_cache_dir("simkit"))
    # A read-only home folder, as on many clusters, only costs speed.
    with contextlib.suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
    return folder
