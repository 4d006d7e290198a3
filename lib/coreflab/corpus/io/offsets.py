"""Offsets and lengths of text, as other programs count them."""

import re
import unicodedata
from collections.abc import Sequence
from typing import Any

from coreflab.corpus.documents import Mention, Span
from coreflab.corpus.io.problems import Problems, quote
from coreflab.corpus.io.reading import Malformed
from coreflab.corpus.io.records import as_integer

_COUNTED_OTHERWISE = re.compile("[\u0300-\u036f\U00010000-\U0010ffff]")
_SHIFTED = (
    "Mentions that cut a word after an emoji or a combining accent (offsets must count Unicode "
    "code points, not UTF-16 units or bytes)"
)
_MOSTLY_RAGGED = (
    "Documents in which most mentions cut a word (offsets must count characters from 0, with the "
    "end exclusive, and not tokens or bytes)"
)


def from_utf16(text: str, offset: int) -> int:
    """The index in `text` of an offset as Java, JavaScript and Excel count: an emoji is two."""
    return len(text.encode("utf-16-le")[: 2 * offset].decode("utf-16-le", errors="ignore"))


def lengths(text: str) -> set[int]:
    """How long `text` is in code points or UTF-16 units, with its accents composed or not."""
    if text.isascii():
        return {len(text)}
    forms = (text, unicodedata.normalize("NFC", text), unicodedata.normalize("NFD", text))
    return {size for form in forms for size in (len(form), len(form.encode("utf-16-le")) // 2)}


def character_span(value: Any, what: str, text: str) -> Span:
    """A JSON value as offsets into `text`. `what` names it in an error."""
    if not isinstance(value, list) or len(value) != 2:
        raise Malformed(f"{what} must be offsets [start, end], not {quote(value)}.")
    start, end = as_integer(value[0], "an offset"), as_integer(value[1], "an offset")
    if start < 0 or end > len(text):
        raise Malformed(
            f"the offsets {start} to {end} of {what} are outside the text, which has "
            f"{len(text)} characters. Count characters from 0, with the end exclusive."
        )
    if start >= end:
        raise Malformed(
            f"the offsets {start} to {end} of {what} cover nothing. The end is exclusive, "
            "and must be greater than the start."
        )
    return start, end


def _is_ragged(mention: Mention, text: str) -> bool:
    """Whether the mention starts or ends in white space, or in the middle of a word."""
    edges = (text[edge - 1 : edge + 1] for edge in (mention.start, mention.end))
    ends = text[mention.start], text[mention.end - 1]
    return any(map(str.isspace, ends)) or any(re.fullmatch("[A-Za-z]{2}", e) for e in edges)


def note_shifts(mentions: Sequence[Mention], text: str, place: str, problems: Problems) -> None:
    """Count the mentions that look as if their offsets had been counted in some other way."""
    ragged = [mention for mention in mentions if _is_ragged(mention, text)]
    unusual = _COUNTED_OTHERWISE.search(text) if ragged else None
    if unusual and (count := sum(mention.end > unusual.start() for mention in ragged)):
        problems.note(place, _SHIFTED, count)
    elif len(ragged) > max(1, len(mentions) / 2):
        problems.note(place, _MOSTLY_RAGGED)
