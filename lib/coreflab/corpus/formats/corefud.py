"""CorefUD: CoNLL-U with mentions in the `Entity=` attribute of the last column.

- `# global.Entity` gives the order of the fields. `etype` becomes a mention's `type`, not its kind.
- An `eid` that recurs in several documents joins them, with a warning.
- A multiword token whose words do not spell it (du: de, le) is replaced by its words.
- An empty node that is a whole mention appears in the text as `ZERO`. Other empty nodes do not.
- `e1[1/2]` and `e1[2/2]` are the parts of one discontinuous mention. `Bridge` and `SplitAnte` are
  not coreference.

In a written file, every word depends on the first of its sentence, and documents without a word
are left out. Chain names, kinds, topics, splits and types that CorefUD does not know go under keys
that start with `coreflab.`. For other tools, a chain gets a new `eid` in each document and where
two of its mentions cross, and a second mention on the same words goes under `RepeatedEntity=`.
"""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import count, islice
from typing import NamedTuple
from urllib.parse import unquote

from coreflab.corpus.documents import Corpus, Document, Mention
from coreflab.corpus.io.brackets import Bracketed, BracketReader, bracket_cells, chain_numbers_for
from coreflab.corpus.io.labels import parse_kind
from coreflab.corpus.io.layout import Layout
from coreflab.corpus.io.problems import Problems, quote
from coreflab.corpus.io.reading import Malformed, Reading
from coreflab.corpus.io.sources import SourceFile, document_ids
from coreflab.corpus.io.writing import Grid, Parts, escape, note_lost_fields

ZERO = "∅"
"""Stands in the text for an empty node that is a mention, such as a dropped subject."""

_FIELDS = ("eid", "etype", "head", "other")
_LABELS = ("topic", "coarse_topic", "split")
_SPECIAL = "-()[]|=,:"
_REPEATS = "RepeatedEntity"
"""Holds the brackets of a second mention on the same words, which `Entity=` does not allow."""

_ENTITY_TYPES = frozenset(
    {
        "person",
        "place",
        "organization",
        "animal",
        "plant",
        "object",
        "substance",
        "time",
        "number",
        "abstract",
        "event",
        "other",
    }
)
_LOST_HEADS = "Heads left out because they are not one of their mention's words"
_NEW_IDS = (
    "Chains given a new entity id in a further document, as CorefUD demands (coreflab reads them "
    "back as one, but other tools do not)"
)
_REPEATED = (
    f"Mentions on the same words as another, put under {_REPEATS}=, which only coreflab reads"
)
_NODE_ID = re.compile(r"([0-9]{1,9})(?:([-.])([0-9]{1,9}))?")
_PART = re.compile(r"(.*)\[([0-9]{1,9})/([0-9]{1,9})\]")


@dataclass(slots=True)
class _Node:
    """A word or an empty node."""

    line: int
    form: str
    brackets: str | None
    is_empty: bool
    is_glued: bool
    repeats: str | None


@dataclass
class _Draft:
    """One document as its lines give it. `fields` names the values in an opening bracket."""

    id: str
    line: int
    fields: Sequence[str]
    labels: dict[str, str] = field(default_factory=dict)
    sentences: list[list[_Node]] = field(default_factory=list)

    def values(self, label: str) -> dict[str, str]:
        return dict(zip(self.fields, label.split("-", len(self.fields) - 1), strict=False))

    def key(self, label: str) -> str:
        values = self.values(label)
        if key := values.get("eid") or values.get("GRP"):
            return key
        raise Malformed(f"{quote(label)} has no eid or GRP where '# global.Entity' puts it.")


