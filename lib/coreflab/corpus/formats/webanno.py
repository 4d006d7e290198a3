"""WebAnno TSV 3, as WebAnno and INCEpTION export it, with chains, relations or identifiers.

- Every chain layer is read, and so is every relation layer with a name like Coref, Anaphora or
  Identity. Each annotation of the linked span layer is a mention, and the relations join them.
  Relations labelled as bridging, split antecedent, near-identity, part, subset, subevent or
  member, or with a negation such as `not_coref`, join nothing.
- Without either, other relation layers are read for their relations that have a label of
  coreference or none, and spans with the same `identifier` are one chain across documents.
- A layer with "event" in its name gives events. Annotations of no width are left out.
- A project's export, zipped or not, gives each document once: its curated version, or else its one
  annotator's. Differing versions without a curated one are an error.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from coreflab.corpus.documents import Document, Kind, Mention, Span
from coreflab.corpus.io.layout import Layout
from coreflab.corpus.io.offsets import from_utf16, lengths
from coreflab.corpus.io.problems import quote
from coreflab.corpus.io.reading import Malformed, Reading, local_chain
from coreflab.corpus.io.relations import (
    Link,
    chain_identifiers,
    connect,
    is_coreference,
    names_coreference,
    names_event,
    names_other_relation,
)
from coreflab.corpus.io.sources import SourceFile, document_ids

_LAYER = re.compile(r"^#T_(SP|CH|RL)=(.*)", re.MULTILINE)
_UNIT = re.compile(
    r"(?P<sentence>[0-9]+)-[0-9]+(?P<part>\.[0-9]+)?\t(?P<start>[0-9]{1,12})-(?P<end>[0-9]{1,12})\t"
)
_STACKED = re.compile(r"(?:\\.|[^|\\])+")
_NUMBERED = re.compile(r"(.*?)(?:(?<!\\)\[([0-9]+)\])?")
_CHAIN_LINK = re.compile(r".*->([0-9]+)-([0-9]+)")
_SOURCE = re.compile(r"([0-9]+-[0-9.]+)(?:\[([0-9]+)_([0-9]+)\])?")
_ANY_RELATION = re.compile(r"(relation|rel|link)s?", re.IGNORECASE)
_IDENTIFIER = "identifier"
_SPAN_LAYER, _CHAIN_LAYER, _RELATION_LAYER = "SP", "CH", "RL"
_TOKEN_COLUMNS = 3  # the id, the offsets and the text


@dataclass(frozen=True)
class _Layer:
    """A span, chain or relation layer, and the columns that are its own."""

    type: str
    name: str
    features: list[str]
    column: int

    @property
    def width(self) -> int:
        return max(1, len(self.features))

    @property
    def short_name(self) -> str:
        return self.name.rpartition(".")[2]

    @property
    def is_named_for_coreference(self) -> bool:
        """`BridgingAnaphora` is not, but `CorefAndBridging` is."""
        is_other = names_other_relation(self.short_name)
        says_both = "coref" in self.short_name.lower() and names_coreference(self.short_name)
        return names_coreference(self.name) and (says_both or not is_other)

    @property
    def base(self) -> str:
        """The span layer whose annotations a relation layer links."""
        return self.features[-1].removeprefix("BT_") if self.features else ""

    def cells(self, unit: "_Unit") -> list[list[str]]:
        """The stacked values of each of the layer's columns."""
        cells = unit.cells[self.column : self.column + self.width]
        return [[] if cell == "_" else _STACKED.findall(cell) for cell in cells]

    def kind(self, default: Kind) -> Kind:
        return "event" if names_event(self.short_name) else default


class _Unit(NamedTuple):
    """A token, or the part of one that an annotation covers."""

    line: int
    id: str
    span: Span
    cells: list[str]


def _layers(file: SourceFile) -> list[_Layer]:
    layers, column = [], _TOKEN_COLUMNS
    for type, declaration in _LAYER.findall(file.head):
        name, *features = declaration.strip().rstrip("|").split("|")
        layers.append(_Layer(type, name, features, column))
        column += layers[-1].width
    return layers


