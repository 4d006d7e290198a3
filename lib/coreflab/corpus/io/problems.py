"""What is wrong with an input, gathered so that the user hears all of it at once."""

import reprlib
from collections import Counter

from coreflab.errors import CoreflabError, warn

_MOST_LISTED = 20

_SHORT = reprlib.Repr()
_SHORT.maxstring, _SHORT.maxlist, _SHORT.maxlevel = 80, 8, 2


def quote(value: object) -> str:
    """A user's value for a message: short, on one line, and without control characters."""
    return _SHORT.repr(value)


class Problems:
    """Errors, which stop the work when it is over, and repairs, which become one warning each."""

    def __init__(self, source: str) -> None:
        self.source = source
        self._errors: list[str] = []
        self._counts: Counter[str] = Counter()
        self._first_place: dict[str, str] = {}

    def error(self, place: str, message: str) -> None:
        """Record an error. A hopeless input is given up without being read to its end."""
        self._errors.append(f"{place}: {message}")
        if len(self._errors) >= _MOST_LISTED:
            raise self._failure(f"at least {_MOST_LISTED}")

    def note(self, place: str, what: str, count: int = 1) -> None:
        """Count something left out or assumed. `what` is the same words every time."""
        if count:
            self._counts[what] += count
            self._first_place.setdefault(what, place)

    def settle(self) -> None:
        """Raise all the errors as one, or else give the warnings."""
        if self._errors:
            raise self._failure(str(len(self._errors)))
        for what, count in self._counts.items():
            where = "at" if count == 1 else "first at"
            warn(f"{what}: {count:,} ({where} {self._first_place[what]}).")

    def _failure(self, count: str) -> CoreflabError:
        if len(self._errors) == 1:
            return CoreflabError(self._errors[0])
        listed = "\n".join(f"  {error}" for error in self._errors)
        return CoreflabError(f"{self.source} has {count} problems:\n{listed}")
