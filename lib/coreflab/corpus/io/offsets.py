"""Offsets and lengths of text, as other programs count them."""

import unicodedata


def from_utf16(text: str, offset: int) -> int:
    """The index in `text` of an offset as Java, JavaScript and Excel count: an emoji is two."""
    return len(text.encode("utf-16-le")[: 2 * offset].decode("utf-16-le", errors="ignore"))


def lengths(text: str) -> set[int]:
    """How long `text` is in code points or UTF-16 units, with its accents composed or not."""
    if text.isascii():
        return {len(text)}
    forms = (text, unicodedata.normalize("NFC", text), unicodedata.normalize("NFD", text))
    return {size for form in forms for size in (len(form), len(form.encode("utf-16-le")) // 2)}
