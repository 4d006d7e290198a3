"""One JSON record a document, with `clusters`: the files of within-document systems.

The systems differ in their keys and in how they count, which `LAYOUTS` describes.

All count from 0. Ends are inclusive for e2e-coref, AllenNLP and fastcoref's training files, and
exclusive for PreCo, wl-coref and fastcoref's output, which counts characters. Word pieces, as in
files made for BERT, are put together again by `subtoken_map` and `sentence_map`.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, groupby
from operator import itemgetter
from typing import Any, Literal

from coreflab.corpus.documents import Document, Mention, Span
from coreflab.corpus.formats.conll import document_name
from coreflab.corpus.io.layout import Layout
from coreflab.corpus.io.offsets import character_span, note_shifts
from coreflab.corpus.io.problems import quote
from coreflab.corpus.io.reading import Malformed, Reading
from coreflab.corpus.io.records import (
    Record,
    as_integer,
    as_label,
    as_list,
    as_text,
    first_key,
    read_records,
    required,
)
from coreflab.corpus.io.sources import SourceFile, document_ids


@dataclass(frozen=True)
class RecordLayout:
    """Where a system puts a document's words and chains, and how it counts a mention's edges.

    `words` is the key of a list of sentences, of a list of tokens, or of the text. A mention is
    a start and an end that count `unit` from 0, with the sentence's number in front if the unit
    is "tokens of a sentence".
    """

    system: str
    words: str
    shape: Literal["sentences", "tokens", "text"]
    clusters: tuple[str, ...]
    unit: Literal["tokens", "tokens of a sentence", "characters"]
    end: Literal["inclusive", "exclusive"]


# fmt: off
LAYOUTS = (
    RecordLayout("e2e-coref", "sentences", "sentences", ("clusters",), "tokens", "inclusive"),
    RecordLayout("PreCo", "sentences", "sentences", ("mention_clusters",),
                 "tokens of a sentence", "exclusive"),
    RecordLayout("wl-coref", "cased_words", "tokens", ("span_clusters", "clusters"),
                 "tokens", "exclusive"),
    RecordLayout("AllenNLP", "document", "tokens", ("clusters",), "tokens", "inclusive"),
    RecordLayout("fastcoref's training files", "tokens", "tokens", ("clusters",),
                 "tokens", "inclusive"),
    RecordLayout("fastcoref", "text", "text", ("clusters",), "characters", "exclusive"),
)
"""A record is in the first layout that it fits."""
# fmt: on

_PREDICTED = "predicted_clusters"
_ID_KEYS = ("doc_key", "doc_id", "document_id", "id")
_SEGMENT_MARKS = frozenset({"[CLS]", "[SEP]", "<s>", "</s>"})
_PIECE_MARK = re.compile("^(##(?=.)|\u2581|\u0120)")  # of WordPiece, SentencePiece and BPE


def _has_words(record: Record, layout: RecordLayout) -> bool:
    words = record.get(layout.words)
    if layout.shape == "text":
        return isinstance(words, str)
    item_type = list if layout.shape == "sentences" else str
    return isinstance(words, list) and all(isinstance(item, item_type) for item in words[:1])


def _layout_of(record: Record) -> RecordLayout:
    """The layout with the record's words and clusters, or failing that with its words."""
    fitting = [layout for layout in LAYOUTS if _has_words(record, layout)]
    complete = [layout for layout in fitting if first_key(record, layout.clusters)]
    if not fitting and "sentences" not in record:
        keys = ", ".join(dict.fromkeys(f'"{layout.words}"' for layout in LAYOUTS))
        raise Malformed(
            f"the words are missing. Put them under one of {keys}; the keys here are "
            f"{quote(list(record))}."
        )
    return (complete or fitting or LAYOUTS)[0]


def has_clusters(record: Record) -> bool:
    """Whether a record is in one of the layouts, and not a native one with a key of its own."""
    if "mentions" in record and "text" in record:
        return False
    for layout in LAYOUTS:
        key = first_key(record, (*layout.clusters, _PREDICTED))
        clusters = record[key] if key and _has_words(record, layout) else None
        if isinstance(clusters, list) and all(isinstance(item, list) for item in clusters):
            return True
    return False


def _sentences(record: Record, layout: RecordLayout) -> list[list[str]]:
    values = as_list(required(record, layout.words), f'"{layout.words}"')
    if layout.shape == "sentences":
        return [[as_text(t, "a token") for t in as_list(value, "a sentence")] for value in values]
    numbers = record.get("sent_id")
    if not isinstance(numbers, list) or len(numbers) != len(values):
        numbers = [0] * len(values)
    return _runs([as_text(token, "a token") for token in values], numbers)


def _runs(words: Sequence[str], sentence_numbers: Sequence[object]) -> list[list[str]]:
    """The words in a list for each sentence."""
    runs = groupby(zip(sentence_numbers, words, strict=True), itemgetter(0))
    return [[word for _, word in run] for _, run in runs]


def _words(record: Record, segments: list[list[str]]) -> tuple[Layout, Sequence[int]]:
    """The words, and for each token of the record its word.

    Files made for BERT hold segments of word pieces, which `subtoken_map` and `sentence_map` put
    together again.
    """
    pieces = [piece for segment in segments for piece in segment]

    def numbers(key: str) -> list[int] | None:
        values = record.get(key)
        fits = isinstance(values, list) and len(values) == len(pieces)
        return [as_integer(value, f'a value in "{key}"') for value in record[key]] if fits else None

    owners = numbers("subtoken_map")
    if owners is None:
        return Layout.of(segments), range(len(pieces))
    sentences = numbers("sentence_map") or [n for n, part in enumerate(segments) for _ in part]
    words: list[str] = []
    sentence_of_word: list[int] = []
    word_of, last_owner = [], None
    for piece, owner, sentence in zip(pieces, owners, sentences, strict=True):
        if piece not in _SEGMENT_MARKS:
            if owner != last_owner:
                words.append("")
                sentence_of_word.append(sentence)
            words[-1] += _PIECE_MARK.sub("", piece)
            last_owner = owner
        word_of.append(max(len(words) - 1, 0))
    return Layout.of(_runs(words, sentence_of_word) or [[""]]), word_of


