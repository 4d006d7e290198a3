"""From bytes, in the encodings that editors and spreadsheets save, to text."""

import re
from pathlib import Path

import chardet

from coreflab.errors import CoreflabError

_LINE_END = re.compile(r"\r\n?")

FALLBACK = "cp1252"
"""The encoding of text that is not Unicode."""

# Given more code pages to choose from, chardet takes many a Dutch CoNLL file for Baltic.
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", FALLBACK)


def guess_encoding(data: bytes) -> str:
    """chardet's answer; UTF-8 where it has none, as for a picture or for control characters."""
    found = chardet.detect(data, max_bytes=max(len(data), 1), include_encodings=_ENCODINGS)
    encoding = found["encoding"] or "utf-8"
    is_unicode = encoding.lower().startswith("utf")
    return "utf-8" if not is_unicode and _is_damaged_utf8(data) else encoding


def _is_damaged_utf8(data: bytes) -> bool:
    """chardet gives up UTF-8 at one bad byte, and its second choice would garble every accent."""
    text = data.decode(errors="replace")
    bad = text.count("\ufffd")
    good = len(text) - len(text.encode("ascii", errors="ignore")) - bad
    # `ß“` in Windows-1252 is valid UTF-8 by chance, but nobody writes `Ã©` or `â€™`.
    return good > bad or (good == bad and re.search(rb"\xc3[\x80-\xbf]|\xe2\x80", data) is not None)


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
