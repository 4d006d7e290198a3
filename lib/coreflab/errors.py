"""The error and the warning that coreflab raises on purpose, and the advice that they give."""

import difflib
import warnings
from collections.abc import Iterable
from typing import Any, get_args


class CoreflabError(Exception):
    """A problem that the user can cure. The message names the place, the cause and the cure.

    The command line prints it without a traceback; any other exception is a fault of ours.
    """


class CoreflabWarning(UserWarning):
    """Something was left out, repaired or assumed, and the work went on."""


def warn(message: str) -> None:
    """Tell the user, on stderr, of something that did not stop the work."""
    warnings.warn(message, CoreflabWarning, stacklevel=3)


def suggestion(name: object, known: Iterable[str]) -> str:
    """A sentence that names the nearest known name, or else all of them."""
    known = sorted(known)
    if nearest := difflib.get_close_matches(str(name).strip().lower(), known, n=1):
        return f"Did you mean {nearest[0]!r}?"
    return f"Choose from: {', '.join(known)}."


def check_choice(name: str, value: object, choices: Any) -> None:
    """Refuse an argument that is none of a `Literal`'s values."""
    if value not in get_args(choices):
        raise CoreflabError(f"{name} is {value!r}; choose from {', '.join(get_args(choices))}.")
