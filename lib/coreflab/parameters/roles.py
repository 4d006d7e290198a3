"""What a parameter is about, which its class says by its type: `split_seed: Data[int] = 0`.

A parameter whose type says nothing is a setting of the model.
"""

from typing import Annotated, Literal, TypeVar

Role = Literal["data", "model", "bookkeeping"]

_Value = TypeVar("_Value")

Data = Annotated[_Value, "data"]
"""It decides what a model is given or is scored on, so two models must share it to be compared."""

Bookkeeping = Annotated[_Value, "bookkeeping"]
"""It tells runs apart, but describes neither their model nor the data behind their main score."""
