"""From bytes, in the encodings that editors and spreadsheets save, to text."""

import codecs
import re
from pathlib import Path

from coreflab.errors import CoreflabError

# UTF-32's little-endian mark begins with UTF-16's, so it is tried first.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8-sig"),
)
_UTF8_LETTER = re.compile(rb"[\xc2-\xdf][\x80-\xbf]|[\xe0-\xef][\x80-\xbf]{2}")
# In Windows-1252 this is a German ß before a quotation mark; in UTF-8, N'Ko glued to a Latin word.
_SHARP_S = re.compile(rb"\xdf(?<=[A-Za-z]\xdf)(?=[\x80-\xbf])")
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
    data = _SHARP_S.sub(b"\xff", data)  # so that it counts against UTF-8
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


def read_text(path: Path) -> str:
    """The file's text, with `\\n` line ends and no byte-order mark."""
    try:
        data = path.read_bytes()
        return unix_line_ends(data.decode(guess_encoding(data)))
    except OSError as error:
        raise CoreflabError(f"Cannot read {path}: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise CoreflabError(
            f"{path} is not text: byte {error.start:,} is invalid. Save it as UTF-8."
        ) from error