@dataclass(frozen=True)
class _Project:
    """The layers of all the files together.

    An export omits the layers that a document does not use, so a document of singletons shows no
    relation layer. The other files tell which span layer holds mentions, and of which kind.
    """

    link_layers: list[_Layer]
    identified: set[str]  # the span layers whose identifiers make chains

    @classmethod
    def of(cls, files: Sequence[SourceFile]) -> "_Project":
        """Chains and relations named for coreference; failing those, whatever else links spans."""
        by_name = {(layer.name, layer.base): layer for file in files for layer in _layers(file)}
        layers = list(by_name.values())
        relations = [layer for layer in layers if layer.type == _RELATION_LAYER]
        named = [layer for layer in relations if layer.is_named_for_coreference]
        if named or any(layer.type == _CHAIN_LAYER for layer in layers):
            return cls(named, set())
        others = [
            layer
            for layer in relations
            if layer.short_name != "Dependency" and not names_other_relation(layer.short_name)
        ]
        spans = [layer for layer in layers if layer.type == _SPAN_LAYER]
        return cls(others, {layer.name for layer in spans if _IDENTIFIER in layer.features})

    def links_of(self, layer: _Layer) -> list[_Layer]:
        return [links for links in self.link_layers if links.base == layer.name]

    def reads(self, layer: _Layer) -> bool:
        if layer.type == _RELATION_LAYER:
            return any(links.name == layer.name for links in self.link_layers)
        return (
            layer.type == _CHAIN_LAYER
            or layer.name in self.identified
            or bool(self.links_of(layer))
        )


def _unescape(value: str) -> str:
    return re.sub(r"\\(.)", lambda found: " " if found[1] in "tnr" else found[1], value)


def _word(cell: str, length: int) -> str:
    """Some versions escape the token column and some do not; the offsets tell which."""
    for word in (cell, _unescape(cell)):
        if length in lengths(word):
            return word
    raise Malformed(
        f"the offsets span {length} characters, which does not fit the token {quote(cell)}. "
        "Export the document again."
    )


class _Row(NamedTuple):
    """A line of the file, and the characters of one token that it stands for."""

    line: int
    cells: list[str]
    token: int
    span_in_token: Span


@dataclass
class _Tokens:
    """A file's tokens as they are read. `glued` has those that no space follows."""

    sentences: dict[str, list[str]] = field(default_factory=dict)
    glued: set[int] = field(default_factory=set)
    count: int = 0
    _last_word: str = ""
    _last_span: Span = (0, -1)

    def add(self, sentence: str, word: str, span: Span) -> None:
        last_sentence = next(reversed(self.sentences), None)
        if sentence != last_sentence and sentence in self.sentences:
            raise Malformed(f"sentence {sentence} comes again. Keep one document to a file.")
        (start, _), (_, last_end) = span, self._last_span
        if start == last_end:
            self.glued.add(self.count - 1)
        self.sentences.setdefault(sentence, []).append(word.strip() or "_")
        self.count += 1
        self._last_word, self._last_span = word, span

    def part_of_last(self, word: str, span: Span) -> Span:
        """Where a part of the last token lies inside it."""
        (start, end), (token_start, token_end) = span, self._last_span
        if start == end and self.count:  # an annotation of no width
            return 0, 0
        if not token_start <= start < end <= token_end:
            raise Malformed(f"the offsets {start}-{end} are outside the token. Mend them.")
        offset = from_utf16(self._last_word, start - token_start)
        return offset, offset + len(word)


def _read_row(number: int, line: str, width: int, tokens: _Tokens) -> _Row:
    unit, cells = _UNIT.match(line), line.rstrip().split("\t")
    if not unit or len(cells) < width:
        raise Malformed(
            f"expected a token's id, offsets and text and {width - _TOKEN_COLUMNS} more columns, "
            f"found {quote(line)}. Is the file cut short?"
        )
    start, end = int(unit["start"]), int(unit["end"])
    word = _word(cells[2], end - start)
    if unit["part"]:
        span_in_token = tokens.part_of_last(word, (start, end))
    else:
        tokens.add(unit["sentence"], word, (start, end))
        span_in_token = 0, len(word)
    return _Row(number, cells, tokens.count - 1, span_in_token)


