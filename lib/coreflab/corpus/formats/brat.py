"""brat's standoff format, and LitBank's variant: an `.ann` file beside each `.txt` file.

- Every `T` line is a mention. `R` and `*` lines join mentions if their label means coreference, as
  in `webanno`, or is `Equiv` or `Alias`. `N` lines with one identifier join them across documents.
- A chain is of events if it has the trigger of an `E` line, or a type or label with "event" in it.
- In LitBank's variant, `MENTION` lines give the mentions, and `COREF` lines name their chains.
"""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import pairwise, product
from typing import NamedTuple

from coreflab.corpus.documents import Document, Mention, Span
from coreflab.corpus.io.layout import Layout
from coreflab.corpus.io.problems import quote
from coreflab.corpus.io.reading import Malformed, Reading, local_chain
from coreflab.corpus.io.relations import (
    Link,
    chain_identifiers,
    connect,
    is_coreference,
    names_event,
)
from coreflab.corpus.io.sources import SourceFile, document_ids

_OFFSETS = r"[0-9]{1,12} [0-9]{1,12}"
_SPAN = re.compile(rf"(T\w*)\t(\S+) ({_OFFSETS}(?:;{_OFFSETS})*)(?:\t(.*))?")
_EVENT = re.compile(r"(E\w*)\t[^\s:]+:(\S+).*")
_RELATION = re.compile(r"R\w*\t(\S+) [^\s:]+:(\S+) [^\s:]+:(\S+)\s*")
_EQUIVALENCE = re.compile(r"\*\t(\S+)((?: \S+)+)\s*")
_NORMALISATION = re.compile(r"N\w*\t\S+ (\S+) (\S+).*")
_ATTRIBUTE_OR_NOTE = re.compile(r"[AM#]\w*\t.*")
_LITBANK_MENTION = re.compile(r"MENTION\t(\S+)((?:\t[0-9]{1,9}){4})\t([^\t]*)(?:\t(\S*).*)?")
_LITBANK_CHAIN = re.compile(r"COREF\t(\S+)\t(.+)")
_LITBANK_OTHER = re.compile(r"(COP|APPOS)\t.*")

# What a tool may have counted twice: nothing, a Windows line end, an emoji, or both.
_COUNTED_TWICE = ("(?!)", "\n", "[\U00010000-\U0010ffff]", "[\n\U00010000-\U0010ffff]")


class Line(NamedTuple):
    number: int
    text: str


@dataclass
class _Annotation:
    """A `T` line: its offsets as they are written, and the words that it says they cover."""

    place: str
    type: str
    spans: list[Span]
    words: str | None

    def fits(self, text: str, index_of: Callable[[int], int]) -> bool:
        spans = [(index_of(start), index_of(end)) for start, end in self.spans]
        covered = " ".join(text[start:end] for start, end in spans).split()
        inside = all(0 <= start < end <= len(text) for start, end in spans)
        return inside and bool(covered) and (not self.words or covered == self.words.split())


@dataclass
class _Standoff:
    """What one `.ann` file says. `triggers` has the `T` id of each event's `E` id."""

    annotations: dict[str, _Annotation] = field(default_factory=dict)
    triggers: dict[str, str] = field(default_factory=dict)
    links: list[Link] = field(default_factory=list)
    event_ids: set[str] = field(default_factory=set)
    identifiers: dict[str, str] = field(default_factory=dict)

    def add(self, line: str, place: str, reading: Reading) -> None:
        if found := _SPAN.fullmatch(line):
            id, type, offsets, words = found.groups()
            if id in self.annotations:
                raise Malformed(f"the id {quote(id)} is repeated. Give each span its own.")
            numbers = [int(number) for number in re.split("[ ;]", offsets)]
            spans = sorted(zip(numbers[::2], numbers[1::2], strict=True))
            self.annotations[id] = _Annotation(place, type, spans, words)
            if names_event(type):
                self.event_ids.add(id)
        elif found := _EVENT.fullmatch(line):
            self.triggers[found[1]] = found[2]
            self.event_ids.add(found[2])
        elif found := _RELATION.fullmatch(line):
            self._relate(found[1], [found[2], found[3]], place, reading)
        elif found := _EQUIVALENCE.fullmatch(line):
            self._relate(found[1], found[2].split(), place, reading)
        elif found := _NORMALISATION.fullmatch(line):
            self.identifiers[found[1]] = found[2]
        elif not _ATTRIBUTE_OR_NOTE.fullmatch(line):
            raise Malformed(
                f"expected a line like 'T1<tab>Person 0 3<tab>Ann', found {quote(line)}. Export "
                "the document again."
            )

    def _relate(self, label: str, ids: Sequence[str], place: str, reading: Reading) -> None:
        is_brats_own = label.lower() in ("equiv", "alias")
        if is_coreference([label], place, reading, by_default=is_brats_own):
            self.links += [Link(place, source, target) for source, target in pairwise(ids)]
            if names_event(label):
                self.event_ids.update(ids)

    def span_id(self, id: str) -> str:
        return self.triggers.get(id, id)


def is_annotation_file(file: SourceFile) -> bool:
    lines = file.head.split("\n") if file.suffix == ".ann" else []
    return any(_SPAN.match(line) or _LITBANK_MENTION.match(line) for line in lines)


def texts_of(
    annotations: Iterable[SourceFile], files: Iterable[SourceFile]
) -> dict[str, SourceFile]:
    """The `.txt` file of each `.ann` file that has one, by the latter's label."""
    texts = {file.name.with_suffix(""): file for file in files if file.suffix == ".txt"}
    stems = {f.label: f.name.with_suffix("") for f in annotations if f.suffix == ".ann"}
    return {label: texts[stem] for label, stem in stems.items() if stem in texts}


