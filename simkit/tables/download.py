"""Fetch files, trying again where a server is busy or a connection breaks."""

import http.client
import time
import urllib.error
import urllib.request
from pathlib import Path

from rich.console import Console
from rich.progress import track

from simkit.base.disk import write_atomically
from simkit.base.errors import InputError

PAUSES = (1.0, 2.0, 4.0, 8.0)  # seconds before each further try
LONGEST_PAUSE = 60
BUSY = {408, 429, 500, 502, 503, 504}


def download(files: dict[str, Path], label: str) -> None:
    """From each address to its file. A file is kept as soon as it is whole."""
    console = Console(stderr=True)
    for url in track(files, f"Downloading {label}", console=console):
        try:
            content = _fetched(url, console)
        except (OSError, http.client.HTTPException) as error:
            raise InputError(
                f"Cannot download {url}: {error}. Finished files are kept, so the same command "
                "goes on from here. Without a network, set SIMKIT_DATA_DIR to a local copy."
            ) from None
        write_atomically(files[url], content)


def _fetched(url: str, console: Console) -> bytes:
    for pause in PAUSES:
        try:
            return _get(url)
        except urllib.error.HTTPError as error:
            error.close()
            if error.code not in BUSY:
                raise
            asked = error.headers.get("Retry-After", "")
            pause = min(int(asked), LONGEST_PAUSE) if asked.isdigit() else pause
            reason = f"The server is busy ({error.code})"
        except OSError, http.client.HTTPException:
            reason = "The connection failed"
        console.print(f"{reason}; trying again in {pause:g} s.")
        time.sleep(pause)
    return _get(url)


def _get(url: str) -> bytes:
    with urllib.request.urlopen(url, timeout=60) as response:
        return bytes(response.read())
