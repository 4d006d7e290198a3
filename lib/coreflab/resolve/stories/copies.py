"""Texts that are copies of one another, found in linear time by the runs of words they share."""

import re
import zlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from coreflab.arrays import Indices

WORD = re.compile(r"\w+")

_SHINGLE = 5  # words
_SKETCH = 16  # a text's lowest hashes, by which it meets its copies


class Overlap(NamedTuple):
    """Two texts by their numbers, and how many shingles both have."""

    longer: int
    shorter: int
    shared: int


def hashed_runs(words: Sequence[str], length: int) -> Indices:
    """A hash for each run of `length` words, in order."""
    runs = (" ".join(words[n : n + length]) for n in range(len(words) - length + 1))
    # Two checksums, since the runs of a large collection would collide in 32 bits.
    encoded = (run.encode(errors="replace") for run in runs)
    return np.array([zlib.crc32(run) << 31 ^ zlib.adler32(run) for run in encoded], np.int64)


def shingles_of(text: str) -> Indices:
    """The sorted hashes of a text's runs of words, whatever their case and punctuation."""
    return np.unique(hashed_runs(WORD.findall(text.lower()), _SHINGLE))


def overlaps(shingles: Sequence[Indices]) -> Iterator[Overlap]:
    """Pairs that may be copies. Of equal texts, the first counts as the longer.

    Among the texts that share one of their lowest hashes, each is compared only with the longest
    and with the next longer one. So a thousand copies make a chain, and not half a million pairs.
    """
    longest_first = sorted(
        range(len(shingles)), key=lambda n: (-len(shingles[n]), shingles[n].tobytes())
    )
    met: dict[int, list[int]] = defaultdict(list)
    for shorter in longest_first:
        buckets = [met[shingle] for shingle in shingles[shorter][:_SKETCH].tolist()]
        for longer in {bucket[end] for bucket in buckets if bucket for end in (0, -1)}:
            shared = np.intersect1d(shingles[longer], shingles[shorter], assume_unique=True)
            yield Overlap(longer, shorter, len(shared))
        for bucket in buckets:
            bucket.append(shorter)
