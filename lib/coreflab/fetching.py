"""Downloading one file, from a server that may be busy."""

import sys
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import requests
from requests.adapters import HTTPAdapter
from urllib3 import Retry

from coreflab.progress import tqdm

_BUSY_STATUSES = (429, 500, 502, 503, 504)
_CHUNK_BYTES = 1 << 16


class _AnnouncedRetry(Retry):
    """A server may ask for minutes, and silence for so long would look like a hang."""

    def sleep(self, response: Any = None) -> None:
        if response is not None and (seconds := self.get_retry_after(response)):
            print(f"The server is busy. Trying again in {seconds:.0f} s.", file=sys.stderr)
        super().sleep(response)


def fetch(url: str, target: Path) -> None:
    """Write what `url` holds to `target`, or raise an `OSError`, as all of requests' errors are.

    A refused request is repeated after the delay that the server names, or else a growing one.
    """
    # Few attempts to connect, so that a machine without a network hears of it soon.
    retry = _AnnouncedRetry(total=6, connect=2, backoff_factor=1, status_forcelist=_BUSY_STATUSES)
    with requests.Session() as session:
        for scheme in ("http://", "https://"):
            session.mount(scheme, HTTPAdapter(max_retries=retry))
        response = session.get(url, stream=True, timeout=30)
        response.raise_for_status()
        size = int(response.headers.get("Content-Length", 0))
        title = f"Downloading {unquote(url.rpartition('/')[2])}"
        bar = tqdm(total=size, desc=title, unit="B", unit_scale=True)
        with bar, target.open("wb") as file:
            for chunk in response.iter_content(_CHUNK_BYTES):
                bar.update(file.write(chunk))
