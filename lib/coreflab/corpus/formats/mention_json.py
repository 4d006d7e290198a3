"""Lists of mentions in JSON, with their words in a CoNLL file beside them or in each record."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby
from pathlib import Path

from coreflab.corpus.documents import Kind, Mention
from coreflab.corpus.formats import conll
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
from coreflab.corpus.io.sources import SourceFile, natural_order
from coreflab.errors import CoreflabError

_LINE_BREAK = "//n"


@dataclass
class _Text:
    """A document's words, found by the sentence and token numbers that mentions give."""

    place: str
    layout: Layout
    index: dict[tuple[str, int], int]
    id: str | None = None
    topic: str | None = None
    split: str | None = None
    mentions: list[Mention] = field(default_factory=list)


def _conll_files(reading: Reading) -> list[SourceFile]:
    if len(reading.files) == 1 and reading.path.is_file():
        for path in sorted(filter(Path.is_file, reading.path.parent.glob("*.conll"))):
            reading.companion(path)
    return [f for f in reading.files if f.suffix == ".conll" or conll.BEGIN.search(f.head)]


def _conll_texts(reading: Reading) -> dict[str, _Text]:
    """Texts by the key in the first column; the sentence's and the token's number follow it."""
    rows: dict[str, list[tuple[str, str, str]]] = defaultdict(list)
    places: dict[str, str] = {}
    for file in _conll_files(reading):
        for block in conll.read_blocks(file, reading.problems):
            for number, cells in (row for sentence in block.sentences for row in sentence):
                if len(cells) < 5 or not re.fullmatch(r"[0-9]{1,9}", cells[2]):
                    expected = "expected document, sentence number, token number, word and chain."
                    reading.problems.error(file.at(number), expected)
                    continue
                word = "" if cells[3] == _LINE_BREAK else cells[3]
                rows[cells[0]].append((cells[1], cells[2], word))
                places.setdefault(cells[0], file.at(number))
    if not rows:
        raise CoreflabError(
            f"{reading.path} lists mentions by token number, but the tokens are missing. Put the "
            "corpus's .conll file in the same folder."
        )
    texts = {}
    for key, words in rows.items():
        sentences = ([word for *_, word in run] for _, run in groupby(words, lambda row: row[0]))
        index = {(sentence, int(token)): i for i, (sentence, token, _) in enumerate(words)}
        if len(index) < len(words):
            reading.problems.error(
                places[key], f"the tokens of {quote(key)} are given twice. Keep one copy."
            )
        texts[key] = _Text(places[key], Layout.of(sentences), index)
    return texts


def _kind(file: SourceFile, default: Kind) -> Kind:
    name = file.name.name.lower()
    if ("event" in name) == ("entit" in name):
        return default
    return "event" if "event" in name else "entity"


def _mention(record: Record, text: _Text, sentence: str, kind: Kind, reading: Reading) -> Mention:
    numbers = as_list(required(record, "tokens_number"), '"tokens_number"')
    numbers = [as_integer(number, "a token's number") for number in numbers]
    if outside := [number for number in numbers if (sentence, number) not in text.index]:
        where = f"sentence {sentence} at {text.place}" if sentence else '"mention_context"'
        raise Malformed(f"token {outside[0]} is outside {where}. Count tokens from 0.")
    spans = text.layout.spans(text.index[sentence, number] for number in numbers)
    if not spans:
        raise Malformed('"tokens_number" names no word. List the mention\'s tokens.')
    chain = as_label(record.get("coref_chain"), '"coref_chain"')
    words = {number: text.layout.words[text.index[sentence, number]] for number in numbers}
    head = next((word for n, word in words.items() if n == record.get("mention_head_id")), None)
    # The converters' parser split words its own way, so its head is taken only where it agrees.
    if head and text.layout.text[head[0] : head[1]] != record.get("mention_head"):
        head = None
    return Mention(
        spans,
        kind,
        chain=chain and reading.chain(text.id or "", chain),
        id=as_label(record.get("mention_id"), '"mention_id"'),
        type=as_label(record.get("mention_full_type"), '"mention_full_type"'),
        head=head,
    )


def _has_other_words(record: Record, text: _Text, mention: Mention) -> bool:
    stated = record.get("tokens_str")
    found = "".join(text.layout.text[start:end] for start, end in mention.spans)
    return isinstance(stated, str) and "".join(stated.split()) != "".join(found.split())


def _name_texts_without_mentions(keyed: dict[str, _Text]) -> None:
    """A key runs from topic to document, so a text that no record describes has both in it."""
    topics = {key.partition("/")[0]: text.topic for key, text in keyed.items() if text.id}
    for key, text in keyed.items():
        if text.id is None:
            text.id, text.topic = key.rpartition("/")[2], topics.get(key.partition("/")[0])


def read(files: Sequence[SourceFile], reading: Reading) -> None:
    """Read only what a resolver may know.

    GVC's `subtopic`, `description` and document keys name the incident, and WEC's `coref_link`
    names the chain, so none of them is kept. Nor is the files' order, which follows them.
    """
    keyed: dict[str, _Text] | None = None
    passages: dict[tuple[str, str], _Text] = {}
    passage_count: Counter[str] = Counter()
    for file in reading.each(files):
        kind = _kind(file, reading.kind)
        for place, record in read_records(file, reading.problems):
            with reading.at(place):
                name = as_label(required(record, "doc_id"), '"doc_id"') or ""
                if "conll_doc_key" in record or "mention_context" not in record:
                    keyed = _conll_texts(reading) if keyed is None else keyed
                    key = as_label(record.get("conll_doc_key"), '"conll_doc_key"') or name
                    if key not in keyed:
                        raise Malformed(
                            f"no CoNLL file has the document {quote(key)}. Put the .conll file "
                            "with the corpus's tokens in the same folder."
                        )
                    text = keyed[key]
                    text.id, text.topic = name, as_label(record.get("topic"), '"topic"')
                    sentence = str(as_integer(required(record, "sent_id"), '"sent_id"'))
                else:
                    context = as_list(record["mention_context"], '"mention_context"')
                    words = [as_text(word, "a word").strip() for word in context]
                    passage = (name, unicodedata.normalize("NFC", "\n".join(words)))
                    if passage not in passages:
                        passage_count[name] += 1
                        count = passage_count[name]
                        passages[passage] = _Text(
                            place,
                            Layout.of([words]),
                            {("", i): i for i in range(len(words))},
                            id=name if count == 1 else f"{name}#{count}",
                        )
                    text, sentence = passages[passage], ""
                text.split = text.split or reading.file_split
                text.mentions.append(_mention(record, text, sentence, kind, reading))
                if _has_other_words(record, text, text.mentions[-1]):
                    reading.problems.note(place, 'Mentions whose tokens differ from "tokens_str"')

    _name_texts_without_mentions(keyed or {})
    texts = [*(keyed or {}).values(), *passages.values()]
    for text in sorted(texts, key=lambda text: natural_order(text.id)):
        document = text.layout.document(text.id or "", text.mentions)
        reading.add(replace(document, topic=text.topic, split=text.split), text.place)
