"""Reading some rows of a table of word vectors, in the formats that such tables come in."""

import codecs
import json
import re
import struct
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from coreflab.errors import CoreflabError
from coreflab.progress import tqdm

_FACEBOOK_MAGIC = struct.pack("<i", 793712314)
_PICKLE_MAGIC, _ZIP_MAGIC = b"\x80", b"PK\x03\x04"
_OPENING_BYTES = 65_536
_CHUNK_BYTES = 1_048_576
_BYTES_PER_NUMBER = 4
_HEADER = re.compile(rb"\s*(\d+) +(\d+)\s*")
_FORMATS = (
    "Give word2vec or GloVe vectors as text or binary, a Facebook fastText .bin, any of them "
    "gzipped, or a spaCy pipeline's folder."
)


@dataclass(frozen=True)
class Rows:
    """A vector for each word asked for, and whether the table lists that word.

    A word that it lacks has zeros, or in a fastText model the sum of its subwords.
    """

    vectors: NDArray[np.float32]
    listed: NDArray[np.bool_]


@dataclass(frozen=True)
class _Layout:
    """How a file in word2vec's or GloVe's format is laid out."""

    width: int
    start: int  # the offset of the first word
    count: int | None = None  # of the words, if a header gives it
    is_binary: bool = False


def spacy_vocab(folder: Path) -> Path:
    """The folder with `vectors` and `key2row`, given itself, its pipeline, or the package."""
    for vocab in (folder, folder / "vocab", *sorted(folder.glob("*/vocab"))):
        if (vocab / "vectors").is_file() and (vocab / "key2row").is_file():
            return vocab
    raise CoreflabError(f"{folder} is a folder without spaCy's vocab/vectors in it. {_FORMATS}")


def read_rows(path: Path, words: Sequence[str]) -> Rows:
    """Look up `words` in a file or a spaCy folder, telling the format from the content."""
    try:
        rows = _spacy_rows(spacy_vocab(path), words) if path.is_dir() else _file_rows(path, words)
    except (OSError, EOFError, ValueError, AssertionError, struct.error, zlib.error) as error:
        raise CoreflabError(f"Cannot read the vectors in {path}: {error}. {_FORMATS}") from error
    broken = np.flatnonzero(~np.isfinite(rows.vectors).all(axis=1))
    if len(broken):
        raise CoreflabError(f"{path}: the vector of {words[broken[0]]!r} is not finite. Repair it.")
    return rows


def gensim_rows(table: Any, words: Sequence[str]) -> Rows:
    """Look up `words` in gensim's `KeyedVectors`, where `in` is true of whatever has subwords."""
    vectors = np.zeros((len(words), table.vector_size), np.float32)
    for row, word in enumerate(words):
        if word in table:
            vectors[row] = table[word]
    return Rows(vectors, np.array([word in table.key_to_index for word in words], bool))


def _spacy_rows(vocab: Path, words: Sequence[str]) -> Rows:
    import srsly
    from spacy.strings import get_string_id

    config = vocab / "vectors.cfg"
    if config.is_file() and json.loads(config.read_bytes()).get("mode") == "floret":
        raise ValueError("floret tables are not supported")
    table = np.load(vocab / "vectors", mmap_mode="r")
    if not table.size:
        raise ValueError("this pipeline has no vectors; those named _lg do")
    row_of = srsly.read_msgpack(vocab / "key2row")
    rows = np.array([row_of.get(get_string_id(word), -1) for word in words], np.int64)
    return Rows(np.where(rows[:, None] >= 0, table[rows], 0).astype(np.float32), rows >= 0)


def require_gensim() -> None:
    if find_spec("gensim") is None:
        raise CoreflabError(
            "These static vectors need gensim, which is not installed with Python 3.14 or later. "
            "Use Python 3.13, a spaCy vectors folder, or `static: null`."
        )


