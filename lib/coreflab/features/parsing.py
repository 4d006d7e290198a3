"""Dependency parses of the sentences that hold mentions, and the heads that they give.

Run keys need a parser's revision, so spaCy is imported only for parsing.
"""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from coreflab.corpus.documents import MentionInContext, Span
from coreflab.errors import CoreflabError
from coreflab.features.cache import Arrays, cached_arrays
from coreflab.features.embeddings.local_files import PLACES, content_hash, find_local
from coreflab.features.lexical import content_spans
from coreflab.progress import tqdm

if TYPE_CHECKING:
    from spacy.tokens import Doc, Token

VERSION = 1
"""Part of every cache key. Raise it with any change that moves the parses."""

Parses = Mapping[str, "Doc"]
"""The parse of each sentence, by its text."""

_UNUSED_COMPONENTS = ["ner", "lemmatizer", "senter"]


@dataclass(frozen=True)
class Parser:
    """A spaCy pipeline as a run records it: `name` is no path, and `revision` follows the files."""

    name: str
    revision: str
    language: str
    folder: Path = field(compare=False)


def locate_parser(source: str) -> Parser:
    """Pin down a pipeline without loading it. `source` is a folder or an installed package."""
    place = find_local(source) or _package_folder(source)
    if place is None:
        raise CoreflabError(
            f"There is no spaCy pipeline {source!r} {PLACES}, and no package of that name. Put it "
            "there (docs/embedding-paper.md says where to get it), or name another as `parser`."
        )
    # A package keeps its pipeline one folder down.
    models = [*place.glob("parser/model"), *sorted(place.glob("*/parser/model"))]
    if not models:
        raise CoreflabError(f"{place} is no spaCy pipeline with a parser. Name one as `parser`.")
    folder = models[0].parents[1]
    try:
        meta = json.loads((folder / "meta.json").read_bytes())
        name = f"{meta['lang']}_{meta['name']}-{meta['version']}"
    except (OSError, ValueError, KeyError) as error:
        raise CoreflabError(f"Cannot read meta.json in {folder}. Fetch it again.") from error
    return Parser(name, content_hash(sorted(folder.glob("*/model"))), meta["lang"], folder)


def parse_sentences(
    mentions: Sequence[MentionInContext], source: str, *, language: str = "en"
) -> Parses:
    """Parse each distinct sentence that holds one of the mentions.

    A cache entry belongs to the whole set of sentences, so ask for all mentions at once.
    """
    from spacy.tokens import DocBin
    from spacy.vocab import Vocab

    parser = locate_parser(source)
    if parser.language != language:
        raise CoreflabError(
            f"{parser.name} parses {parser.language!r}, and the corpus is in {language!r}. Name a "
            "spaCy pipeline for that language as `parser`."
        )
    sentences = sorted({item.sentence for item in mentions})
    # Left to itself, the parser ends a sentence inside "Frederick C . LaRue".
    may_split = not all(item.document.sentences for item in mentions)
    inputs = [VERSION, parser.revision, may_split, sentences]
    packed = cached_arrays("parses", inputs, lambda: _parse(sentences, parser, may_split))
    parses = DocBin().from_bytes(packed["parses"].tobytes()).get_docs(Vocab())
    return dict(zip(sentences, parses, strict=True))


def with_parsed_heads(
    mentions: Sequence[MentionInContext], parses: Parses, *, language: str = "en"
) -> list[MentionInContext]:
    """The same mentions, each with the head that `parsed_head` gives it."""
    return [
        replace(item, mention=replace(item.mention, head=parsed_head(item, parses, language)))
        for item in mentions
    ]


def parsed_head(item: MentionInContext, parses: Parses, language: str = "en") -> Span:
    """The head that the corpus gives, or else the content word nearest the root of the parse.

    So "in Oslo" has the head "Oslo". Of two words at the same depth, the later one is taken.
    """

    def height(word: Span) -> int:
        return -depth(top_token(item, word, parses))

    return item.mention.head or max(reversed(content_spans(item, language=language)), key=height)


def tokens_in(item: MentionInContext, span: Span, parses: Parses) -> list["Token"]:
    """The tokens that overlap `span`, which lies in the mention's sentence."""
    start, end = (offset - item.sentence_span[0] for offset in span)
    parse = parses[item.sentence]
    overlapping = [token for token in parse if token.idx < end and start < token.idx + len(token)]
    # The space between two tokens belongs to neither.
    return overlapping or [min(parse, key=lambda token: abs(token.idx - start))]


def top_token(item: MentionInContext, span: Span, parses: Parses) -> "Token":
    """Of the tokens in `span`, the one nearest the root. The parser may split a corpus's word."""
    return min(tokens_in(item, span, parses), key=depth)


def depth(token: "Token") -> int:
    return sum(1 for _ in token.ancestors)


def _package_folder(name: str) -> Path | None:
    package = find_spec(name) if name.isidentifier() else None
    return Path(package.origin).parent if package and package.origin else None


def _parse(sentences: Sequence[str], parser: Parser, may_split: bool) -> Arrays:
    import spacy
    from spacy.tokens import DocBin

    try:
        pipeline = spacy.load(parser.folder, exclude=_UNUSED_COMPONENTS)
    except (OSError, ValueError) as error:
        raise CoreflabError(
            f"Cannot load the pipeline in {parser.folder}: {error} Fetch it again."
        ) from error
    tokenised = [pipeline.make_doc(sentence) for sentence in sentences]
    if not may_split:
        for sentence in tokenised:
            for token in sentence:
                token.is_sent_start = token.i == 0
    parses = tqdm(
        pipeline.pipe(tokenised), "Parsing", len(sentences), unit="sentence", leave=False, delay=2
    )
    packed = DocBin(attrs=["ORTH", "TAG", "POS", "HEAD", "DEP"], docs=parses).to_bytes()
    return {"parses": np.frombuffer(packed, np.uint8)}
