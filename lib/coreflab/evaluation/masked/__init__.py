"""The `masked` protocol: some links are known, and a model is scored on the rest.

The paper does not say how decisions on held-out pairs become chains, so every model is scored
under three views. docs/protocols.md gives the reasons.
"""

from coreflab.evaluation.masked.difficulty import DISTANCES
from coreflab.evaluation.masked.files import (
    load_result,
    read_response,
    response_and_key,
    save_result,
)
from coreflab.evaluation.masked.task import MaskedTask, masked_task
from coreflab.evaluation.masked.views import SUFFIXES, MaskedResult, evaluate, validation_score

__all__ = [
    "DISTANCES",
    "SUFFIXES",
    "MaskedResult",
    "MaskedTask",
    "evaluate",
    "load_result",
    "masked_task",
    "read_response",
    "response_and_key",
    "save_result",
    "validation_score",
]