def _file_rows(path: Path, words: Sequence[str]) -> Rows:
    """gensim's own loaders would hold the whole table, and fail on GloVe's keys with spaces."""
    require_gensim()
    from gensim import utils
    from gensim.models.fasttext import load_facebook_vectors

    with utils.open(str(path), "rb") as file:
        opening = file.read(_OPENING_BYTES)
        if opening.startswith(_FACEBOOK_MAGIC):
            return gensim_rows(load_facebook_vectors(str(path)), words)
        return _scan(file, _layout(opening), words, path.name)


def _layout(opening: bytes) -> _Layout:
    """Tell the layout from a file's first bytes. word2vec has a header, and GloVe has none."""
    if opening.startswith((_PICKLE_MAGIC, _ZIP_MAGIC)):
        raise ValueError("it is a zip or a pickle; unpack it, or use save_word2vec_format")
    start = len(codecs.BOM_UTF8) if opening.startswith(codecs.BOM_UTF8) else 0
    first_line, _, rest = opening[start:].partition(b"\n")
    if header := _HEADER.fullmatch(first_line):
        count, width = map(int, header.groups())
        second_line, _, _ = rest.partition(b"\n")
        is_binary = _count_numbers(second_line) < width
        layout = _Layout(width, start + len(first_line) + 1, count, is_binary)
    else:
        layout = _Layout(_count_numbers(first_line), start)
    if not layout.width:
        raise ValueError("line 1 is neither a header nor a word with its vector")
    return layout


def _scan(file: IO[bytes], layout: _Layout, words: Sequence[str], name: str) -> Rows:
    """Read the file once, and decode only the vectors of `words`."""
    file.seek(layout.start)
    entries = _binary_entries(file, layout) if layout.is_binary else _text_entries(file, layout)
    wanted = {word.encode(errors="replace"): row for row, word in enumerate(words)}
    rows = Rows(np.zeros((len(words), layout.width), np.float32), np.zeros(len(words), bool))
    seen = 0
    for word, values in tqdm(entries, name, layout.count, unit="word", leave=False, delay=2):
        seen += 1
        if (row := wanted.pop(word, None)) is None:
            continue
        if layout.is_binary:
            rows.vectors[row] = np.frombuffer(values, "<f4")
        elif _count_numbers(b"word " + values) < layout.width:
            raise ValueError(f"the vector of {words[row]!r} is not {layout.width} numbers")
        else:
            rows.vectors[row] = values.split()
        rows.listed[row] = True
    if layout.count is not None and seen < layout.count:
        raise ValueError(f"it ends after {seen} of its {layout.count} words")
    return rows


def _count_numbers(line: bytes) -> int:
    """How many numbers end a line, after its word."""
    count = 0
    for cell in reversed(line.split()[1:]):
        try:
            float(cell)
        except ValueError:
            break
        count += 1
    return count


def _text_entries(file: IO[bytes], layout: _Layout) -> Iterator[tuple[bytes, bytes]]:
    """Each word, and its numbers as text. Some of GloVe's words contain spaces."""
    width = layout.width
    first_line = 1 if layout.count is None else 2
    for number, raw in enumerate(file, start=first_line):
        if line := raw.rstrip().replace(b"\t", b" "):
            spaces_in_word = line.count(b" ") - width
            if spaces_in_word < 0:
                raise ValueError(f"line {number} has fewer than {width} numbers")
            *word, values = line.split(b" ", spaces_in_word + 1)
            yield b" ".join(word), values


def _binary_entries(file: IO[bytes], layout: _Layout) -> Iterator[tuple[bytes, bytes]]:
    """Each word, and its numbers as bytes. A space ends a word, and a newline may precede it."""
    buffer, size = b"", _BYTES_PER_NUMBER * layout.width
    while chunk := file.read(_CHUNK_BYTES):
        buffer, start = buffer + chunk, 0
        while (space := buffer.find(b" ", start)) >= 0:
            end = space + 1 + size
            if end > len(buffer):  # the rest of this vector is in the next chunk
                break
            yield buffer[start:space].lstrip(b"\n"), buffer[space + 1 : end]
            start = end
        buffer = buffer[start:]
