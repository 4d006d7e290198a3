"""A table with one mention a row. A document's text is its sentences, one a line."""

import csv
import io
import re
import unicodedata
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal
from difflib import get_close_matches
from itertools import pairwise

from coreflab.corpus.documents import Corpus, Document, Mention, Span
from coreflab.corpus.encodings import from_utf16
from coreflab.corpus.labels import parse_kind, parse_split
from coreflab.corpus.problems import Problems, quote
from coreflab.corpus.reading import Malformed, Reading
from coreflab.corpus.sheets import NO_VALUE, Row, read_tables
from coreflab.corpus.sources import SourceFile
from coreflab.corpus.writing import note_lost_fields, place_of, sentence_breaks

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

# A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first.
_LIKE_A_FORMULA = re.compile(r"'*[=+\-@]")
_WHOLE_NUMBER = re.compile(r"(-?[0-9]+)[.,]0{1,2}|(-?[0-9]+)\.0+")
_ROUNDED = re.compile(r"[0-9]([.,][0-9]+)?[eE]\+[0-9]{2,3}")
_TYPOGRAPHY = str.maketrans("\u2018\u2019\u201c\u201d\u201e\u2013\u2014", '\'\'"""--')
_CELL_ERRORS = frozenset({"#N/A", "#NAME?", "#REF!", "#VALUE!", "#DIV/0!", "#NUM!", NO_VALUE})


def _columns(header: Sequence[str]) -> dict[int, str]:
    """The known columns by position. Another name for one counts only if its own is absent."""
    keys = [re.sub(r"[\W_]", "", cell[:100].lower()) for cell in header]
    present = {_NAMES[key] for key in keys if key in _NAMES}
    names = _NAMES | {key: name for key, name in _OTHER_NAMES.items() if name not in present}
    return {position: names[key] for position, key in enumerate(keys) if key in names}


def header_score(cells: Sequence[str]) -> int:
    return len(set(_columns(cells).values()).intersection(REQUIRED))


def _tidy(text: str) -> str:
    """One spelling for cells that look alike: accents composed, and single spaces."""
    return " ".join(unicodedata.normalize("NFC", text).split())


def _plain(text: str) -> str:
    """For comparing: autocorrect curls the quotes of a cell that is retyped. Offsets stay."""
    return text.translate(_TYPOGRAPHY)


def _label(cell: str, column: str) -> str | None:
    label = _tidy(cell).strip("\u200b\ufeff")
    if _ROUNDED.fullmatch(label):
        value = Decimal(label.replace(",", "."))
        if value.as_tuple().exponent in range(-15, 1) and value < 10**15:
            label = f"{value:f}"  # every digit is there, as in 1.2E+01
    if _ROUNDED.fullmatch(label) or label in _CELL_ERRORS:
        raise Malformed(
            f"the {column} {quote(label)} is a spreadsheet's error or rounding, so the real one "
            "is lost. Format the column as text, and enter its values again."
        )
    number = _WHOLE_NUMBER.fullmatch(label)
    return (number[1] or number[2]) if number else label or None


def _numbers(cell: str, column: str) -> list[int]:
    """Whole numbers; `|` comes between those of a discontinuous mention's parts."""
    parts = [_label(part, column) or "" for part in cell.split("|")] if cell.strip() else []
    if not all(re.fullmatch(r"[0-9]{1,12}", part) for part in parts):
        raise Malformed(f"{column} must be a whole number from 0 up, not {quote(cell)}.")
    return [int(part) for part in parts]


def _is_word_edge(text: str, position: int) -> bool:
    return position == 0 or not text[position - 1 : position + 1].isalnum() or position == len(text)


def _search(sentence: str, mention: str, place: str, problems: Problems) -> tuple[Span, ...]:
    """The one place where the mention stands, by preference as whole words."""
    pattern = f"(?={re.escape(_plain(mention))})"
    starts = [found.start() for found in re.finditer(pattern, _plain(sentence))]
    size = len(mention)
    whole = [s for s in starts if _is_word_edge(sentence, s) and _is_word_edge(sentence, s + size)]
    starts = whole or starts
    if not starts:
        cure = "Copy it from there exactly"
        if sentence.isdecimal():
            cure = "The sentence column must hold the sentence's text, not its number"
        elif mention.casefold() in sentence.casefold():
            cure = "Write it with the same capitals"
        raise Malformed(f"the mention {quote(mention)} is not in {quote(sentence)}. {cure}.")
    if len(starts) > 1:
        choices = " or ".join(f"{start} and {start + size}" for start in starts[:5])
        raise Malformed(
            f"the mention {quote(mention)} occurs {len(starts)} times in its sentence. Say which "
            f"with the columns start and end: {choices}."
        )
    problems.note(place, "Mentions found only inside a longer word", not whole)
    return ((starts[0], starts[0] + size),)


