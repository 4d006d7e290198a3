"""What an article is called, when it was written, what its lead is, and whether it is a reprint."""

import re
import textwrap
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date

from coreflab.corpus.documents import Document, Span
from coreflab.features.dates import Period, article_date, is_calendar_word
from coreflab.features.lexical import word_lemma

_SENTENCE = re.compile(r"""\S.*?(?:[.!?]["'\u2019\u201d]?(?=\s+[^\sa-z])|。|$)""", re.MULTILINE)
FULL_STOP = re.compile(r"""[.!?。]\s?["'\u2019\u201d)]*$""")
_YEAR = re.compile(r"\b(?:19|20)\d\d\b")
_CONTENT_WORD = re.compile(r"\w{4,}|\b[A-Z]{2,}\b")
_DATE_LINE_WORDS = 6
_HEADLINE_CHARACTERS = 120
_NEWS_DAYS = 7  # for which an event is news
_STEM = 5  # letters, so that "resigns" meets "resignation"
_EARLY_SENTENCES = 5  # full ones, of which one is the lead
_LATER_LEAD = 0.6  # how much a sentence's likeness counts, compared with that of the one before
_REPRINT_SHARE = 0.7  # of an article's letters, in sentences that an earlier one has


@dataclass(frozen=True, eq=False)
class Article:
    """A document that has sentences. `lead` is the one that tells its news."""

    document: Document
    headline: str
    date: date | None
    lead: Span | None

    @property
    def day(self) -> Period | None:
        return Period.of_day(self.date) if self.date else None

    def is_recent(self, period: Period) -> bool:
        return self.date is None or period.days_from(self.date) <= _NEWS_DAYS


def read_article(document: Document) -> Article:
    if not document.sentences:
        sentences = tuple(found.span() for found in _SENTENCE.finditer(document.text))
        document = replace(document, sentences=sentences)
    headline = " ".join((document.title or "").split()) or _opening(document) or document.id
    return Article(document, headline, article_date(document), _lead(document))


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


def stems(text: str, document: Document) -> set[str]:
    """The beginnings of the lemmas of the longer words, by which two wordings are compared."""
    language = "nl" if document.language == "nl" else "en"
    words = (word for word in _CONTENT_WORD.findall(text) if not is_calendar_word(word, language))
    return {word_lemma(word.lower(), language)[:_STEM] for word in words}


def find_originals(articles: Sequence[Article]) -> dict[Article, Article]:
    """For each article, the earlier one that it reprints, or else itself."""
    originals: dict[Article, Article] = {}
    first_printed: dict[str, Article] = {}
    for article in articles:
        text = article.document.text
        sentences = [letters(text[start:end]) for start, end in article.document.sentences]
        taken = Counter[Article]()
        for sentence in sentences:
            taken[first_printed.get(sentence, article)] += len(sentence)
        source = max(taken, key=taken.__getitem__, default=article)
        is_reprint = taken[source] >= _REPRINT_SHARE * taken.total()
        originals[article] = source if is_reprint else article
        first_printed |= {s: originals[article] for s in sentences if s not in first_printed}
    return originals


def letters(text: str) -> str:
    return "".join(filter(str.isalnum, text))


def _opening(document: Document) -> str:
    """The first sentence that is no date line, cut to the length of a headline."""
    for start, end in document.sentences[:_EARLY_SENTENCES]:
        sentence = document.text[start:end]
        is_date_line = len(sentence.split()) <= _DATE_LINE_WORDS and _YEAR.search(sentence)
        if not is_date_line:
            return textwrap.shorten(sentence, _HEADLINE_CHARACTERS, placeholder=" …")
    return ""


def _lead(document: Document) -> Span | None:
    """The early sentence with an event that is most like the title, unlike an advert or a byline.

    Without a title, it is the first of them that the rest of the text goes on about.
    """
    text = document.text
    triggers = [mention.start for mention in document.mentions if mention.kind == "event"]
    eventful = [(a, b) for a, b in document.sentences if any(a <= at < b for at in triggers)]
    full = [span for span in eventful if FULL_STOP.search(text, *span)]
    early = (full or eventful)[:_EARLY_SENTENCES]

    def likeness(span: Span) -> float:
        start, end = span
        shared = stems(text[start:end], document) & stems(document.title or text[end:], document)
        amount = len(shared) if document.title else len(shared) > 1
        return float(amount * _LATER_LEAD ** early.index(span))

    return max(early, key=likeness, default=None)
