"""The native format: JSON Lines with one document a line, or one JSON array of documents.

docs/formats.md lists the keys. In addition:

- Document ids are unique. `title` is no part of `text`. `format_version` is 1, also when absent.
- A `date` may have a time, as in `2019-06-09T14:30:00+02:00`. A value that is not ISO 8601 is
  moved to `meta`, with a warning. Unknown keys go there too.
- A file in which no record has `mentions` or ranges is read as `articles`.
- As a `split`, `validation` and the like mean `dev`. Spaces around a chain id are dropped.
- A mention's `text` is only checked against its offsets. An emoji is one code point, though
  JavaScript counts two. If most mentions cut a word, a warning says that ends may be inclusive.
"""

import json
import unicodedata
from collections.abc import Sequence
from decimal import Decimal
from difflib import get_close_matches
from functools import lru_cache
from itertools import pairwise
from typing import Any

from coreflab.corpus.documents import ARTICLE_FIELDS, Corpus, Document, Mention, Span
from coreflab.corpus.formats import unsupported
from coreflab.corpus.io.cells import tidy
from coreflab.corpus.io.columns import option
from coreflab.corpus.io.dates import is_iso
from coreflab.corpus.io.labels import parse_kind, parse_split
from coreflab.corpus.io.offsets import character_span, note_shifts
from coreflab.corpus.io.problems import Problems, quote
from coreflab.corpus.io.reading import Malformed, Reading
from coreflab.corpus.io.records import (
    Record,
    as_label,
    as_list,
    as_plain,
    as_text,
    holds_offsets,
    read_records,
    required,
)
from coreflab.corpus.io.rulings import read_rulings, ruling_record
from coreflab.corpus.io.sources import SourceFile
from coreflab.errors import CoreflabError

FORMAT_VERSION = 1
"""A document without a `format_version` is of version 1, so that version never writes one."""

_LABELS = ("topic", "coarse_topic", "split")
_RANGES = ("tokens", "sentences", "annotated")
_CORPUS_KEYS = frozenset({"id", "text", "mentions", "format_version", *_LABELS, *_RANGES})
_RESOLVER_LABELS = ("language", "unresolved")
_DOCUMENT_KEYS = _CORPUS_KEYS.union(ARTICLE_FIELDS, _RESOLVER_LABELS, ["decisions"])
_MENTION_LABELS = ("kind", "chain", "id", "type", "head", "confidence")
_MENTION_KEYS = frozenset({"start", "end", "spans", "text", *_MENTION_LABELS})


def read(files: Sequence[SourceFile], reading: Reading) -> None:
    for file in reading.each(files):
        for place, record in read_records(file, reading.problems):
            if refusal := unsupported.record_refusal(record):
                raise CoreflabError(f"{place}: {refusal}.")
            if record and not record.keys() & {"text", "mentions"} and not reading.documents:
                raise CoreflabError(
                    f'{place}: "text" is missing; the keys here are {quote(list(record))}. If '
                    f"each record is an article, name its text with {option('text')}."
                )
            with reading.at(place):
                reading.add(_document(record, place, reading), place)


@lru_cache(maxsize=1024)
def _hint(key: str, absent: frozenset[str]) -> str:
    close = get_close_matches(key.lower().strip(), absent, n=1, cutoff=0.75)
    return f" (did you mean {close[0]!r}?)" if close else ""


def _spans(value: Any, key: str, text: str) -> tuple[Span, ...]:
    what = f'a range in "{key}"'
    spans = sorted(character_span(item, what, text) for item in as_list(value, f'"{key}"'))
    for before, after in pairwise(spans):
        if after[0] < before[1]:
            raise Malformed(f'{list(before)} and {list(after)} in "{key}" overlap. Part them.')
    return tuple(spans)


def _mention(record: Any, document_id: str, text: str, place: str, reading: Reading) -> Mention:
    if not isinstance(record, dict):
        raise Malformed(f'expected an object with "start" and "end", found {quote(record)}.')
    for key in sorted(record.keys() - _MENTION_KEYS):
        hint = _hint(key, _MENTION_KEYS.difference(record))
        reading.problems.note(place, f"Values ignored under the unknown key {quote(key)}{hint}")
    if record.get("spans"):
        spans = _spans(record["spans"], "spans", text)
    else:
        spans = (
            character_span(
                [required(record, "start"), required(record, "end")], "the mention", text
            ),
        )
    found = " ".join(text[start:end] for start, end in spans)
    if not found.strip():
        raise Malformed("the offsets cover only white space. Count characters from 0.")
    stated = as_label(record.get("text"), '"text"')
    if stated is not None and stated != unicodedata.normalize("NFC", found):
        raise Malformed(
            f'the offsets cover {quote(found)}, but "text" says {quote(record["text"])}. '
            "Count characters from 0 (an emoji is one), with the end exclusive."
        )
    written = as_label(record.get("chain"), '"chain"')
    chain = written and tidy(written)
    reading.remarks["mentions whose chain id had stray spaces"] += chain != written
    return Mention(
        spans,
        kind=parse_kind(as_label(record.get("kind"), '"kind"'), reading.kind),
        chain=None if chain is None else reading.chain(document_id, chain),
        id=as_label(record.get("id"), '"id"'),
        type=as_label(record.get("type"), '"type"'),
        head=None if record.get("head") is None else character_span(record["head"], '"head"', text),
        confidence=_confidence(record.get("confidence")),
    )


