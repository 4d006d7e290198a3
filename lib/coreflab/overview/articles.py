"""What an article is called, when it was written, and where its lead ends."""

import re
import textwrap
from dataclasses import dataclass, replace
from datetime import date

from coreflab.corpus.documents import Document, Span
from coreflab.features.dates import article_date

_SENTENCE = re.compile(r"""\S.*?(?:[.!?]["'\u2019\u201d]?(?=\s+[^\sa-z])|。|$)""", re.MULTILINE)
_FULL_STOP = re.compile(r"""[.!?。]["'\u2019\u201d)]*$""")
_YEAR = re.compile(r"\b(?:19|20)\d\d\b")
_DATE_LINE_WORDS = 6
_HEADLINE_CHARACTERS = 120
_LINES_ABOVE_THE_LEAD = 3  # a headline, a byline and a date line


@dataclass(frozen=True, eq=False)
class Article:
    """A document that has sentences. Its lead is its first full sentence and the lines above."""

    document: Document
    headline: str
    date: date | None
    lead_end: int


def read_article(document: Document) -> Article:
    if not document.sentences:
        sentences = tuple(found.span() for found in _SENTENCE.finditer(document.text))
        document = replace(document, sentences=sentences)
    headline = " ".join((document.title or "").split()) or _opening(document) or document.id
    return Article(document, headline, article_date(document), _lead_end(document))


def oldest_first(article: Article) -> tuple[date, str, str, str, str, str]:
    """A sort key that puts undated articles last, and owes nothing to the order of the input.

    Every tie in an overview goes to the earlier article. The id comes last, as it may be a row's
    number.
    """
    document = article.document
    return (
        article.date or date.max,
        document.date or "",
        article.headline,
        document.text,
        document.url or "",
        document.id,
    )


def _top_sentences(document: Document) -> tuple[Span, ...]:
    return document.sentences[: _LINES_ABOVE_THE_LEAD + 1]


def _opening(document: Document) -> str:
    """The first sentence that is no date line, cut to the length of a headline."""
    for start, end in _top_sentences(document):
        sentence = document.text[start:end]
        is_date_line = len(sentence.split()) <= _DATE_LINE_WORDS and _YEAR.search(sentence)
        if not is_date_line:
            return textwrap.shorten(sentence, _HEADLINE_CHARACTERS, placeholder=" …")
    return ""


def _lead_end(document: Document) -> int:
    sentences = _top_sentences(document)
    full = (end for start, end in sentences if _FULL_STOP.search(document.text, start, end))
    return next(full, sentences[0][1] if sentences else 0)
