"""What a parameter is about, which its class says by its type: `split_seed: Data[int] = 0`.

A parameter whose type says nothing is a setting of the model.
"""

from typing import Annotated, Literal, TypeVar

from pydantic.fields import FieldInfo

Role = Literal["data", "model", "bookkeeping"]

_Value = TypeVar("_Value")

Data = Annotated[_Value, "data"]
"""It decides what a model is given or is scored on, so two models must share it to be compared."""

Bookkeeping = Annotated[_Value, "bookkeeping"]
"""It tells runs apart, but describes neither their model nor the data behind their main score."""

Added = Annotated[_Value, "added"]
"""It came after runs were stored, and its default does what they did. So it is logged only at
another value, and those runs keep their keys."""


def role_in(field: FieldInfo) -> Role:
    if "data" in field.metadata:
        return "data"
    return "bookkeeping" if "bookkeeping" in field.metadata else "model"
