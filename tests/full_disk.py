"""Writes that the operating system refuses, as it does on a full disk."""

import resource
from contextlib import contextmanager


@contextmanager
def full_disk(*, beyond):
    """No file can be written beyond this many bytes, by this process or by those it starts."""
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (beyond, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
