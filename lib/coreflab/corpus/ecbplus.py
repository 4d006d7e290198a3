"""What is particular to ECB+: its validated sentences, its topics and its standard split."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from coreflab.corpus.documents import Document, Span
from coreflab.corpus.io.problems import quote
from coreflab.corpus.io.reading import Reading
from coreflab.corpus.io.sources import SourceFile
from coreflab.errors import CoreflabError

NAME = "ecbplus"
SENTENCES_FILE = "ECBplus_coreference_sentences.csv"

_DOCUMENT_ID = re.compile(r"([0-9]{1,9})_([0-9]{1,9})(ecbplus|ecb)")
# The split of Cybulska and Vossen (2015), which all later work follows.
_DEV_TOPICS = frozenset({2, 5, 12, 18, 21, 23, 34, 35})
_FIRST_TEST_TOPIC = 36


class _Name(NamedTuple):
    """The parts of a document's name, such as `36_1ecb`, in the order that they sort by."""

    topic: int
    subtopic: str
    number: int


def _parse_name(document_id: str) -> _Name:
    topic, number, subtopic = _DOCUMENT_ID.findall(document_id)[0]
    return _Name(int(topic), subtopic, int(number))


def is_document(file: SourceFile) -> bool:
    return _DOCUMENT_ID.fullmatch(file.name.stem) is not None


def order(file: SourceFile) -> tuple[int, str, int]:
    return _parse_name(file.name.stem)


def _sentences_file(reading: Reading) -> SourceFile | None:
    """The list comes as a download of its own, so it often lies beside the zip or folder."""
    for file in reading.files:
        if file.name.name == SENTENCES_FILE:
            return file
    for folder in reading.path.absolute().parents[:3]:
        if (folder / SENTENCES_FILE).is_file():
            return reading.companion(folder / SENTENCES_FILE)
    return None


def validated_sentences(reading: Reading) -> dict[str, set[str]]:
    """The numbers of each document's validated sentences."""
    file = _sentences_file(reading)
    if file is None:
        raise CoreflabError(
            f"{SENTENCES_FILE} is not in or beside {reading.path}. It lists the sentences of ECB+ "
            "whose annotation is complete, and scores on the others mean nothing. Put it there; "
            "it is published with the corpus, and `corpus: ecbplus` downloads both."
        )
    validated: dict[str, set[str]] = {}
    for number, line in file.lines(reading.problems):
        cells = re.findall(r'[^\s,;"]+', line)
        if len(cells) == 3 and cells[0].isdecimal() and cells[2].isdecimal():
            validated.setdefault(f"{cells[0]}_{cells[1]}", set()).add(cells[2])
        elif cells and cells[0].lower() != "topic":
            reading.problems.error(
                file.at(number), f"expected topic, file and sentence, found {quote(line)}."
            )
    return validated


def keep_validated(document: Document, ranges: Sequence[Span], reading: Reading) -> Document:
    """The whole text, with only the mentions that start in a validated sentence."""
    edges = [edge for span in ranges for edge in span]
    # An offset is inside a range if an odd number of starts and ends come before it.
    kept = tuple(m for m in document.mentions if bisect_right(edges, m.start) % 2 == 1)
    left_out = len(document.mentions) - len(kept)
    reading.remarks["mentions outside the validated sentences left out"] += left_out
    return replace(document, mentions=kept, annotated=tuple(ranges))


def with_topic_and_split(document: Document) -> Document:
    name = _parse_name(document.id)
    if name.topic >= _FIRST_TEST_TOPIC:
        split = "test"
    else:
        split = "dev" if name.topic in _DEV_TOPICS else "train"
    topic = f"{name.topic}{name.subtopic}"
    return replace(document, topic=topic, coarse_topic=str(name.topic), split=split)


def with_topics_if_named(document: Document) -> Document:
    """For ECB+ as other systems store it, where a name such as `36_1ecb.xml` tells the topics."""
    if not _DOCUMENT_ID.fullmatch(document.id.removesuffix(".xml")):
        return document
    return replace(with_topic_and_split(document), split=document.split)