def _sentence(rows: Sequence[tuple[int, str]], file: SourceFile, reading: Reading) -> list[_Node]:
    nodes: list[_Node] = []
    multiword: tuple[int, _Node, int] | None = None  # its last word, itself, its first node
    for line, row in rows:
        cells = row.strip().split("\t") if "\t" in row else row.split()
        node_id = _NODE_ID.fullmatch(cells[0])
        if len(cells) != 10 or not node_id:
            reading.problems.error(
                file.at(line),
                f"expected a word's number and nine more columns between tabs, found {quote(row)}.",
            )
            continue
        misc = dict(item.partition("=")[::2] for item in cells[9].split("|"))
        for link in misc.keys() & {"Bridge", "SplitAnte"}:
            reading.remarks[f"words with {link} links, which are not coreference"] += 1
        form, glued = cells[1].strip() or "_", misc.get("SpaceAfter") == "No"
        node = _Node(line, form, misc.get("Entity"), node_id[2] == ".", glued, misc.get(_REPEATS))
        if node_id[2] == "-":
            multiword = (int(node_id[3]), node, len(nodes))
            if node.brackets:
                reading.problems.error(
                    file.at(line), "a multiword token has an Entity. Move it to the token's words."
                )
            continue
        nodes.append(node)
        if multiword and not node.is_empty and int(node_id[1]) == multiword[0]:
            _, token, first = multiword
            words = [word for word in nodes[first:] if not word.is_empty]
            # "Mecca's" is its words put together; "du" is not "de" and "le", which stay apart.
            for word in words:
                word.is_glued = "".join(word.form for word in words) == token.form
            node.is_glued, multiword = token.is_glued, None
    return nodes


def _drafts(file: SourceFile, file_id: str, reading: Reading) -> Iterator[_Draft]:
    draft = _Draft(file_id, 1, _FIELDS)
    named = False
    documents = 0
    rows: list[tuple[int, str]] = []
    for number, line in [*file.lines(reading.problems), (0, "")]:
        line = line.strip()
        if line and not line.startswith("#"):
            rows.append((number, line))
            continue
        key, _, value = (part.strip() for part in line[1:].partition("="))
        is_newdoc = key in ("newdoc", "newdoc id")
        if rows and (is_newdoc or not line):
            draft.sentences.append(_sentence(rows, file, reading))
            rows = []
        if is_newdoc:
            if named or draft.sentences:
                yield draft
            documents, named = documents + 1, True
            draft = _Draft(value or f"{file_id}#{documents}", number, draft.fields)
        elif key == "global.Entity":
            draft.fields = value.split("-")
        elif key.startswith("coreflab.") and key.removeprefix("coreflab.") in _LABELS:
            draft.labels[key.removeprefix("coreflab.")] = unquote(value)
    if named or draft.sentences:
        yield draft


def _join_parts(
    runs: Sequence[Bracketed], file: SourceFile, problems: Problems
) -> list[tuple[str, list[Bracketed]]]:
    """Each mention's entity id and its runs; `e7[2/3]` is the second of three."""
    mentions: list[tuple[str, list[Bracketed]]] = []
    awaiting: dict[tuple[str, int, int], list[list[Bracketed]]] = defaultdict(list)
    for run in runs:
        part = _PART.fullmatch(run.key)
        entity, number, total = (part[1], int(part[2]), int(part[3])) if part else (run.key, 1, 1)
        if number == 1:
            parts = [run]
            mentions.append((entity, parts))
        elif awaiting[entity, number, total]:
            parts = awaiting[entity, number, total].pop()
            parts.append(run)
        else:
            problems.error(file.at(run.line), f"{quote(run.key)} lacks the part before it. Add it.")
            continue
        if number < total:
            awaiting[entity, number + 1, total].append(parts)
    for unfinished in (parts[-1] for waiting in awaiting.values() for parts in waiting):
        problems.error(
            file.at(unfinished.line), f"{quote(unfinished.key)} lacks the part after it. Add it."
        )
    return mentions


def _minspan_head(minspan: str) -> str:
    """GUM lists the head and all names in a mention. The first unbroken run ends in the head."""
    head, *others = minspan.split(",")
    while head.isdecimal() and str(int(head) + 1) in others:
        head = str(int(head) + 1)
    return head


def _mention(
    draft: _Draft, entity: str, runs: Sequence[Bracketed], layout: Layout, reading: Reading
) -> tuple[Mention, bool]:
    """The mention, and whether its chain has a name that we wrote beside the entity id."""
    values = draft.values(runs[0].label)
    other = {
        key: unquote(value)
        for key, _, value in (item.partition(":") for item in values.get("other", "").split(","))
    }
    chain = other.get("coreflab.chain", entity)
    head = None
    if reading.minspan_heads:
        values["head"] = _minspan_head(values.get("minspan", ""))
    if re.fullmatch(r"[1-9][0-9]{0,8}", values.get("head", "")) and "coreflab.nohead" not in other:
        indices = (index for run in runs for index in range(run.first, run.last + 1))
        head = next(islice(indices, int(values["head"]) - 1, None), None)
    mention = Mention(
        tuple(span for run in runs for span in layout.span(run.first, run.last)),
        parse_kind(other.get("coreflab.kind"), reading.kind),
        reading.chain(draft.id, chain) if chain else None,
        type=other.get("coreflab.type") or unquote(values.get("etype", "")) or None,
        head=None if head is None else layout.words[head],
    )
    return mention, "coreflab.chain" in other


