"""A table with one mention a row. A document's text is its sentences, one a line.

- Commas, semicolons, tabs or `|` separate cells. Headers may be in any case and order, below up to
  49 rows of title. Every visible sheet with such a header is read, and a merged cell counts for
  each of its rows. A document's rows are in one table, or in one for each kind.
- A row without mention and chain adds its sentence. A topic or split needs to be on only one row
  of its document, and a `sentence_number`, which keeps identical sentences apart, on only one row
  of its sentence.
- `start` and `end` count from 0 in the sentence, end exclusive. A discontinuous mention has one
  for each part, as in `0|12` and `7|16`. Offsets that count an emoji as two, or an accent apart,
  are recounted with a warning.
- `NA` and `007` stay as they are, and `12.0` is `12`. `1.000` is not `1`, since it may be a
  thousand. An id that a spreadsheet has rounded (`2.99E+22`) or replaced (`#N/A`) is an error.
- `-`, `?`, `-1` and the like are no chain, and `singleton` is a chain of its own each time. Ids
  that differ only in capitals, or have zeros after 15 digits, are read as typed with a warning.
- Accents are composed, and runs of white space become one space. Curled quotes and dashes match
  plain ones.

In writing, a cell that starts with `=`, `+`, `-` or `@` gets an apostrophe in front, so that no
spreadsheet runs it. Reading takes the apostrophe off. Sentences that a mention crosses are joined,
and a sentence of over 2,000 characters is cut into pieces.
"""

import csv
import io
import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from itertools import pairwise
from typing import NamedTuple

from coreflab.corpus.documents import Corpus, Document, Kind, Mention
from coreflab.corpus.io.cells import (
    NO_CHAIN,
    SINGLETON,
    cell_label,
    cell_numbers,
    distinct_cells,
    guard,
    plain,
    tidy,
    unguard,
)
from coreflab.corpus.io.columns import option, roles
from coreflab.corpus.io.labels import parse_kind, parse_split
from coreflab.corpus.io.locating import locate, tidy_span
from coreflab.corpus.io.problems import Problems, quote
from coreflab.corpus.io.reading import Malformed, Reading
from coreflab.corpus.io.sheets import Row, body_rows, read_tables
from coreflab.corpus.io.sources import SourceFile
from coreflab.corpus.io.writing import note_lost_fields, place_of, sentence_breaks
from coreflab.corpus.tokens import outside

REQUIRED = ("document", "sentence", "mention", "chain")
_COLUMNS = (*REQUIRED, "kind", "topic", "split", "start", "end", "sentence_number")
_NAMES = {name.replace("_", ""): name for name in _COLUMNS}
_OTHER_NAMES = {
    "doc": "document",
    "docid": "document",
    "documentid": "document",
    "sentencetext": "sentence",
    "mentiontext": "mention",
    "chainid": "chain",
    "corefchain": "chain",
    "cluster": "chain",
    "clusterid": "chain",
}
_LONGEST_SENTENCE, _PIECE = 2_000, 300  # characters
_CUT_TO_15_DIGITS = re.compile("[1-9][0-9]{14}0{3,}")


def _columns(header: Sequence[str]) -> dict[int, str]:
    """The known columns by position. Another name for one counts only if its own is absent."""
    keys = [re.sub(r"[\W_]", "", cell[:100].lower()) for cell in header]
    present = {_NAMES[key] for key in keys if key in _NAMES}
    names = _NAMES | {key: name for key, name in _OTHER_NAMES.items() if name not in present}
    return {position: names[key] for position, key in enumerate(keys) if key in names}


def header_score(cells: Sequence[str]) -> int:
    return len(set(_columns(cells).values()).intersection(REQUIRED))


class _Sentence(NamedTuple):
    number: int | None
    text: str


@dataclass
class _Draft:
    """A document's rows so far: its mentions by sentence, with spans inside that sentence.

    `tables` has the table that each kind of its mentions is in. `spellings` has the first way in
    which each sentence was typed, under the same sentence with plain quotes and dashes.
    """

    place: str
    file_split: str | None
    tables: dict[Kind, str] = field(default_factory=dict)
    labels: dict[str, str] = field(default_factory=dict)
    spellings: dict[_Sentence, str] = field(default_factory=dict)
    sentences: dict[_Sentence, list[Mention]] = field(default_factory=dict)

    def _fill_in_numbers(self) -> None:
        """A sentence's number may stand on only one of its rows."""
        numbered = defaultdict(list)
        for sentence in self.sentences:
            if sentence.number is not None:
                numbered[plain(sentence.text)].append(sentence)
        for sentence in list(self.sentences):
            same = numbered[plain(sentence.text)]
            if sentence.number is None and len(same) == 1:
                self.sentences[same[0]] += self.sentences.pop(sentence)

    def document(self, name: str, problems: Problems) -> Document:
        self._fill_in_numbers()
        sentences = list(self.sentences)
        if all(sentence.number is not None for sentence in sentences):
            sentences.sort(key=lambda sentence: sentence.number or 0)
        elif any(sentence.number is not None for sentence in sentences):
            what = "Documents left in the order of their rows, as a sentence has no sentence_number"
            problems.note(self.place, what)
        mentions, ranges, start = [], [], 0
        for sentence in sentences:
            for m in self.sentences[sentence]:
                mentions.append(replace(m, spans=tuple((start + a, start + b) for a, b in m.spans)))
            ranges.append((start, start + len(sentence.text)))
            start += len(sentence.text) + 1
        return Document(
            name,
            "\n".join(sentence.text for sentence in sentences),
            tuple(mentions),
            topic=self.labels.get("topic"),
            split=self.labels.get("split", self.file_split),
            sentences=tuple(ranges),
        )