def _other_countings(sentence: str, spans: Sequence[Span]) -> Iterator[tuple[str, Sequence[Span]]]:
    """The sentence and the offsets as other programs may have meant them."""
    composed, decomposed = (unicodedata.normalize(form, sentence) for form in ("NFC", "NFD"))
    for text in dict.fromkeys([sentence, composed, decomposed, _tidy(sentence)]):
        yield text, spans
        if spans[-1][1] <= len(text.encode("utf-16-le")) // 2:
            yield text, [(from_utf16(text, start), from_utf16(text, end)) for start, end in spans]


def _tidy_span(sentence: str, span: Span) -> Span:
    """Where a span of the sentence lands in the tidied sentence."""
    end = len(_tidy(sentence[: span[1]]))
    return max(0, end - len(_tidy(sentence[span[0] : span[1]]))), end


def _locate(cells: dict[str, str], place: str, problems: Problems) -> tuple[Span, ...]:
    """The mention's spans in the tidied sentence."""
    sentence, mention = cells["sentence"], _tidy(cells["mention"])
    starts, ends = _numbers(cells["start"], "start"), _numbers(cells["end"], "end")
    if not starts and not ends:
        return _search(_tidy(sentence), mention, place, problems)
    if len(starts) == 1 and not ends:
        ends = [starts[0] + len(mention)]
    spans = list(zip(starts, ends, strict=False))
    edges = [edge for span in spans for edge in span]
    if len(starts) != len(ends) or edges != sorted(edges):
        raise Malformed("start and end do not make a range. Give both, with start the smaller.")
    for text, counted in _other_countings(sentence, spans):
        parts = [_tidy(text[start:end]) for start, end in counted]
        if (
            counted[-1][1] <= len(text)
            and all(parts)
            and _plain(" ".join(parts)) == _plain(mention)
        ):
            recounted = text != sentence or counted != spans
            problems.note(place, "Offsets recounted because of emoji, accents or spaces", recounted)
            return tuple(_tidy_span(text, span) for span in counted)
    covered = " ".join(sentence[start:end] for start, end in spans)
    fault = f"cover {quote(covered)}, not the mention {quote(mention)}"
    if edges[-1] > len(sentence):
        fault = f"are outside the sentence, which has {len(sentence)} characters"
    raise Malformed(
        f"the offsets {edges[0]} to {edges[-1]} {fault}. Count characters from 0 at the start of "
        "the sentence, with the end exclusive; or leave both cells empty."
    )


@dataclass
class _Draft:
    """A document's rows so far: its mentions by sentence, with spans inside that sentence."""

    place: str
    labels: dict[str, str] = field(default_factory=dict)
    spellings: dict[tuple[int | None, str], str] = field(default_factory=dict)
    sentences: dict[tuple[int | None, str], list[Mention]] = field(default_factory=dict)

    def document(self, name: str) -> Document:
        keys = list(self.sentences)
        if all(number is not None for number, _ in keys):
            keys.sort(key=lambda key: key[0] or 0)
        mentions, ranges, start = [], [], 0
        for key in keys:
            for m in self.sentences[key]:
                mentions.append(replace(m, spans=tuple((start + a, start + b) for a, b in m.spans)))
            ranges.append((start, start + len(key[1])))
            start += len(key[1]) + 1
        return Document(
            name,
            "\n".join(sentence for _, sentence in keys),
            tuple(mentions),
            topic=self.labels.get("topic"),
            split=self.labels.get("split"),
            sentences=tuple(ranges),
        )


def _add_row(
    cells: dict[str, str], place: str, drafts: dict[str, _Draft], reading: Reading
) -> None:
    name, sentence = _label(cells["document"], "document"), _tidy(cells["sentence"])
    if name is None or not sentence:
        raise Malformed(
            f"the {'sentence' if name else 'document'} is empty. Fill it in on every row, or "
            "remove the row if it holds no mention."
        )
    draft = drafts.setdefault(name, _Draft(place))
    topic, split = _label(cells["topic"], "topic"), parse_split(_label(cells["split"], "split"))
    for column, value in (("topic", topic), ("split", split)):
        if value and draft.labels.setdefault(column, value) != value:
            raise Malformed(
                f"the {column} is {quote(value)}, but an earlier row of document {quote(name)} "
                f"has {quote(draft.labels[column])}. Give a document one {column}."
            )
    number = next(iter(_numbers(cells["sentence_number"], "sentence_number")), None)
    sentence = draft.spellings.setdefault((number, _plain(sentence)), sentence)
    mentions = draft.sentences.setdefault((number, sentence), [])
    reading.remarks["rows whose spaces, accents or quotes were tidied"] += (
        sentence != cells["sentence"]
    )
    chain = _label(cells["chain"], "chain")
    if cells["mention"].strip():
        kind = parse_kind(cells["kind"].strip(), reading.kind)
        spans = _locate(cells, place, reading.problems)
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
    for fault in faults:
        problems.error(header.place, f"the column {fault}. The header is {quote(header.cells)}.")
    for cell in unknown:
        close = get_close_matches(cell.lower(), set(_COLUMNS) - set(names), n=1, cutoff=0.75)
        hint = f" (did you mean {close[0]!r}?)" if close else ""
        problems.note(header.place, f"Columns ignored under the unknown name {quote(cell)}{hint}")
    return None if faults else columns


