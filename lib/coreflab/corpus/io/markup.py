"""The words of marked-up text."""

import re

import lxml.html

_BLOCKS = ("p", "div", "li", "tr", "pre", "blockquote", "figcaption", *(f"h{n}" for n in "123456"))
_OPENS_WITH_A_BLOCK = re.compile(rf"\s*<({'|'.join(_BLOCKS)}|article|figure)[\s>]", re.IGNORECASE)
_COMMON_TAG = re.compile(r"<br ?/?>|</(?:a|p|div|span|em|strong)>", re.IGNORECASE)
_PARAGRAPH_END = "\u2029"


def is_html(text: str) -> bool:
    """Whether a text is an article's markup, as a publishing system stores it."""
    return _OPENS_WITH_A_BLOCK.match(text) is not None and text.rstrip().endswith(">")


def has_tags(text: str) -> bool:
    return _COMMON_TAG.search(text) is not None


def html_text(html: str) -> str:
    """All the text of a piece of HTML, with a blank line between paragraphs."""
    root = lxml.html.document_fromstring(f"<body>{html}</body>")
    for element in list(root.iter("script", "style")):
        element.drop_tree()
    for element in root.iter(*_BLOCKS):
        element.text = _PARAGRAPH_END + (element.text or "")
        element.tail = _PARAGRAPH_END + (element.tail or "")
    for element in root.iter("br", "td", "th"):
        element.tail = " " + (element.tail or "")
    return joined_paragraphs(root.text_content().split(_PARAGRAPH_END))


def joined_paragraphs(paragraphs: list[str]) -> str:
    """Each paragraph on one line, and a blank line between them."""
    lines = (" ".join(paragraph.split()) for paragraph in paragraphs)
    return "\n\n".join(filter(None, lines))
