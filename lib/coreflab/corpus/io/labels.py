"""Kinds and splits, as people write them."""

from coreflab.corpus.documents import Kind
from coreflab.corpus.io.problems import quote
from coreflab.corpus.io.reading import Malformed

_KINDS: dict[str, Kind] = {
    "event": "event",
    "events": "event",
    "entity": "entity",
    "entities": "entity",
}
SPLITS = {
    "train": "train",
    "training": "train",
    "dev": "dev",
    "development": "dev",
    "val": "dev",
    "valid": "dev",
    "validation": "dev",
    "test": "test",
    "testing": "test",
}


def parse_kind(written: str | None, default: Kind) -> Kind:
    if not written:
        return default
    if kind := _KINDS.get(written.strip().lower()):
        return kind
    raise Malformed(f"the kind {quote(written)} is unknown. Write 'event' or 'entity'.")


def parse_split(written: str | None) -> str | None:
    """`train`, `dev` or `test` under any of their usual names; any other split as it is."""
    return SPLITS.get(written.strip().lower(), written) if written else None
