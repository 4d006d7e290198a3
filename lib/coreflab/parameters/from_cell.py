"""Parameters that the library does not know, typed by the values in a notebook's own cell."""

import json
from contextlib import suppress
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, StringConstraints
from ruamel.yaml import YAML, YAMLError

from coreflab.parameters.cells import Cell

_Text = Annotated[str, StringConstraints(min_length=0, strip_whitespace=False)]


def cell_values(cell: Cell) -> dict[str, Any]:
    """The values that a study could set: those written out as numbers, text, lists or None."""
    values = {}
    for name, value in cell.literals.items():
        if not name.startswith("_"):
            with suppress(TypeError):
                json.dumps(value)  # papermill can pass on no other value
                values[name] = value
    return values


def type_like(default: Any) -> Any:
    """The type of a parameter with this default. Any of them may also be set to None."""
    if isinstance(default, str):
        return _Text | None
    types: dict[type, Any] = {
        bool: bool,
        int: Annotated[int | float, AfterValidator(_whole_if_possible)],
        float: float,
        list: list[Any],
        tuple: tuple[Any, ...],
    }
    if isinstance(default, dict) and default and all(isinstance(key, int) for key in default):
        types[dict] = dict[int, Any]  # papermill gives every key as text
    admitted = types[type(default)] | None if type(default) in types else Any
    return Annotated[admitted, BeforeValidator(_read_text)]


def _whole_if_possible(number: float) -> float:
    """A default of 1 does not rule out 0.5, but 2.0 and 2 must make the same run."""
    return int(number) if number == int(number) else number


def _read_text(value: Any) -> Any:
    """The command line gives every value as text, and papermill gives `1e-3` so."""
    if not isinstance(value, str):
        return value
    if value.strip() == "None":
        return None
    with suppress(YAMLError):
        parsed = YAML(typ="safe", pure=True).load(value)
        if isinstance(parsed, int | float | list | dict | None):
            return parsed
    return value
