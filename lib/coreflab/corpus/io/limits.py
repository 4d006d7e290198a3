"""How much input is read. Each limit is far above any published coreference corpus."""

from coreflab.errors import CoreflabError

FILE_BYTES = 2**28
"""One file, on disk or unpacked. A workbook and a Parquet file count as they unpack."""

JSON_BYTES = 2**30
"""One file of JSON or JSON Lines, which may be a whole collection."""

WORD_BYTES = 2**25
"""The XML inside one Word file, which takes some forty times its size to read."""

UNPACKED_BYTES = 2**30
"""All the files of one zip together."""

FILES = 1_000_000
"""Files in one folder or zip."""

ROWS = 1_000_000
"""Rows in one table."""

CELLS = 20_000_000
"""Cells in one table, with the empty ones between those that are filled."""

LINES = 4_000_000
"""Lines in one file of a format with a token or an annotation on each."""

NESTING = 200
"""Mentions open at one token; levels of JSON or of a web page; folders within folders."""

DOCUMENT_CHARACTERS = 20_000_000
"""One document's text: six times War and Peace."""

SUSPECT_CHAIN_MENTIONS = 1_000
"""Mentions in one chain, from which on it is read with a warning."""

CHAIN_LINKS = 200_000_000
"""Coreferent pairs in one chain, which 20,000 mentions just stay under."""


def check(amount: int, limit: int, unit: str, label: str) -> None:
    """Refuse the file that `label` names if it has too much of something."""
    if amount > limit:
        raise CoreflabError(
            f"{label} is over the limit of {limit:,} {unit}. Split it into smaller ones."
        )
