"""The `sentences` and `clusters` JSON Lines of within-document coreference systems."""

import re
from collections.abc import Sequence
from itertools import groupby
from operator import itemgetter
from typing import Any

from coreflab.corpus.documents import Document, Mention, Span
from coreflab.corpus.formats.conll import document_name
from coreflab.corpus.io.layout import Layout
from coreflab.corpus.io.problems import quote
from coreflab.corpus.io.reading import Malformed, Reading
from coreflab.corpus.io.records import (
    Record,
    as_integer,
    as_label,
    as_list,
    as_text,
    read_records,
    required,
)
from coreflab.corpus.io.sources import SourceFile, document_ids

_SEGMENT_MARKS = frozenset({"[CLS]", "[SEP]", "<s>", "</s>"})
_PIECE_MARK = re.compile("^(##(?=.)|\u2581|\u0120)")  # of WordPiece, SentencePiece and BPE


def _words(record: Record) -> tuple[Layout, Sequence[int]]:
    """The words, and for each token of the record its word.

    Files made for BERT hold segments of word pieces, which `subtoken_map` and `sentence_map` put
    together again.
    """
    segments = [
        [as_text(token, "a token") for token in as_list(sentence, "a sentence")]
        for sentence in as_list(required(record, "sentences"), '"sentences"')
    ]
    pieces = [piece for segment in segments for piece in segment]

    def numbers(key: str) -> list[int] | None:
        values = record.get(key)
        fits = isinstance(values, list) and len(values) == len(pieces)
        return [as_integer(value, f'a value in "{key}"') for value in record[key]] if fits else None

    owners = numbers("subtoken_map")
    if owners is None:
        return Layout.of(segments), range(len(pieces))
    sentences = numbers("sentence_map") or [n for n, part in enumerate(segments) for _ in part]
    words: list[tuple[int, str]] = []
    word_of, last_owner = [], None
    for piece, owner, sentence in zip(pieces, owners, sentences, strict=True):
        if piece not in _SEGMENT_MARKS:
            number, start = words.pop() if owner == last_owner else (sentence, "")
            words.append((number, start + _PIECE_MARK.sub("", piece)))
            last_owner = owner
        word_of.append(max(len(words) - 1, 0))
    runs = groupby(words or [(0, "")], itemgetter(0))
    return Layout.of([word for _, word in run] for _, run in runs), word_of


def _spans(value: Any, layout: Layout, word_of: Sequence[int]) -> tuple[Span, ...]:
    if not isinstance(value, list) or len(value) != 2:
        raise Malformed(f"a mention must be [first token, last token], not {quote(value)}.")
    first, last = (as_integer(index, "a token's index") for index in value)
    if not 0 <= first <= last < len(word_of):
        raise Malformed(
            f"the tokens {first} to {last} are outside the document, which has "
            f"{len(word_of)}. Count from 0 through all sentences, with the end inclusive."
        )
    if spans := layout.span(word_of[first], word_of[last]):
        return spans
    raise Malformed(f"the tokens {first} to {last} are only white space. Mend the indices.")


def _document(record: Record, fallback_id: str, place: str, reading: Reading) -> Document:
    key = next((key for key in ("doc_key", "doc_id", "id") if key in record), "doc_key")
    name = document_name(as_label(record.get(key), f'"{key}"') or "") or fallback_id
    layout, word_of = _words(record)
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
                mentions.append(Mention(_spans(value, layout, word_of), reading.kind, chain))
    return layout.document(name, mentions)


def read(files: Sequence[SourceFile], reading: Reading) -> None:
    file_ids = document_ids(files)
    for file in reading.each(files):
        for number, (place, record) in enumerate(read_records(file, reading.problems), 1):
            with reading.at(place):
                fallback_id = f"{file_ids[file.label]}#{number}"
                reading.add(_document(record, fallback_id, place, reading), place)
