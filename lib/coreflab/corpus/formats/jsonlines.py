"""The `sentences` and `clusters` JSON Lines of within-document coreference systems."""

from collections.abc import Sequence
from typing import Any

from coreflab.corpus.documents import Document, Mention, Span
from coreflab.corpus.formats.conll import document_name
from coreflab.corpus.layout import Layout
from coreflab.corpus.problems import quote
from coreflab.corpus.reading import Malformed, Reading
from coreflab.corpus.records import (
    Record,
    as_integer,
    as_label,
    as_list,
    as_text,
    read_records,
    required,
)
from coreflab.corpus.sources import SourceFile, document_ids


def _spans(value: Any, layout: Layout) -> tuple[Span, ...]:
    if not isinstance(value, list) or len(value) != 2:
        raise Malformed(f"a mention must be [first token, last token], not {quote(value)}.")
    first, last = (as_integer(index, "a token's index") for index in value)
    if not 0 <= first <= last < len(layout.words):
        raise Malformed(
            f"the tokens {first} to {last} are outside the document, which has "
            f"{len(layout.words)}. Count from 0 through all sentences, with the end inclusive."
        )
    if spans := layout.span(first, last):
        return spans
    raise Malformed(f"the tokens {first} to {last} are only white space. Mend the indices.")


def _document(record: Record, fallback_id: str, place: str, reading: Reading) -> Document:
    key = next((key for key in ("doc_key", "doc_id", "id") if key in record), "doc_key")
    name = document_name(as_label(record.get(key), f'"{key}"') or "") or fallback_id
    layout = Layout.of(
        [as_text(word, "a token") for word in as_list(sentence, "a sentence")]
        for sentence in as_list(required(record, "sentences"), '"sentences"')
    )
    if "clusters" in record and "predicted_clusters" in record:
        reading.problems.note(
            place,
            'Documents whose "predicted_clusters" were ignored (remove "clusters" to read them)',
        )
    key = "clusters" if "clusters" in record else "predicted_clusters"
    if key not in record:
        reading.problems.note(place, 'Documents without "clusters"')
    mentions = []
    for number, cluster in enumerate(as_list(record.get(key) or [], f'"{key}"')):
        with reading.at(f"{place}, cluster {number}"):
            chain = reading.chain(name, str(number))
            for value in as_list(cluster, "a cluster"):
                mentions.append(Mention(_spans(value, layout), reading.kind, chain))
    return layout.document(name, mentions)


def read(files: Sequence[SourceFile], reading: Reading) -> None:
    file_ids = document_ids(files)
    for file in reading.each(files):
        for number, (place, record) in enumerate(read_records(file, reading.problems), 1):
            with reading.at(place):
                fallback_id = f"{file_ids[file.label]}#{number}"
                reading.add(_document(record, fallback_id, place, reading), place)