def _document(draft: _Draft, file: SourceFile, reading: Reading) -> tuple[Document, set[str]]:
    """The document, and the chains that it knows by entity id alone."""
    nodes = [node for sentence in draft.sentences for node in sentence]
    brackets, repeats = (BracketReader(file, reading, draft.key) for _ in range(2))
    for index, node in enumerate(nodes):
        if node.brackets:
            brackets.read(node.brackets, index, node.line)
        if node.repeats:
            repeats.read(node.repeats, index, node.line)
    found = _join_parts(brackets.finish(), file, reading.problems)
    found += _join_parts(repeats.finish(), file, reading.problems)

    zeros = {
        runs[0].first
        for _, runs in found
        if all(nodes[i].is_empty for run in runs for i in range(run.first, run.last + 1))
    }
    reading.remarks[f"empty nodes that are mentions, shown as {ZERO}"] += len(zeros)
    for index, node in enumerate(nodes):
        if node.is_empty:
            node.form = ZERO if index in zeros else ""
    layout = Layout.of(
        ([node.form for node in sentence] for sentence in draft.sentences),
        glued={i for i, node in enumerate(nodes) if node.is_glued and i + 1 not in zeros},
    )
    mentions, unnamed = [], set()
    for entity, runs in found:
        with reading.at(file.at(runs[0].line)):
            mention, is_named = _mention(draft, entity, runs, layout, reading)
            mentions.append(mention)
            if not is_named:
                unnamed.add(reading.chain(draft.id, entity))
    topic, coarse_topic, split = map(draft.labels.get, _LABELS)
    document = layout.document(draft.id, mentions)
    return replace(document, topic=topic, coarse_topic=coarse_topic, split=split), unnamed


def read(files: Sequence[SourceFile], reading: Reading) -> None:
    """An `eid` holds across documents, and GUM's `GRP` inside one."""
    file_ids = document_ids(files)
    documents_of: Counter[str] = Counter()
    for file in reading.each(files):
        mentions = []
        for draft in _drafts(file, file_ids[file.label], reading):
            reading.declare_scope("corpus" if "eid" in draft.fields else "document")
            document, chains = _document(draft, file, reading)
            reading.add(document, file.at(draft.line))
            documents_of.update(chains)
            mentions.append(len(document.mentions))
        if mentions and not any(mentions):
            reading.problems.note(file.label, "Files without a mention in an Entity= attribute")
    if not reading.scope_is_chosen:
        reading.problems.note(
            str(reading.path),
            "Entity ids that recur in several documents, and were joined as is CorefUD's "
            "convention (--chain-scope document keeps them apart)",
            sum(documents > 1 for documents in documents_of.values()),
        )


class _Entity(NamedTuple):
    """A chain's mentions in one document: CorefUD gives them one id and one type."""

    id: str
    type: str


def _entities(grids: Sequence[Grid], problems: Problems) -> list[list[_Entity]]:
    """The entity of each mention of each grid. The format lets no id recur in another document."""
    fresh, seen = count(1), set[int]()
    entities = []
    for grid, numbers in zip(
        grids, chain_numbers_for(grids, problems, keeps_parts=True), strict=True
    ):
        types: dict[int, set[str | None]] = defaultdict(set)
        for (mention, _), number in zip(grid.mentions, numbers, strict=True):
            types[number].add(mention.type)
        by_number = {}
        for number, (type, *others) in types.items():
            is_valid = type in _ENTITY_TYPES and not others
            by_number[number] = _Entity(f"e{next(fresh)}", (type or "") if is_valid else "")
        problems.note(grid.place, _NEW_IDS, len(seen.intersection(numbers)))
        seen.update(numbers)
        entities.append([by_number[number] for number in numbers])
    return entities


