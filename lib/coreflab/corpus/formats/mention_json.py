"""Lists of mentions in JSON, with their words in a file beside them or in each record.

- In WEC-Eng's layout, each distinct passage is a document: `d1`, `d1#2` and so on.
- In the layout of GVC and Dutch MEANTIME, `conll_doc_key`, `sent_id` and `tokens_number` point into
  a `.conll` file in the same folder. Without that file, the mentions are read in their passages,
  by `tokens_number_context`.
- Barhom's mention files point into the `.txt` table of tokens beside them. Cattan's, with
  `tokens_ids` and `cluster_id`, point into a `.json` file. ECB+'s file names give the topics.
- CD2CR's point into its `.conll` files. With several splits, topic 0 of `dev` is `dev/0`.
- "event" or "entit" in the file's name gives the kind.
- `subtopic`, `description` and `coref_link` give away the answer, and are never read.
"""

import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby
from operator import attrgetter

from coreflab.corpus import ecbplus
from coreflab.corpus.documents import Document, Kind, Mention, Span
from coreflab.corpus.formats.token_files import Token, is_of_one_split, is_token_table, read_tokens
from coreflab.corpus.io.layout import Layout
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
from coreflab.corpus.io.sources import SourceFile, natural_order
from coreflab.errors import CoreflabError

_LINE_BREAK = "//n"

# Each field's keys: first as in WEC-Eng and in Barhom's files, and then as in Cattan's.
_TOKENS = ("tokens_number", "tokens_ids")
_SENTENCE = ("sent_id", "sentence_id")
_CHAIN = ("coref_chain", "cluster_id")
_ID = ("mention_id", "m_id")
_WORDS = ("tokens_str", "tokens")

_WHOLE_TEXT = ""
"""In place of a sentence's number, where tokens are counted through the whole text."""


@dataclass
class _Text:
    """A document's words, found by the sentence and token numbers that mentions give.

    `table` is the label of the table of tokens that holds them, if one does.
    """

    place: str
    layout: Layout
    index: dict[tuple[str, int], int]
    annotated: tuple[Span, ...] | None = None
    table: str | None = None
    id: str | None = None
    topic: str | None = None
    split: str | None = None
    mentions: list[Mention] = field(default_factory=list)

    @classmethod
    def of(cls, tokens: Sequence[Token], place: str) -> "_Text":
        sentences = [list(run) for _, run in groupby(tokens, attrgetter("sentence"))]
        layout = Layout.of(
            ["" if token.word == _LINE_BREAK else token.word for token in sentence]
            for sentence in sentences
        )
        index = {(token.sentence, token.number): i for i, token in enumerate(tokens)}
        text = cls(place, layout, index)
        if not all(token.is_annotated for token in tokens):
            ranges = zip(layout.sentences, sentences, strict=True)
            text.annotated = tuple(span for span, words in ranges if span and words[0].is_annotated)
        return text

    def document(self) -> Document:
        document = self.layout.document(self.id or "", self.mentions)
        document = replace(document, topic=self.topic, split=self.split, annotated=self.annotated)
        return ecbplus.with_topics_if_named(document) if self.table else document


def _keyed_texts(reading: Reading) -> dict[str, _Text]:
    """The texts in the files beside the mentions, by their key there."""
    texts = {}
    found = read_tokens(reading)
    files = {file.label: file for file, _, _ in found.values()}
    tables = {label for label, file in files.items() if is_of_one_split(file)}
    for key, (file, place, tokens) in found.items():
        text = texts[key] = _Text.of(tokens, place)
        text.table = file.label if file.label in tables else None
        if len(text.index) < len(tokens):
            reading.problems.error(
                place, f"the tokens of {quote(key)} are given twice. Keep one copy."
            )
    return texts


def _key(record: Record, keys: Sequence[str]) -> str:
    """The key that the record has for a field, or else the usual one."""
    return first_key(record, keys) or keys[0]


def _label(record: Record, keys: Sequence[str]) -> str | None:
    key = _key(record, keys)
    return as_label(record.get(key), f'"{key}"')


def _kind(file: SourceFile, default: Kind) -> Kind:
    name = file.name.name.lower()
    if ("event" in name) == ("entit" in name):
        return default
    return "event" if "event" in name else "entity"


def _mention(record: Record, text: _Text, sentence: str, kind: Kind, reading: Reading) -> Mention:
    in_context = sentence == _WHOLE_TEXT and "tokens_number_context" in record
    key = "tokens_number_context" if in_context else _key(record, _TOKENS)
    numbers = as_list(required(record, key), f'"{key}"')
    numbers = [as_integer(number, "a token's number") for number in numbers]
    if outside := [number for number in numbers if (sentence, number) not in text.index]:
        where = f"sentence {sentence} at {text.place}" if sentence else '"mention_context"'
        raise Malformed(f"token {outside[0]} is outside {where}. Count tokens from 0.")
    spans = text.layout.spans(text.index[sentence, number] for number in numbers)
    if not spans:
        raise Malformed(f'"{key}" names no word. List the mention\'s tokens.')
    chain = _label(record, _CHAIN)
    words = {number: text.layout.words[text.index[sentence, number]] for number in numbers}
    head = next((word for n, word in words.items() if n == record.get("mention_head_id")), None)
    # The converters' parser split words its own way, so its head is taken only where it agrees.
    if head and text.layout.text[head[0] : head[1]] != record.get("mention_head"):
        head = None
    return Mention(
        spans,
        kind,
        chain=chain and reading.chain(text.id or "", chain),
        id=_label(record, _ID),
        type=as_label(record.get("mention_full_type"), '"mention_full_type"'),
        head=head,
    )