class _Text:
    """A record's text, in which mentions are found as its layout counts them."""

    def __init__(self, record: Record, layout: RecordLayout) -> None:
        self._layout = layout
        if layout.shape == "text":
            self.words = Layout(as_text(record[layout.words], f'"{layout.words}"'), [], [])
        else:
            sentences = _sentences(record, layout)
            self.words, self._word_of = _words(record, sentences)
            self._sentence_starts = list(accumulate(map(len, sentences), initial=0))

    def spans(self, value: Any) -> tuple[Span, ...]:
        spans: tuple[Span, ...]
        if self._layout.unit == "characters":
            span = character_span(value, "a mention", self.words.text)
            spans = (span,) if self.words.text[slice(*span)].strip() else ()
        else:
            first, last = self._tokens(value)
            spans = self.words.span(self._word_of[first], self._word_of[last])
        if not spans:
            raise Malformed(f"the mention {quote(value)} is only white space. Mend the indices.")
        return spans

    def _tokens(self, value: Any) -> tuple[int, int]:
        """The mention's first and last token, counted through the document."""
        in_sentence = self._layout.unit == "tokens of a sentence"
        fields = ["sentence", "start", "end"] if in_sentence else ["start", "end"]
        if not isinstance(value, list) or len(value) != len(fields):
            raise Malformed(f"a mention must be [{', '.join(fields)}], not {quote(value)}.")
        numbers = [as_integer(index, "a token's index") for index in value]
        start, end = numbers[-2:]
        last = end if self._layout.end == "inclusive" else end - 1
        where, offset, size = "the document", 0, len(self._word_of)
        if in_sentence:
            sentence, starts = numbers[0], self._sentence_starts
            if not 0 <= sentence < len(starts) - 1:
                raise Malformed(f"there is no sentence {sentence}. Count sentences from 0.")
            where, offset = f"sentence {sentence}", starts[sentence]
            size = starts[sentence + 1] - offset
        if not 0 <= start <= last < size:
            raise Malformed(
                f"the tokens {start} to {end} are outside {where}, which has {size}. In the layout "
                f"of {self._layout.system}, count from 0 through {where}, with the end "
                f"{self._layout.end}."
            )
        return offset + start, offset + last


def _name(record: Record) -> str:
    key = first_key(record, _ID_KEYS) or "doc_key"
    name = document_name(as_label(record.get(key), f'"{key}"') or "")
    part = record.get("part_id")  # of an OntoNotes document, named as in a CoNLL file
    is_later_part = key == "document_id" and type(part) is int and part != 0
    return f"{name}_{part:03}" if name and is_later_part else name


def _clusters_key(
    record: Record, layout: RecordLayout, file_has_predictions: bool, place: str, reading: Reading
) -> str:
    """Gold chains never stand in for a document's missing predictions."""
    gold = first_key(record, layout.clusters)
    if reading.predicted and file_has_predictions:
        remark = f'documents read from "{_PREDICTED}", and not from their gold chains'
        reading.remarks[remark] += gold is not None
        return _PREDICTED
    if gold and _PREDICTED in record:
        what = f'Documents read from their gold "{gold}", and not from "{_PREDICTED}"'
        reading.problems.note(place, what)
    return gold or (_PREDICTED if _PREDICTED in record else layout.clusters[0])


def _note_other_words(
    record: Record, mentions: Sequence[Mention], text: str, place: str, reading: Reading
) -> None:
    """fastcoref repeats the mentions' words, which shows whether the offsets were understood."""
    clusters = record.get("clusters_strings")
    if not isinstance(clusters, list) or not all(isinstance(c, list) for c in clusters):
        return
    stated = [words for cluster in clusters for words in cluster]
    for mention, words in zip(mentions, stated, strict=False):
        found = text[mention.start : mention.end]
        differs = isinstance(words, str) and "".join(words.split()) != "".join(found.split())
        reading.problems.note(place, 'Mentions whose words differ from "clusters_strings"', differs)


def _document(
    record: Record, name: str, file_has_predictions: bool, place: str, reading: Reading
) -> Document:
    layout = _layout_of(record)
    text = _Text(record, layout)
    key = _clusters_key(record, layout, file_has_predictions, place, reading)
    reading.problems.note(place, f'Documents without "{key}"', key not in record)
    mentions = []
    for number, cluster in enumerate(as_list(record.get(key) or [], f'"{key}"')):
        with reading.at(f"{place}, cluster {number}"):
            chain = reading.chain(name, str(number))
            for value in as_list(cluster, "a cluster"):
                mentions.append(Mention(text.spans(value), reading.kind, chain))
    if key != _PREDICTED:
        _note_other_words(record, mentions, text.words.text, place, reading)
    if layout.unit == "characters":
        note_shifts(mentions, text.words.text, place, reading.problems)
    return text.words.document(name, mentions)


def read(files: Sequence[SourceFile], reading: Reading) -> None:
    file_ids = document_ids(files)
    for file in reading.each(files):
        records = list(read_records(file, reading.problems))
        has_predictions = any(_PREDICTED in record for _, record in records)
        for number, (place, record) in enumerate(file.progress(records, "document"), 1):
            with reading.at(place):
                name = _name(record) or f"{file_ids[file.label]}#{number}"
                reading.add(_document(record, name, has_predictions, place, reading), place)