def _runs(
    grid: Grid, mention: Mention, parts: Parts, entity: _Entity, problems: Problems
) -> Iterator[Bracketed]:
    other = [f"coreflab.chain:{escape(mention.chain or '', _SPECIAL)}"]
    other.append(f"coreflab.kind:{mention.kind}")
    if mention.type and not entity.type:
        other.append(f"coreflab.type:{escape(mention.type, _SPECIAL)}")
    words = (grid.words[index] for first, last in parts for index in range(first, last + 1))
    head = next((n for n, word in enumerate(words, 1) if word == mention.head), None)
    if head is None:
        other.append("coreflab.nohead:1")  # the format demands a head, so the first word stands in
        problems.note(grid.place, _LOST_HEADS, mention.head is not None)
    values = f"{entity.type}-{head or 1}-{','.join(other)}"
    for position, (first, last) in enumerate(parts, 1):
        key = f"{entity.id}[{position}/{len(parts)}]" if len(parts) > 1 else entity.id
        yield Bracketed(first, last, f"{key}-{values}", key)


def _attributes(
    grid: Grid, entities: Sequence[_Entity], problems: Problems
) -> dict[int, list[str]]:
    """For each word, the attributes of the last column that hold brackets."""
    runs: dict[str, list[Bracketed]] = {"Entity": [], _REPEATS: []}
    seen = set()
    for (mention, parts), entity in zip(grid.mentions, entities, strict=True):
        is_repeat = tuple(parts) in seen
        seen.add(tuple(parts))
        problems.note(grid.place, _REPEATED, is_repeat)
        runs[_REPEATS if is_repeat else "Entity"] += _runs(grid, mention, parts, entity, problems)
    attributes = defaultdict(list)
    for name, own in runs.items():
        for word, brackets in bracket_cells(own).items():
            attributes[word].append(f"{name}={''.join(brackets)}")
    return attributes


def _empty_nodes(grid: Grid) -> set[int]:
    """The mentions that are written as empty nodes. A sentence needs at least one real word."""
    alone = {parts[0][0] for _, parts in grid.mentions if parts[0][0] == parts[-1][1]}
    zeros = {index for index in alone if grid.form(index) == ZERO}
    return {
        i for sentence in grid.sentences if not zeros.issuperset(sentence) for i in sentence
    } & zeros


def _lines(
    grid: Grid, entities: Sequence[_Entity], is_enhanced: bool, problems: Problems
) -> Iterator[str]:
    """The syntax is a stand-in: each sentence's first word is the root, and heads all the others.

    Empty nodes exist only in the enhanced graph, which a file has for all its sentences or none.
    """
    attributes, zeros = _attributes(grid, entities, problems), _empty_nodes(grid)
    yield f"# newdoc id = {' '.join(grid.document.id.split())}"
    yield f"# global.Entity = {'-'.join(_FIELDS)}"
    for key in _LABELS:
        if (value := getattr(grid.document, key)) is not None:
            yield f"# coreflab.{key} = {escape(value)}"
    for number, sentence in enumerate(grid.sentences, 1):
        spoken = [index for index in sentence if index not in zeros]
        glued = {index for index in spoken if grid.is_glued(index)}
        text = "".join(grid.form(index) + ("" if index in glued else " ") for index in spoken)
        yield f"# sent_id = {escape(grid.document.id, '/')}-{number}"
        yield f"# text = {text.rstrip()}"
        word = zero = 0
        for index in sentence:
            if index in zeros:
                zero += 1
                columns = [f"{word}.{zero}", "_", "_", "_", "_", "_", "_", "_", "1:dep"]
            else:
                word, zero = word + 1, 0
                parent, relation = ("0", "root") if word == 1 else ("1", "dep")
                enhanced = f"{parent}:{relation}" if is_enhanced else "_"
                syntax = [parent, relation, enhanced]
                columns = [str(word), grid.form(index), "_", "X", "_", "_", *syntax]
            misc = attributes.get(index, []) + (["SpaceAfter=No"] if index in glued else [])
            yield "\t".join([*columns, "|".join(misc) or "_"])
        yield ""


def write(corpus: Corpus, problems: Problems) -> str:
    """Valid CoNLL-U. What CorefUD has no place for goes under keys of our own."""
    note_lost_fields(corpus, ("annotated", "id", "confidence"), problems)
    grids = []
    for document in corpus.documents:
        grid = Grid.of(document, problems)
        if grid.words:
            grids.append(grid)
        else:
            problems.note(grid.place, "Documents without a word left out")
    is_enhanced = any(map(_empty_nodes, grids))
    return "".join(
        unicodedata.normalize("NFC", f"{line}\n")
        for grid, entities in zip(grids, _entities(grids, problems), strict=True)
        for line in _lines(grid, entities, is_enhanced, problems)
    )
