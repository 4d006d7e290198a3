"""doccano's JSON Lines export: spans by character offsets, and relations between them.

The labels that mean coreference are those of `webanno`. A label also gives the kind.
"""

from collections.abc import Sequence
from typing import Any

from coreflab.corpus.documents import Document, Mention
from coreflab.corpus.io.offsets import character_span, note_shifts
from coreflab.corpus.io.problems import quote
from coreflab.corpus.io.reading import Malformed, Reading, local_chain
from coreflab.corpus.io.records import (
    Record,
    as_label,
    as_list,
    as_text,
    read_records,
    required,
)
from coreflab.corpus.io.relations import Link, connect, is_coreference, names_event
from coreflab.corpus.io.sources import SourceFile, document_ids

_SPAN_KEYS = ("start_offset", "end_offset", "label")


def _spans(record: Record) -> list[Record]:
    """The record's spans as objects. A project without relations exports them as lists."""
    for key in ("entities", "label", "labels"):
        values = record.get(key)
        first = values[0] if isinstance(values, list) and values else None
        if isinstance(first, dict) and "start_offset" in first:
            return [_as_object(value, "a span") for value in record[key]]
        if isinstance(first, list) and list(map(type, first)) == [int, int, str]:
            lists = (as_list(value, "a span") for value in record[key])
            return [dict(zip(_SPAN_KEYS, value, strict=False)) for value in lists]
    return []


def _as_object(value: Any, what: str) -> Record:
    if not isinstance(value, dict):
        raise Malformed(f"{what} must be an object in braces, not {quote(value)}.")
    return value


def is_export(record: Record) -> bool:
    """Whether a record is doccano's, even one of a document in which nothing was marked."""
    if "text" not in record or "mentions" in record:
        return False
    is_unmarked = record.get("entities") == [] and record.get("relations") == []
    try:
        return is_unmarked or bool(_spans(record))
    except Malformed:
        return True


def _document(record: Record, name: str, place: str, reading: Reading) -> Document:
    text = as_text(required(record, "text"), '"text"')
    listed = _spans(record)
    spans = {as_label(span.get("id"), '"id"') or f"#{n}": span for n, span in enumerate(listed)}
    if len(spans) < len(listed):
        raise Malformed("two spans have the same id. Export the project again.")
    labels = {id: as_label(span.get("label"), '"label"') for id, span in spans.items()}
    event_ids = {id for id, label in labels.items() if names_event(label or "")}
    links = []
    for value in as_list(record.get("relations") or [], '"relations"'):
        relation = _as_object(value, "a relation")
        label, source, target = (
            as_label(required(relation, key), f'"{key}"') or ""
            for key in ("type", "from_id", "to_id")
        )
        if is_coreference([label], place, reading):
            links.append(Link(place, source, target))
            if names_event(label):
                event_ids.add(source)
    chains = connect(spans, links, reading)
    event_chains = {chains.get(id) for id in event_ids}
    mentions = []
    for id, span in spans.items():
        offsets = [required(span, "start_offset"), required(span, "end_offset")]
        mentions.append(
            Mention(
                (character_span(offsets, "a span", text),),
                "event" if chains[id] in event_chains else reading.kind,
                local_chain(name, str(chains[id])),
                type=labels[id],
            )
        )
    note_shifts(mentions, text, place, reading.problems)
    return Document(name, text, tuple(mentions))


def read(files: Sequence[SourceFile], reading: Reading) -> None:
    file_ids = document_ids(files)
    for file in reading.each(files):
        for number, (place, record) in enumerate(read_records(file, reading.problems), 1):
            with reading.at(place):
                name = as_label(record.get("id"), '"id"') or f"{file_ids[file.label]}#{number}"
                reading.add(_document(record, name, place, reading), place)
    reading.note_if_nothing_is_linked()
