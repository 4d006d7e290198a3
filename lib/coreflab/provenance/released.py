"""The fingerprints of the notebooks that coreflab itself has shipped.

A run of one of these logs no `code`: its `model_version` stands for the code. So a run stays done
when a release changes the notebook without moving its results.
"""

import json
from functools import cache
from pathlib import Path

FILE = Path(__file__).with_name("released.json")


@cache
def released_fingerprints() -> dict[str, list[str]]:
    return dict(json.loads(FILE.read_text()))


def code_param(notebook: str, fingerprint: str) -> dict[str, str]:
    """What a run of this code adds to its params."""
    return {} if fingerprint in released_fingerprints().get(notebook, ()) else {"code": fingerprint}
