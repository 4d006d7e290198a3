"""The error and the warning that coreflab raises on purpose."""

import warnings


class CoreflabError(Exception):
    """A problem that the user can cure. The message names the place, the cause and the cure.

    The command line prints it without a traceback; any other exception is a fault of ours.
    """


class CoreflabWarning(UserWarning):
    """Something was left out, repaired or assumed, and the work went on."""


def warn(message: str) -> None:
    """Tell the user, on stderr, of something that did not stop the work."""
    warnings.warn(message, CoreflabWarning, stacklevel=3)
