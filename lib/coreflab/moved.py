"""Keeping a name importable from the module in which a release had it."""

from collections.abc import Callable
from importlib import import_module
from typing import Any


def moved_names(module: str, **homes: str) -> Callable[[str], Any]:
    """A `__getattr__` for `module`, which finds each name in its new home on first use."""

    def find(name: str) -> Any:
        if name not in homes:
            raise AttributeError(f"module {module!r} has no attribute {name!r}")
        return getattr(import_module(homes[name]), name)

    return find