def _add_row(
    cells: dict[str, str], place: str, table: str, drafts: dict[str, _Draft], reading: Reading
) -> None:
    name, sentence = cell_label(cells["document"], "document"), tidy(cells["sentence"])
    if name is None or not sentence:
        raise Malformed(
            f"the {'sentence' if name else 'document'} is empty. Fill it in on every row, or "
            "remove the row if it holds no mention."
        )
    draft = drafts.setdefault(name, _Draft(place, reading.file_split))
    topic = cell_label(cells["topic"], "topic")
    split = parse_split(cell_label(cells["split"], "split"))
    for column, value in (("topic", topic), ("split", split)):
        if value and draft.labels.setdefault(column, value) != value:
            raise Malformed(
                f"the {column} is {quote(value)}, but an earlier row of document {quote(name)} "
                f"has {quote(draft.labels[column])}. Give a document one {column}."
            )
    number = next(iter(cell_numbers(cells["sentence_number"], "sentence_number")), None)
    sentence = draft.spellings.setdefault(_Sentence(number, plain(sentence)), sentence)
    mentions = draft.sentences.setdefault(_Sentence(number, sentence), [])
    if sentence != cells["sentence"]:
        reading.remarks["rows whose spaces, accents or quotes were tidied"] += 1
    chain = cell_label(cells["chain"], "chain")
    if cells["mention"].strip():
        kind = parse_kind(cells["kind"].strip(), reading.kind)
        if draft.tables.setdefault(kind, table) != table:
            draft.tables[kind] = table  # so that it is said once
            raise Malformed(
                f"the document id {quote(name)} is repeated; it was first used at {draft.place}. "
                "Give each document an id of its own. If one table holds its events and the "
                "other its entities, add a kind column."
            )
        spans = locate(cells, place, reading.problems)
        if chain in NO_CHAIN:
            what = f"Mentions whose chain is {quote(chain)}, read as unlabelled"
            reading.problems.note(place, what)
            chain = None
        elif chain in SINGLETON:
            remark = 'mentions marked "singleton", each given a chain of its own'
            reading.remarks[remark] += 1
            chain = f"singleton#{reading.remarks[remark]}"
        mentions.append(Mention(spans, kind, chain and reading.chain(name, chain)))
    elif chain:
        raise Malformed("the mention is empty. Fill it in, or empty the chain too.")
    else:
        reading.problems.note(place, "Rows without a mention, read for their sentence alone")


def _check_header(header: Row, problems: Problems) -> dict[int, str] | None:
    columns = _columns(header.cells)
    names = list(columns.values())
    unknown = [c.strip() for i, c in enumerate(header.cells) if i not in columns and c.strip()]
    faults = [f"{name!r} comes twice; keep one" for name in _COLUMNS if names.count(name) > 1]
    for name in REQUIRED:
        if name not in names:
            close = get_close_matches(name, [cell.lower() for cell in unknown], n=1)
            cure = f"is {quote(close[0])} meant? Rename it" if close else "add it"
            faults.append(f"{name!r} is missing; {cure}")
    if not names and not roles(header.cells):
        problems.error(
            header.place,
            f"the table has no header with a known name; it starts with {quote(header.cells)}. "
            f"Name its columns in a first row, as {', '.join(REQUIRED)} for mentions or as title, "
            f"date, text for articles; or name an article's text with {option('text')}.",
        )
        return None
    if "mention" not in names and faults:
        faults[-1] += f" (or, if each row is an article, name its text with {option('text')})"
    for fault in faults:
        problems.error(header.place, f"the column {fault}. The header is {quote(header.cells)}.")
    for cell in unknown:
        close = get_close_matches(cell.lower(), set(_COLUMNS) - set(names), n=1, cutoff=0.75)
        hint = f" (did you mean {close[0]!r}?)" if close else ""
        problems.note(header.place, f"Columns ignored under the unknown name {quote(cell)}{hint}")
    return None if faults else columns


def _read_table(
    header: Row, rows: Iterable[Row], drafts: dict[str, _Draft], reading: Reading
) -> None:
    columns = _check_header(header, reading.problems)
    if columns is None:
        return
    for place, cells in body_rows(header, rows, reading.problems):
        if cells[0].startswith("#") and not any(map(str.strip, cells[1:])):
            reading.problems.note(place, "Comment rows left out")
            continue
        with reading.at(place):
            named = defaultdict(
                str, {c: unguard(cells[i]) for i, c in columns.items() if i < len(cells)}
            )
            reading.problems.note(place, "Rows that end before the chain", "chain" not in named)
            _add_row(named, place, header.place, drafts, reading)