def _has_other_words(record: Record, text: _Text, mention: Mention) -> bool:
    stated = record.get(_key(record, _WORDS))
    found = "".join(text.layout.text[start:end] for start, end in mention.spans)
    return isinstance(stated, str) and "".join(stated.split()) != "".join(found.split())


class _Texts:
    """Finds each record's text: in a file of tokens, or else in the record's own passage."""

    def __init__(self, reading: Reading) -> None:
        self._reading = reading
        self._keyed: dict[str, _Text] | None = None
        self._passages: dict[tuple[str, str], _Text] = {}
        self._passage_count: Counter[str] = Counter()

    def find(self, record: Record, place: str) -> tuple[_Text, str]:
        """The text, and the sentence in which the record counts its tokens."""
        name = as_label(required(record, "doc_id"), '"doc_id"') or ""
        if "mention_context" in record and "conll_doc_key" not in record:
            return self._passage(record, name, place), _WHOLE_TEXT
        if self._keyed is None:
            self._keyed = _keyed_texts(self._reading)
        if self._keyed:
            text = self._keyed_text(_label(record, ["conll_doc_key"]) or name, self._keyed)
            text.id = name
            key = _key(record, _SENTENCE)
            sentence = str(as_integer(required(record, key), f'"{key}"'))
        elif {"mention_context", "tokens_number_context"} <= record.keys():
            text, sentence = self._passage(record, name, place), _WHOLE_TEXT
            what = "Mentions read in a passage of their own, for want of the corpus's .conll file"
            self._reading.problems.note(place, what, text.id != name)
        else:
            raise CoreflabError(
                f"{self._reading.path} lists mentions by token number, but the tokens are missing. "
                "Put the corpus's .conll file, or its .txt or .json table of tokens, in the same "
                "folder."
            )
        text.topic = _label(record, ["topic"])
        if text.topic and text.table and self._reading.file_split:  # each numbers its own
            text.topic = f"{self._reading.file_split}/{text.topic}"
        return text, sentence

    @staticmethod
    def _keyed_text(key: str, keyed: dict[str, _Text]) -> _Text:
        if key not in keyed:
            raise Malformed(
                f"no file of tokens has the document {quote(key)}. Put the .conll file or the "
                "table with the corpus's tokens in the same folder."
            )
        return keyed[key]

    def _passage(self, record: Record, name: str, place: str) -> _Text:
        context = as_list(record["mention_context"], '"mention_context"')
        words = [as_text(word, "a word").strip() for word in context]
        passage = (name, unicodedata.normalize("NFC", "\n".join(words)))
        if passage not in self._passages:
            self._passage_count[name] += 1
            count = self._passage_count[name]
            tokens = [Token(_WHOLE_TEXT, number, word) for number, word in enumerate(words)]
            text = self._passages[passage] = _Text.of(tokens, place)
            text.id = name if count == 1 else f"{name}#{count}"
        return self._passages[passage]

    def all(self) -> list[_Text]:
        """With the texts that have no mention, unless their whole table is another split's."""
        keyed = self._keyed or {}
        described = {key: text for key, text in keyed.items() if text.id}
        # A CoNLL key runs from topic to document, so it tells both of a text without a record.
        topics = {key.partition("/")[0]: text.topic for key, text in described.items()}
        splits = {text.table: text.split for text in described.values() if text.table}
        texts = list(self._passages.values())
        for key, text in keyed.items():
            if text.table and text.table not in splits:
                continue
            if key not in described:
                text.id, text.topic = key.rpartition("/")[2], topics.get(key.partition("/")[0])
                text.split = splits.get(text.table or "")
            texts.append(text)
        return sorted(texts, key=lambda text: natural_order(text.id))


def read(files: Sequence[SourceFile], reading: Reading) -> None:
    """Read only what a resolver may know.

    GVC's `subtopic`, `description` and document keys name the incident, and WEC's `coref_link`
    names the chain, so none of them is kept. Nor is the files' order, which follows them.
    """
    texts = _Texts(reading)
    for file in reading.each(files):
        if is_token_table(file):
            raise CoreflabError(
                f"{file.label} is a table of tokens, as the systems of Barhom and of Cattan keep "
                "them. Name the JSON file of its mentions, or the folder that holds both."
            )
        kind = _kind(file, reading.kind)
        for place, record in read_records(file, reading.problems):
            with reading.at(place):
                text, sentence = texts.find(record, place)
                text.split = text.split or reading.file_split
                text.mentions.append(_mention(record, text, sentence, kind, reading))
                if _has_other_words(record, text, text.mentions[-1]):
                    what = f'Mentions whose tokens differ from "{_key(record, _WORDS)}"'
                    reading.problems.note(place, what)
    for text in texts.all():
        reading.add(text.document(), text.place)