def _read_table(header: Row, rows: Iterable[Row], reading: Reading) -> None:
    columns = _check_header(header, reading.problems)
    if columns is None:
        return
    drafts: dict[str, _Draft] = {}
    for place, cells in rows:
        if cells == header.cells:  # tables joined end to end
            continue
        if cells[0].startswith("#") and not any(map(str.strip, cells[1:])):
            reading.problems.note(place, "Comment rows left out")
            continue
        with reading.at(place):
            if any(map(str.strip, cells[len(header.cells) :])):
                raise Malformed(
                    f"the row has {len(cells)} cells, and the header {len(header.cells)}. Put a "
                    "cell that holds the delimiter between quotation marks."
                )
            named = defaultdict(str)
            for position, cell in enumerate(cells):
                if position in columns:
                    guarded = cell.startswith("'") and _LIKE_A_FORMULA.match(cell)
                    named[columns[position]] = cell[1:] if guarded else cell
            reading.problems.note(place, "Rows that end before the chain", "chain" not in named)
            _add_row(named, place, drafts, reading)
    for name, draft in drafts.items():
        document = draft.document(name)
        repeats = len(document.mentions) - len({(m.spans, m.kind) for m in document.mentions})
        reading.problems.note(place_of(document), "Rows that repeat a mention, all kept", repeats)
        reading.add(document, draft.place)


def read(files: Sequence[SourceFile], reading: Reading) -> None:
    for file in reading.each(files):
        for header, *rows in read_tables(file, header_score, reading.problems):
            _read_table(header, file.progress(rows, "row"), reading)


def _distinct_cells(labels: Iterable[str], problems: Problems) -> dict[str, str]:
    """A cell for each label, such that no two are read back as one, as `12` and `12.0` would be."""
    cells: dict[str, str] = {}
    taken: set[str | None] = {None}
    for label in dict.fromkeys(labels):
        cell = label
        while (
            _ROUNDED.fullmatch(_tidy(cell))
            or _tidy(cell) in _CELL_ERRORS
            or _label(cell, "") in taken
        ):
            cell += "~"
        problems.note(quote(label), "Ids given a final ~, to keep them apart", cell != label)
        cells[label] = cell
        taken.add(_label(cell, ""))
    return cells


def _mention_rows(
    document: Document, problems: Problems
) -> Iterator[tuple[Mention, dict[str, str]]]:
    text = document.text
    sentences = [(a, b) for a, b in pairwise(sentence_breaks(document)) if text[a:b].strip()]
    used = set()
    for mention in document.mentions:
        spans = [(start, end) for start, end in mention.spans if text[start:end].strip()]
        if not spans:
            problems.note(place_of(document), "Mentions without a word left out")
            continue
        number = bisect_right(sentences, mention.start, key=lambda span: span[0]) - 1
        used.add(number)
        written = text[slice(*sentences[number])]
        inside = [
            _tidy_span(written, (a - sentences[number][0], b - sentences[number][0]))
            for a, b in spans
        ]
        sentence = _tidy(written)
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
    note_lost_fields(corpus, ("coarse_topic", "annotated", "id", "type", "head"), problems)
    names = _distinct_cells((document.id for document in corpus.documents), problems)
    chains = _distinct_cells(filter(None, (m.mention.chain for m in corpus.mentions())), problems)
    topics = _distinct_cells(filter(None, (d.topic for d in corpus.documents)), problems)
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
            tidied = {column: _tidy(cell) for column, cell in cells.items()}
            writer.writerow(
                {
                    c: f"'{cell}" if _LIKE_A_FORMULA.match(cell) else cell
                    for c, cell in tidied.items()
                }
            )
    text = output.getvalue()
    return text if text.isascii() else f"\ufeff{text}"  # without the mark, Excel garbles accents