def _note_doubtful_chains(documents: Iterable[Document], reading: Reading) -> None:
    """Ids are taken as they are typed, but these are seldom meant so."""
    spellings: dict[tuple[Kind, str], str] = {}
    for document in documents:
        for mention in document.mentions:
            if mention.chain is None:
                continue
            chain = mention.chain.removeprefix(reading.chain(document.id, ""))  # as it was typed
            if _CUT_TO_15_DIGITS.fullmatch(chain):
                reading.problems.note(
                    f"{place_of(document)}, chain {quote(chain)}",
                    "Mentions whose chain id ends in zeros after 15 digits, as if a spreadsheet "
                    "had rounded it (chains may have merged; keep the column as text)",
                )
            elif spellings.setdefault((mention.kind, mention.chain.casefold()), chain) != chain:
                reading.problems.note(
                    f"{place_of(document)}, chain {quote(chain)}",
                    "Mentions whose chain id differs from another only in capitals, kept apart",
                )


def read(files: Sequence[SourceFile], reading: Reading) -> None:
    drafts: dict[str, _Draft] = {}
    for file in reading.each(files):
        for header, *rows in read_tables(file, header_score, reading.problems):
            _read_table(header, file.progress(rows, "row"), drafts, reading)
    for name, draft in drafts.items():
        document = draft.document(name, reading.problems)
        repeats = len(document.mentions) - len({(m.spans, m.kind) for m in document.mentions})
        reading.problems.note(place_of(document), "Rows that repeat a mention, all kept", repeats)
        reading.add(document, draft.place)
    _note_doubtful_chains(reading.documents, reading)


def _cell_breaks(document: Document, problems: Problems) -> list[int]:
    """The sentences' edges, and more inside one that is too long to repeat on each of its rows."""
    breaks = sentence_breaks(document)
    if all(end - start <= _LONGEST_SENTENCE for start, end in pairwise(breaks)):
        return breaks
    mentions = sorted((m.start, m.end) for m in document.mentions)
    word_starts = outside((start for start, _ in document.tokens), mentions)
    cuts = []
    for start, end in pairwise(breaks):
        if end - start > _LONGEST_SENTENCE:
            what = f"Sentences of over {_LONGEST_SENTENCE:,} characters written in pieces"
            problems.note(place_of(document), what)
            inside = word_starts[bisect_right(word_starts, start) : bisect_left(word_starts, end)]
            for cut in inside:
                if cut - start >= _PIECE:
                    cuts.append(cut)
                    start = cut
    return sorted(breaks + cuts)


def _mention_rows(
    document: Document, problems: Problems
) -> Iterator[tuple[Mention, dict[str, str]]]:
    text = document.text
    sentences = [(a, b) for a, b in pairwise(_cell_breaks(document, problems)) if text[a:b].strip()]
    used = set()
    for mention in document.mentions:
        spans = [(start, end) for start, end in mention.spans if text[start:end].strip()]
        if not spans:
            problems.note(place_of(document), "Mentions without a word left out")
            continue
        number = bisect_right(sentences, mention.start, key=lambda span: span[0]) - 1
        used.add(number)
        offset, sentence_end = sentences[number]
        written = text[offset:sentence_end]
        inside = [tidy_span(written, (start - offset, end - offset)) for start, end in spans]
        sentence = tidy(written)
        cells = {
            "sentence": sentence,
            "mention": " ".join(sentence[start:end] for start, end in inside),
            "start": "|".join(str(start) for start, _ in inside),
            "end": "|".join(str(end) for _, end in inside),
            "sentence_number": str(number),
        }
        yield mention, cells
    if used:
        left_out = len(sentences) - len(used)
        problems.note(place_of(document), "Sentences without a mention left out", left_out)
    else:
        problems.note(place_of(document), "Documents without a mention left out")


def write(corpus: Corpus, problems: Problems) -> str:
    """CSV that a spreadsheet opens as it is meant, and in which no cell runs as a formula."""
    lost = ("coarse_topic", "annotated", "id", "type", "head", "confidence")
    note_lost_fields(corpus, lost, problems)
    names = distinct_cells((document.id for document in corpus.documents), problems)
    chains = distinct_cells(
        filter(None, (m.mention.chain for m in corpus.mentions())), problems, NO_CHAIN | SINGLETON
    )
    topics = distinct_cells(filter(None, (d.topic for d in corpus.documents)), problems)
    output = io.StringIO()
    writer = csv.DictWriter(output, _COLUMNS)
    writer.writeheader()
    for document in corpus.documents:
        for mention, cells in _mention_rows(document, problems):
            cells |= {
                "document": names[document.id],
                "chain": chains.get(mention.chain or "", ""),
                "kind": mention.kind,
                "topic": topics.get(document.topic or "", ""),
                "split": document.split or "",
            }
            writer.writerow({column: guard(tidy(cell)) for column, cell in cells.items()})
    text = output.getvalue()
    return text if text.isascii() else f"\ufeff{text}"  # without the mark, Excel garbles accents