def _units(file: SourceFile, width: int, reading: Reading) -> tuple[Layout, list[_Unit]]:
    tokens, rows = _Tokens(), []
    for number, line in file.lines(reading.problems):
        if line.strip() and not line.startswith("#"):
            with reading.at(file.at(number)):
                rows.append(_read_row(number, line, width, tokens))
    layout = Layout.of(tokens.sentences.values(), glued=tokens.glued)
    words = [word for word in layout.words if word]
    units = []
    for row in rows:
        (token_start, token_end), (start, end) = words[row.token], row.span_in_token
        span = min(token_start + start, token_end - 1), min(token_start + end, token_end)
        units.append(_Unit(row.line, row.cells[0], span, row.cells))
    return layout, units


def _extend(mentions: dict[str, Mention], key: str, mention: Mention) -> None:
    """An annotation is written again on each unit that it covers."""
    old = mentions.setdefault(key, mention)
    mentions[key] = replace(
        old, spans=((min(old.start, mention.start), max(old.end, mention.end)),)
    )


class _Value(NamedTuple):
    """A value such as `label[7]`, whose number tells stacked annotations apart."""

    label: str | None
    number: str | None


def _value(written: str) -> _Value:
    found = _NUMBERED.fullmatch(written)
    label, number = found.groups() if found else (written, None)
    return _Value(None if label in ("*", "_", "") else _unescape(label), number)


def _chain_mentions(
    layer: _Layer, units: Sequence[_Unit], name: str, file: SourceFile, reading: Reading
) -> Iterator[Mention]:
    mentions: dict[str, Mention] = {}
    column = (
        layer.features.index("referenceRelation") if "referenceRelation" in layer.features else -1
    )
    prefix = layer.short_name
    for unit in units:
        cells = layer.cells(unit)
        # Exports disagree with their own header about which of the two columns comes first.
        links = next((c for c in cells if c and _CHAIN_LINK.fullmatch(c[0])), cells[column])
        types = next((c for c in cells if c is not links), [])
        for position, value in enumerate(links):
            if link := _CHAIN_LINK.fullmatch(value):
                chain = reading.chain(name, f"{prefix}-{link[1]}")
                label = _value(types[position]).label if position < len(types) else None
                mention = Mention((unit.span,), layer.kind(reading.kind), chain, type=label)
                _extend(mentions, f"{link[1]}-{link[2]}", mention)
            else:
                reading.problems.error(
                    file.at(unit.line),
                    f"expected a chain link like '*->1-2', found {quote(value)}.",
                )
    yield from mentions.values()


def _span_mentions(layer: _Layer, units: Sequence[_Unit], kind: Kind) -> dict[str, Mention]:
    """Annotations by their number, or by their unit's id where they have no number.

    Each has a value or a `*` in every column. Converters leave values in later columns alone.
    """
    mentions: dict[str, Mention] = {}
    plain = (
        position
        for position, feature in enumerate(layer.features)
        if not feature.startswith("ROLE_") and "." not in feature  # a slot's two columns
    )
    position = next(plain, 0)
    for unit in units:
        for label, number in map(_value, layer.cells(unit)[position]):
            mention = Mention((unit.span,), kind, type=label if position == 0 else None)
            _extend(mentions, number or unit.id, mention)
    return mentions


def _feature(layer: _Layer, feature: str, units: Sequence[_Unit]) -> dict[str, str]:
    """The values of one feature, for the annotations of a span layer that have one."""
    if feature not in layer.features:
        return {}
    position = layer.features.index(feature)
    return {
        number or unit.id: label
        for unit in units
        for label, number in map(_value, layer.cells(unit)[position])
        if label and label != "NIL"  # which is how entity linking says "not in the knowledge base"
    }