def _confidence(value: Any) -> float | None:
    is_number = type(value) is int or isinstance(value, Decimal)
    if value is not None and not (is_number and 0 <= value <= 1):
        raise Malformed(f'"confidence" must be a number from 0 to 1, not {quote(value)}.')
    return None if value is None else float(value)


def _article_fields(record: Record, place: str, problems: Problems) -> Record:
    """The title, date, url and meta, and the resolver's labels.

    Unknown keys, and values of the wrong form, move into `meta`, so that nothing is lost.
    """
    fields, misfits = (
        {},
        {key: as_plain(v) for key, v in record.items() if key not in _DOCUMENT_KEYS},
    )
    for key, value in misfits.items():
        hint = _hint(key, _DOCUMENT_KEYS.difference(record))
        if hint or holds_offsets({key: value}):
            problems.note(place, f'Values kept in "meta" under the unknown key {quote(key)}{hint}')
    for key in (*ARTICLE_FIELDS, *_RESOLVER_LABELS):
        value = as_plain(record.get(key))
        if value is None or value == "":
            continue
        if key == "meta":
            form, fits = "an object", isinstance(value, dict)
        elif key == "date":
            form, fits = "in ISO 8601, as 2019-06-09 is", isinstance(value, str) and is_iso(value)
        else:
            form, fits = "text", isinstance(value, str)
        if fits:
            fields[key] = value
        else:
            misfits[key] = value
            problems.note(place, f'Values of "{key}" kept in "meta" because they are not {form}')
    if misfits:
        fields["meta"] = misfits | fields.get("meta", {})
    return fields


def _document(record: Record, place: str, reading: Reading) -> Document:
    if record.get("format_version", FORMAT_VERSION) != FORMAT_VERSION:
        raise Malformed(
            f"the format version is {quote(record['format_version'])}, and this release reads "
            f"{FORMAT_VERSION}. Upgrade coreflab."
        )
    document_id = as_label(required(record, "id"), '"id"')
    if document_id is None:
        raise Malformed('"id" is empty. Give each document an id of its own.')
    text = as_text(required(record, "text"), '"text"')
    mentions = []
    for number, item in enumerate(as_list(record.get("mentions") or [], '"mentions"'), 1):
        with reading.at(f"{place}, mention {number}"):
            mentions.append(_mention(item, document_id, text, place, reading))
    note_shifts(mentions, text, place, reading.problems)
    topic, coarse_topic, split = (as_label(record.get(key), f'"{key}"') for key in _LABELS)
    tokens, sentences, annotated = (
        None if record.get(key) is None else _spans(record[key], key, text) for key in _RANGES
    )
    decisions = as_list(record.get("decisions") or [], '"decisions"')
    return Document(
        document_id,
        text,
        tuple(mentions),
        topic=topic,
        coarse_topic=coarse_topic,
        split=parse_split(split),
        tokens=tokens or (),
        sentences=sentences or (),
        annotated=annotated,
        **read_rulings(decisions, document_id),
        **_article_fields(record, place, reading.problems),
    )


def _known(record: Record) -> Record:
    return {key: value for key, value in record.items() if value is not None}


def _mention_record(m: Mention) -> Record:
    where: Record = {"spans": m.spans} if len(m.spans) > 1 else {"start": m.start, "end": m.end}
    return _known(where | {key: getattr(m, key) for key in _MENTION_LABELS})


def write(corpus: Corpus, problems: Problems) -> str:
    """JSON Lines. They hold everything, so there is never a loss to tell `problems` of."""
    lines = []
    for d in corpus.documents:
        record = {
            "id": d.id,
            "title": d.title,
            "date": d.date,
            "url": d.url,
            "meta": None if d.meta is None else as_plain(d.meta),
            "text": d.text,
            **{key: getattr(d, key) for key in (*_LABELS, *_RESOLVER_LABELS)},
            "mentions": [_mention_record(mention) for mention in d.mentions],
            "tokens": d.tokens or None,
            "sentences": d.sentences or None,
            "annotated": d.annotated,
            "decisions": [_known(ruling_record(ruling)) for ruling in d.rulings] or None,
        }
        line = json.dumps(_known(record), ensure_ascii=False)
        # Other programs' splitlines() would break a document at these.
        for character in "\x85\u2028\u2029":
            line = line.replace(character, f"\\u{ord(character):04x}")
        lines.append(line + "\n")
    return "".join(lines)


def as_array(lines: str) -> str:
    """The same documents as one JSON array, which is what a `.json` file promises."""
    return "[\n" + lines.rstrip().replace("\n", ",\n") + "\n]\n"
