"""How much input is read. Each limit is far above any published coreference corpus."""

FILE_BYTES = 2**30
"""One file, on disk or unpacked."""

UNPACKED_BYTES = 4 * 2**30
"""All the files of one zip, or of one workbook, together."""

FILES = 1_000_000
"""Files in one folder or zip."""

NESTING = 200
"""Mentions open at one token; levels of JSON or XML; folders within folders."""

DOCUMENT_CHARACTERS = 20_000_000
"""One document's text: six times War and Peace."""

SUSPECT_CHAIN_MENTIONS = 1_000
"""Mentions in one chain, from which on it is read with a warning."""

CHAIN_LINKS = 200_000_000
"""Coreferent pairs in one chain, which 20,000 mentions just stay under."""