def _links(
    layer: _Layer, units: Sequence[_Unit], file: SourceFile, reading: Reading
) -> Iterator[Link]:
    """The relations that mean coreference."""
    is_named = layer.is_named_for_coreference
    is_doubtful = not is_named and not _ANY_RELATION.fullmatch(layer.short_name)
    for unit in units:
        place = file.at(unit.line)
        *features, sources = layer.cells(unit)
        for position, value in enumerate(sources):
            source = _SOURCE.fullmatch(value)
            if not source:
                reading.problems.error(
                    place, f"expected a relation like '2-3[4_5]', found {quote(value)}."
                )
                continue
            values = (_value(cell[position]).label for cell in features if position < len(cell))
            labels = [label for label in values if label]
            if is_coreference(labels, place, reading, by_default=is_named or not labels):
                what = f"Relations of {quote(layer.short_name)} without a label read as coreference"
                reading.problems.note(place, what, is_doubtful and not labels)
                # `2-3[4_5]` joins annotation 4 on unit 2-3 to 5 on this one. 0 is no number.
                source_unit, *numbers = source.groups()
                source_number, target_number = (None if n == "0" else n for n in numbers)
                yield Link(place, source_number or source_unit, target_number or unit.id)


def _linked_mentions(
    layer: _Layer,
    project: _Project,
    units: Sequence[_Unit],
    name: str,
    file: SourceFile,
    reading: Reading,
) -> Iterator[Mention]:
    """Every annotation of a span layer, in the chains that relations and identifiers make."""
    link_layers = project.links_of(layer)
    all_link_events = bool(link_layers) and all(
        names_event(each.short_name) for each in link_layers
    )
    mentions = _span_mentions(
        layer, units, "event" if all_link_events else layer.kind(reading.kind)
    )
    links: list[Link] = []
    event_ids: set[str] = set()
    for own in _layers(file):
        if own.type == _RELATION_LAYER and own.base == layer.name and project.reads(own):
            found = list(_links(own, units, file, reading))
            links += found
            if names_event(own.short_name):
                event_ids.update(link.source for link in found)
    chains = connect(mentions, links, reading)
    event_chains = {chains.get(id) for id in event_ids}
    identifiers = {}
    if layer.name in project.identified:
        identifiers = chain_identifiers(chains, _feature(layer, _IDENTIFIER, units))
        types = _feature(layer, "value", units)
        mentions = {id: replace(mention, type=types.get(id)) for id, mention in mentions.items()}
    for id, mention in mentions.items():
        number = chains[id]
        if number in identifiers:
            chain = reading.chain(name, identifiers[number])
        else:
            chain = local_chain(name, f"{layer.short_name}-{number}")
            what = "Spans without an identifier, each read as a singleton"
            reading.problems.note(file.label, what, not link_layers)
        yield replace(
            mention, chain=chain, kind="event" if number in event_chains else mention.kind
        )


def _document(file: SourceFile, name: str, project: _Project, reading: Reading) -> Document:
    layers = _layers(file)
    layout, units = _units(file, _TOKEN_COLUMNS + sum(layer.width for layer in layers), reading)
    mentions: list[Mention] = []
    for layer in layers:
        if not project.reads(layer):
            reading.remarks[f"files whose layer {quote(layer.name)} is not coreference"] += 1
        elif layer.type == _CHAIN_LAYER:
            mentions += _chain_mentions(layer, units, name, file, reading)
        elif layer.type == _SPAN_LAYER:
            mentions += _linked_mentions(layer, project, units, name, file, reading)
    wordless = "Mentions of no width left out, though their links were followed"
    reading.problems.note(file.label, wordless, sum(m.start == m.end for m in mentions))
    mentions = [mention for mention in mentions if mention.start < mention.end]
    if not mentions:
        reading.problems.note(file.label, "Files without a mention in a chain or relation layer")
    return layout.document(name, mentions)


def read(files: Sequence[SourceFile], reading: Reading) -> None:
    project, file_ids = _Project.of(files), document_ids(files)
    if project.identified:
        reading.declare_scope("corpus")
    for file in reading.each(files):
        if file.head.lstrip().startswith("#FORMAT=WebAnno TSV 3"):
            reading.add(_document(file, file_ids[file.label], project, reading), file.label)
        else:
            reading.problems.error(
                file.at(1), "expected '#FORMAT=WebAnno TSV 3'. Export the document in that format."
            )
