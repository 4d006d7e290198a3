"""Finding a table's mention in its sentence, by its offsets or by its words."""

import re
import unicodedata
from collections.abc import Iterator, Sequence

from coreflab.corpus.documents import Span
from coreflab.corpus.io.cells import cell_numbers, plain, tidy
from coreflab.corpus.io.offsets import from_utf16
from coreflab.corpus.io.problems import Problems, quote
from coreflab.corpus.io.reading import Malformed


def _is_word_edge(text: str, position: int) -> bool:
    return position == 0 or not text[position - 1 : position + 1].isalnum() or position == len(text)


def _search(sentence: str, mention: str, place: str, problems: Problems) -> tuple[Span, ...]:
    """The one place where the mention stands, by preference as whole words."""
    pattern = f"(?={re.escape(plain(mention))})"
    starts = [found.start() for found in re.finditer(pattern, plain(sentence))]
    size = len(mention)
    whole = [s for s in starts if _is_word_edge(sentence, s) and _is_word_edge(sentence, s + size)]
    starts = whole or starts
    if not starts:
        cure = "Copy it from there exactly"
        if sentence.isdecimal():
            cure = "The sentence column must hold the sentence's text, not its number"
        elif mention.casefold() in sentence.casefold():
            cure = "Write it with the same capitals"
        raise Malformed(f"the mention {quote(mention)} is not in {quote(sentence)}. {cure}.")
    if len(starts) > 1:
        choices = " or ".join(f"{start} and {start + size}" for start in starts[:5])
        raise Malformed(
            f"the mention {quote(mention)} occurs {len(starts)} times in its sentence. Say which "
            f"with the columns start and end: {choices}."
        )
    problems.note(place, "Mentions found only inside a longer word", not whole)
    return ((starts[0], starts[0] + size),)


def _other_countings(sentence: str, spans: Sequence[Span]) -> Iterator[tuple[str, Sequence[Span]]]:
    """The sentence and the offsets as other programs may have meant them."""
    composed, decomposed = (unicodedata.normalize(form, sentence) for form in ("NFC", "NFD"))
    for text in dict.fromkeys([sentence, composed, decomposed, tidy(sentence)]):
        yield text, spans
        if spans[-1][1] <= len(text.encode("utf-16-le")) // 2:
            yield text, [(from_utf16(text, start), from_utf16(text, end)) for start, end in spans]


def tidy_span(sentence: str, span: Span) -> Span:
    """Where a span of the sentence lands in the tidied sentence."""
    end = len(tidy(sentence[: span[1]]))
    return max(0, end - len(tidy(sentence[span[0] : span[1]]))), end


def locate(cells: dict[str, str], place: str, problems: Problems) -> tuple[Span, ...]:
    """The mention's spans in the tidied sentence."""
    sentence, mention = cells["sentence"], tidy(cells["mention"])
    starts, ends = cell_numbers(cells["start"], "start"), cell_numbers(cells["end"], "end")
    if not starts and not ends:
        return _search(tidy(sentence), mention, place, problems)
    if len(starts) == 1 and not ends:
        ends = [starts[0] + len(mention)]
    spans = list(zip(starts, ends, strict=False))
    edges = [edge for span in spans for edge in span]
    if len(starts) != len(ends) or edges != sorted(edges):
        raise Malformed("start and end do not make a range. Give both, with start the smaller.")
    for text, counted in _other_countings(sentence, spans):
        parts = [tidy(text[start:end]) for start, end in counted]
        if counted[-1][1] <= len(text) and all(parts) and plain(" ".join(parts)) == plain(mention):
            recounted = text != sentence or counted != spans
            problems.note(place, "Offsets recounted because of emoji, accents or spaces", recounted)
            return tuple(tidy_span(text, span) for span in counted)
    covered = " ".join(sentence[start:end] for start, end in spans)
    fault = f"cover {quote(covered)}, not the mention {quote(mention)}"
    if edges[-1] > len(sentence):
        fault = f"are outside the sentence, which has {len(sentence)} characters"
    raise Malformed(
        f"the offsets {edges[0]} to {edges[-1]} {fault}. Count characters from 0 at the start of "
        "the sentence, with the end exclusive; or leave both cells empty."
    )
