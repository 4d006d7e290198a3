"""The words of a text as they were written, without the markup and the damage of their journey."""

import re
from html.parser import HTMLParser

_BLOCKS = frozenset(
    ("p", "div", "li", "tr", "pre", "blockquote", "figcaption", "section", "article", "dt", "dd")
) | {f"h{level}" for level in range(1, 7)}
_UNSEEN = ("script", "style", "title")
_BLOCK_TAG = re.compile(rf"</?(?:{'|'.join(_BLOCKS)})[\s>]", re.IGNORECASE)
_COMMON_TAG = re.compile(r"</[a-z]+[1-6]?>|<(?:p|div|br|img)(?:\s[^<>]*)?/?>", re.IGNORECASE)
# As in `x<y`, `<desk@example.org>` or `<ACME.O>`, which a parser would take for tags.
_OPENS_NO_TAG = re.compile(r"<(?![!?]|/?[A-Za-z][\w:-]*(?:\s[^<>]*)?/?>)")
_MAY_BE_DAMAGED = re.compile(r"&#?\w+;|[^\x00-\x7f]{2}|[\x80-\x9fÃĲĳ\ufb00-\ufb06]")
_BLANK_LINES = re.compile(r"\n{3,}")


class _VisibleText(HTMLParser):
    """It builds no tree, so that no depth of unclosed tags loses any text."""

    def __init__(self) -> None:
        super().__init__()
        self.pieces: list[str] = []
        self._is_unseen = False

    def handle_starttag(self, tag: str, attrs: object) -> None:
        self._is_unseen = tag in _UNSEEN
        gaps = {"br": "\n", "td": " ", "th": " "}
        self.pieces.append("\n\n" if tag in _BLOCKS else gaps.get(tag, ""))

    def handle_endtag(self, tag: str) -> None:
        self._is_unseen = False
        self.pieces.append("\n\n" if tag in _BLOCKS else "")

    def handle_data(self, data: str) -> None:
        if not self._is_unseen:
            self.pieces.append(data.replace("\n", " "))


def html_text(html: str) -> str:
    """All the text of a piece of HTML, with a blank line between paragraphs."""
    parser = _VisibleText()
    parser.feed(html)
    parser.close()
    return tidy_lines("".join(parser.pieces))


def has_tags(text: str) -> bool:
    return "<" in text and _COMMON_TAG.search(text) is not None


def without_tags(text: str) -> str:
    """As `html_text`, for a cell that may be plain text with only a few tags in it."""
    html = _OPENS_NO_TAG.sub("&lt;", text)
    return html_text(html if _BLOCK_TAG.search(html) else html.replace("\n", "<br>"))


def tidy_lines(text: str) -> str:
    """Single spaces, none at the ends of a line, and never more than one blank line."""
    lines = (" ".join(line.split()) for line in text.replace("\ufeff", "").split("\n"))
    return _BLANK_LINES.sub("\n\n", "\n".join(lines)).strip()


def joined_paragraphs(paragraphs: list[str]) -> str:
    """Each paragraph on one line, and a blank line between them."""
    lines = (" ".join(paragraph.split()) for paragraph in paragraphs)
    return "\n\n".join(filter(None, lines))


def repaired(text: str) -> str:
    """Without HTML entities, ligatures, and the garble of UTF-8 that was read as Windows-1252."""
    if not _MAY_BE_DAMAGED.search(text):  # most texts are not, and ftfy is slow
        return text
    import ftfy

    return ftfy.fix_text(
        text,
        unescape_html=True,
        uncurl_quotes=False,
        fix_character_width=False,
        fix_line_breaks=False,
        remove_control_chars=False,
        normalization=None,
    )
