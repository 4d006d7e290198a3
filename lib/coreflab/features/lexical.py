"""The words of a mention, its head, and the head's lemma. No parser is needed."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import replace

import simplemma
from simplemma.strategies.dictionaries.dictionary_factory import SUPPORTED_LANGUAGES

from coreflab.corpus.documents import Document, MentionInContext, Span
from coreflab.errors import CoreflabError

ANY_LANGUAGE = "xx"  # as in spaCy

# For text without tokens. Hyphens, inner full stops and apostrophes stay in a word, but for 's.
_TOKEN = re.compile(r"['\u2019]s\b|\w+(?:(?:[-.]|(?<=\d)[,:](?=\d)|['\u2019](?!s\b))\w+)*|\S")

# Articles, prepositions and particles: what may end a mention without being its head.
_MINOR_WORDS = {
    "en": """a an the 's \u2019s about above across after against along among apart around as aside
        at away back before behind below between by down during for forth forward from in inside
        into near of off on onto out over since through to together toward towards under until up
        upon with within without""",
    "nl": """de het een 't 's \u2019s aan achter af bij binnen boven buiten door in langs mee met na
        naar naast neer om onder op over rond samen sinds te tegen ten ter terug tijdens toe tot
        tussen uit van vanaf via voor voort zonder""",
}
_MINOR = {language: frozenset(listed.split()) for language, listed in _MINOR_WORDS.items()}


def check_language(language: str) -> None:
    """Refuse a language that cannot be lemmatised, unless the user has chosen to do without."""
    if language != ANY_LANGUAGE and language not in SUPPORTED_LANGUAGES:
        raise CoreflabError(
            f"There is no lemmatiser for the language {language!r}. Use {ANY_LANGUAGE!r}, which "
            f"takes words as they stand, or one of: {', '.join(sorted(SUPPORTED_LANGUAGES))}."
        )


def word_lemma(word: str, language: str) -> str:
    """A word's lemma, in lower case."""
    is_known = word and language != ANY_LANGUAGE
    return (simplemma.lemmatize(word, language) if is_known else word).lower()


def token_spans(document: Document, span: Span) -> list[Span]:
    """The tokens inside `span`, cut at its edges: the document's own, or else a plain split."""
    start, end = span
    first = bisect_right(document.tokens, start, key=lambda token: token[1])
    last = bisect_left(document.tokens, end, key=lambda token: token[0])
    if first < last:
        return [(max(left, start), min(right, end)) for left, right in document.tokens[first:last]]
    return [match.span() for match in _TOKEN.finditer(document.text, start, end)]


def content_spans(item: MentionInContext, *, language: str = "en") -> list[Span]:
    """A mention's words without punctuation, articles, prepositions and particles; never empty.

    Those three classes are listed for English and Dutch; other languages lose only punctuation.
    A mention that has nothing else keeps them.
    """
    check_language(language)
    text, minor = item.document.text, _MINOR.get(language, frozenset())
    tokens = [token for span in item.mention.spans for token in token_spans(item.document, span)]
    words = [(start, end) for start, end in tokens if any(map(str.isalnum, text[start:end]))]
    content = [(start, end) for start, end in words if text[start:end].lower() not in minor]
    return content or words or tokens or [item.mention.spans[-1]]


def head_span(item: MentionInContext, *, language: str = "en") -> Span:
    """The head that the corpus gives, or else the mention's last content word."""
    return item.mention.head or content_spans(item, language=language)[-1]


def narrow_to_heads(
    mentions: Sequence[MentionInContext], *, language: str = "en"
) -> list[MentionInContext]:
    """The same mentions, each spanning only its head."""
    return [
        replace(item, mention=replace(item.mention, spans=(head_span(item, language=language),)))
        for item in mentions
    ]


def head_lemmas(mentions: Sequence[MentionInContext], *, language: str = "en") -> list[str]:
    """The lemma of each mention's head, in lower case."""
    check_language(language)
    # Lower case first: headlines capitalise every word, and "Fired" is no name.
    heads = (item.text.strip().lower() for item in narrow_to_heads(mentions, language=language))
    return [word_lemma(head, language) for head in heads]