def _index_of(offset: int, *, shift: int, extra_units: Sequence[int]) -> int:
    """The index of an offset that also counts `shift` units at the start, and the extra ones."""
    return offset - shift - bisect_left(extra_units, offset - shift)


def _countings(text: str) -> Iterator[Callable[[int], int]]:
    """Ways from a file's offset to an index into `text`, which has lost any `\\r` and mark."""
    for byte_order_mark, pattern in product((0, 1), _COUNTED_TWICE):
        extra_units = [found.start() + n for n, found in enumerate(re.finditer(pattern, text))]
        yield partial(_index_of, shift=byte_order_mark, extra_units=extra_units)


def _spans(
    annotations: dict[str, _Annotation], text: str, reading: Reading
) -> dict[str, list[Span]]:
    """The spans, by the first way of counting under which every one covers its words."""
    for index_of in _countings(text):
        if all(annotation.fits(text, index_of) for annotation in annotations.values()):
            return {
                id: [(index_of(start), index_of(end)) for start, end in annotation.spans]
                for id, annotation in annotations.items()
            }
    for annotation in annotations.values():
        if not annotation.fits(text, lambda offset: offset):
            covered = " ".join(text[start:end] for start, end in annotation.spans)
            reading.problems.error(
                annotation.place,
                f"the offsets cover {quote(covered)}, not {quote(annotation.words or 'a word')}. "
                "Restore the .txt file as it was annotated.",
            )
    return {}


def _brat_document(
    name: str, text: str, lines: Sequence[Line], file: SourceFile, reading: Reading
) -> Document:
    standoff = _Standoff()
    for number, line in lines:
        with reading.at(file.at(number)):
            standoff.add(line, file.at(number), reading)
    span_id = standoff.span_id
    links = [
        Link(link.place, span_id(link.source), span_id(link.target)) for link in standoff.links
    ]
    chains = connect(standoff.annotations, links, reading)
    identifiers = {span_id(id): identifier for id, identifier in standoff.identifiers.items()}
    linked = chain_identifiers(chains, identifiers)
    event_chains = {chains.get(span_id(id)) for id in standoff.event_ids}
    if linked:
        reading.declare_scope("corpus")
    mentions = []
    for id, spans in _spans(standoff.annotations, text, reading).items():
        number = chains[id]
        chain = local_chain(name, str(number))
        mentions.append(
            Mention(
                tuple(spans),
                "event" if number in event_chains else reading.kind,
                reading.chain(name, linked[number]) if number in linked else chain,
                id=id,
                type=standoff.annotations[id].type,
            )
        )
    return Document(name, text, tuple(mentions))


def _litbank_document(
    name: str, text: str, lines: Sequence[Line], file: SourceFile, reading: Reading
) -> Document:
    """A mention gives the line and token of its first and last word; a chain has a name."""
    sentences = [line.split(" ") for line in text.split("\n")]
    layout = Layout.of(sentences)
    positions = ((row, token) for row, words in enumerate(sentences) for token in range(len(words)))
    index = {position: word for word, position in enumerate(positions)}
    mentions: dict[str, Mention] = {}
    mentions_first = sorted(lines, key=lambda line: not line.text.startswith("MENTION"))
    for number, line in mentions_first:
        with reading.at(file.at(number)):
            if found := _LITBANK_MENTION.fullmatch(line):
                id, numbers, words, type = found.groups()
                first_line, first_token, last_line, last_token = map(int, numbers.split())
                first = index.get((first_line, first_token))
                last = index.get((last_line, last_token))
                spans: tuple[Span, ...] = ()
                if first is not None and last is not None and first <= last:
                    spans = layout.span(first, last)
                covered = " ".join(layout.text[start:end] for start, end in spans)
                if not spans or covered.split() != words.split():
                    raise Malformed(
                        f"the tokens are {quote(covered)}, not {quote(words)}. Restore the .txt "
                        "file as it was annotated, with one sentence a line."
                    )
                singleton = local_chain(name, id)
                mentions[id] = Mention(spans, reading.kind, singleton, id=id, type=type or None)
            elif (found := _LITBANK_CHAIN.fullmatch(line)) and found[1] in mentions:
                chain = reading.chain(name, found[2].strip())
                mentions[found[1]] = replace(mentions[found[1]], chain=chain)
            elif found := _LITBANK_OTHER.fullmatch(line):
                reading.remarks[f"{found[1]} relations, which are not coreference"] += 1
            else:
                raise Malformed(
                    f"expected a MENTION line, or a COREF line that names one, found {quote(line)}."
                )
    return layout.document(name, mentions.values())


def read(files: Sequence[SourceFile], reading: Reading) -> None:
    if reading.path.suffix.lower() == ".ann" and reading.path.with_suffix(".txt").is_file():
        reading.companion(reading.path.with_suffix(".txt"))
    texts, file_ids = texts_of(files, reading.files), document_ids(files)
    for file in reading.each(files):
        if file.label not in texts:
            reading.problems.error(
                file.label,
                "brat needs an .ann file and, beside it, the .txt file of the same name. Put both "
                "in one folder, and name the folder.",
            )
            continue
        lines = [Line(n, line) for n, line in file.lines(reading.problems) if line.strip()]
        is_litbank = any(line.text.startswith("MENTION\t") for line in lines)
        build = _litbank_document if is_litbank else _brat_document
        text = texts[file.label].text(reading.problems)
        reading.add(build(file_ids[file.label], text, lines, file, reading), file.label)
    reading.note_if_nothing_is_linked()
