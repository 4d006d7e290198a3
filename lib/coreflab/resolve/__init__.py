"""Finding the events and entities that a person's own documents share."""

from coreflab.resolve.api import resolve
from coreflab.resolve.resolution import Resolution, Suggestion

__all__ = ["Resolution", "Suggestion", "resolve"]
