"""Tokens and sentences for documents that come without them."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from itertools import pairwise
from typing import Any

from coreflab.corpus.documents import Corpus, Document, Span
from coreflab.corpus.io import limits
from coreflab.errors import CoreflabError
from coreflab.progress import tqdm

_WORD = re.compile(r"\S+")
_LINE = re.compile(r"\S[^\r\n]*")
_WRAPPED_SHARE = 0.2  # of a text's lines: if more go on in lower case, the text was wrapped
# spaCy takes symbols off a word one at a time, so its time grows with the square of such a run.
_LONG_RUN = re.compile(r"(?:[^\w\s]|_){200,}")


@lru_cache(maxsize=100_000, typed=True)
def shared_span(start: int, end: int) -> Span:
    """One object for equal spans, which recur in every article of a large collection."""
    return start, end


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
            kept.append(shared_span(start, start + len(word)))
    return tuple(kept)


def cut_at(text: str, spans: Iterable[Span], edges: Sequence[int]) -> tuple[Span, ...]:
    """The spans, split wherever one of the sorted `edges` falls inside them."""
    pieces: list[Span] = []
    for start, end in spans:
        inside = edges[bisect_right(edges, start) : bisect_left(edges, end)]
        pieces.extend(pairwise([start, *inside, end]))
    return _trimmed(text, pieces)


def outside(edges: Iterable[int], spans: Sequence[Span]) -> list[int]:
    """The edges that fall inside none of the spans. Both are sorted; spans may overlap."""
    kept, position, reach = [], 0, 0
    for edge in edges:
        while position < len(spans) and spans[position][0] < edge:
            reach = max(reach, spans[position][1])
            position += 1
        if reach <= edge:
            kept.append(edge)
    return kept


def _with_gaps(text: str, tokens: Sequence[Span]) -> list[Span]:
    """The tokens, and the words between them that they miss."""
    edges = [0, *(edge for token in tokens for edge in token), len(text)]
    gaps = zip(edges[::2], edges[1::2], strict=True)
    return sorted([*tokens, *(word.span() for gap in gaps for word in _WORD.finditer(text, *gap))])


@dataclass(frozen=True)
class _LineBreak:
    offset: int
    line_length: int
    next_word: str

    @property
    def goes_on(self) -> bool:
        return self.next_word[0].islower()

    def has_room(self, width: int) -> bool:
        """Whether the next word would have fitted on a line of this width."""
        return self.line_length + len(self.next_word) < width


def _line_ends(text: str) -> set[int]:
    """The single line breaks that end a sentence, as after a headline or an item of a list.

    In a text that was wrapped at a fixed width, only a line that stops short of that width does.
    """
    lines = list(_LINE.finditer(text))
    breaks = [
        _LineBreak(line.end(), line_length=len(line[0]), next_word=following[0].split()[0])
        for line, following in pairwise(lines)
        if text.count("\n", line.end(), following.start()) == 1
    ]
    in_sentences = [each for each in breaks if each.goes_on]
    is_wrapped = len(in_sentences) > _WRAPPED_SHARE * len(breaks)
    width = max(each.line_length for each in in_sentences) if is_wrapped else len(text)
    return {each.offset for each in breaks if not each.goes_on and each.has_room(width)}


def _sentences(
    document: Document, parsed: Any, tokens: Sequence[Span], *, headlines: bool
) -> tuple[Span, ...]:
    """spaCy's sentences, also ended at blank lines, but never inside a token or a mention."""
    text = document.text
    breaks = {sentence.start_char for sentence in parsed.sents}
    breaks |= {token.idx for token in parsed if token.is_space and token.text.count("\n") > 1}
    if headlines:
        breaks |= _line_ends(text)
    unbreakable = sorted([*tokens, *((m.start, m.end) for m in document.mentions)])
    return _trimmed(text, pairwise([0, *outside(sorted(breaks), unbreakable), len(text)]))


def tokenise(document: Document, *, language: str = "en", headlines: bool = False) -> Document:
    """Fill in what is missing of tokens and sentences; a mention's edges become token edges.

    To that end tokens are split, and white space is taken off a mention's ends. A blank line
    ends a sentence too. With `headlines`, so does a single line break that does not wrap one.
    """
    text, tokens, sentences = document.text, document.tokens, document.sentences
    spans = [span for mention in document.mentions for span in mention.spans]
    if tokens and sentences:
        starts, ends = map(set, zip(*tokens, strict=True))
        if all(start in starts and end in ends for start, end in spans):
            return document
    elif text.strip():
        # A run that is blanked out comes back below as one token, with the other gaps.
        parsed = _pipeline(language)(_LONG_RUN.sub(lambda run: " " * len(run[0]), text))
        tokens = tokens or tuple((t.idx, t.idx + len(t)) for t in parsed if not t.is_space)
        sentences = sentences or _sentences(document, parsed, tokens, headlines=headlines)
    edges = sorted({edge for span in (*spans, *sentences) for edge in span})
    return replace(
        document,
        mentions=tuple(
            replace(m, spans=_trimmed(text, m.spans) or m.spans) for m in document.mentions
        ),
        tokens=cut_at(text, _with_gaps(text, tokens), edges),
        sentences=sentences,
    )


def tokenise_corpus(corpus: Corpus, *, language: str = "en") -> Corpus:
    documents = tqdm(corpus.documents, "Tokenising", unit="document", delay=5, leave=False)
    return Corpus(corpus.name, tuple(tokenise(d, language=language) for d in documents))
