"""From bytes, in the encodings that editors and spreadsheets save, to text."""

import codecs
import re
import unicodedata

# UTF-32's little-endian mark begins with UTF-16's, so it is tried first.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8-sig"),
)
_UTF8_LETTER = re.compile(rb"[\xc2-\xdf][\x80-\xbf]|[\xe0-\xef][\x80-\xbf]{2}")
_LINE_END = re.compile(r"\r\n?")

FALLBACK = "cp1252"


def guess_encoding(data: bytes) -> str:
    """The encoding by byte-order mark, by the zero bytes of UTF-16, or by validity as UTF-8."""
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return encoding
    start = data[:4096]
    even, odd = start[0::2].count(0), start[1::2].count(0)
    if max(even, odd) > len(start) // 20 and min(even, odd) * 4 < max(even, odd):
        return "utf-16-be" if even > odd else "utf-16-le"
    try:
        data.decode()
    except UnicodeDecodeError:
        # Real UTF-8 beside a bad byte is a damaged file; as Windows-1252 it would be garbled.
        whole = len(_UTF8_LETTER.findall(data))
        broken = data.decode(errors="replace").count("\ufffd")
        return "utf-8" if whole >= broken else FALLBACK
    return "utf-8"


def unix_line_ends(text: str) -> str:
    return _LINE_END.sub("\n", text) if "\r" in text else text


def from_utf16(text: str, offset: int) -> int:
    """The index in `text` of an offset as Java, JavaScript and Excel count: an emoji is two."""
    return len(text.encode("utf-16-le")[: 2 * offset].decode("utf-16-le", errors="ignore"))


def lengths(text: str) -> set[int]:
    """How long `text` is in code points or UTF-16 units, with its accents composed or not."""
    if text.isascii():
        return {len(text)}
    forms = (text, unicodedata.normalize("NFC", text), unicodedata.normalize("NFD", text))
    return {size for form in forms for size in (len(form), len(form.encode("utf-16-le")) // 2)}
