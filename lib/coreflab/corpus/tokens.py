"""Tokens and sentences for documents that come without them."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache
from itertools import pairwise
from typing import Any

from tqdm import tqdm

from coreflab.corpus import limits
from coreflab.corpus.documents import Corpus, Document, Span
from coreflab.errors import CoreflabError


@cache
def _pipeline(language: str) -> Any:
    import spacy

    try:
        pipeline = spacy.blank(language)
    except (ImportError, AttributeError) as error:
        raise CoreflabError(
            f"Cannot tokenise the language {language!r}. Use a code that spaCy knows, such as "
            "'en' or 'nl', or 'xx' for any language that is written with spaces."
        ) from error
    pipeline.add_pipe("sentencizer")
    pipeline.max_length = limits.DOCUMENT_CHARACTERS
    return pipeline


def _trimmed(text: str, spans: Iterable[Span]) -> tuple[Span, ...]:
    """The spans without white space at their ends, less those that hold nothing else."""
    kept = []
    for start, end in spans:
        piece = text[start:end]
        if word := piece.strip():
            start += len(piece) - len(piece.lstrip())
            kept.append((start, start + len(word)))
    return tuple(kept)


def _cut(text: str, spans: Iterable[Span], edges: Sequence[int]) -> tuple[Span, ...]:
    pieces: list[Span] = []
    for start, end in spans:
        inside = edges[bisect_right(edges, start) : bisect_left(edges, end)]
        pieces.extend(pairwise([start, *inside, end]))
    return _trimmed(text, pieces)


def _sentences(document: Document, starts: Iterable[int], tokens: Sequence[Span]) -> list[Span]:
    """Sentences from where they may start: never inside a token or a mention."""
    whole = sorted([*tokens, *((m.start, m.end) for m in document.mentions)])
    kept, position, reach = [0], 0, 0
    for start in sorted(starts):
        while position < len(whole) and whole[position][0] < start:
            reach = max(reach, whole[position][1])
            position += 1
        if reach <= start:
            kept.append(start)
    return list(pairwise([*kept, len(document.text)]))


def tokenise(document: Document, *, language: str = "en") -> Document:
    """Fill in what is missing of tokens and sentences; a mention's edges become token edges.

    A blank line ends a sentence too, so that a headline stands alone.
    """
    text, tokens, sentences = document.text, document.tokens, document.sentences
    edges = {edge for m in document.mentions for span in m.spans for edge in span}
    if text.strip() and not (tokens and sentences):
        parsed = _pipeline(language)(text)
        tokens = tokens or tuple((token.idx, token.idx + len(token)) for token in parsed)
        if not sentences:
            starts = {sentence.start_char for sentence in parsed.sents}
            starts |= {t.idx for t in parsed if t.is_space and t.text.count("\n") > 1}
            sentences = _trimmed(text, _sentences(document, starts, tokens))
    elif edges <= {edge for token in tokens for edge in token}:
        return document
    edges |= {edge for sentence in sentences for edge in sentence}
    return replace(document, tokens=_cut(text, tokens, sorted(edges)), sentences=sentences)


def tokenise_corpus(corpus: Corpus, *, language: str = "en") -> Corpus:
    documents = tqdm(corpus.documents, "Tokenising", unit="document", delay=5, leave=False)
    return Corpus(corpus.name, tuple(tokenise(d, language=language) for d in documents))
