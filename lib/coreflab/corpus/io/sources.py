"""The files behind a path, be it a file, a folder or a zip. Nothing is unpacked to disk."""

import gzip
import lzma
import os
import re
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import cached_property, partial
from io import BytesIO
from itertools import takewhile
from pathlib import Path, PurePosixPath
from typing import IO, Any, TypeVar

from coreflab.corpus.io import limits
from coreflab.corpus.io.problems import Problems
from coreflab.errors import CoreflabError
from coreflab.progress import tqdm
from coreflab.textfiles import guess_encoding, unix_line_ends

_Item = TypeVar("_Item")

_HEAD_BYTES = 2**16
_LARGE_BYTES = 2**22
_GZIP_MAGIC = b"\x1f\x8b"
_ZIP_MAGIC = (b"PK\x03\x04", b"PK\x05\x06")
# RuntimeError is what zipfile raises for a password, and for an unknown compression.
_UNREADABLE = (OSError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error, lzma.LZMAError)


def _name(name: str) -> PurePosixPath:
    """Names become document ids, so they are valid text, and composed even if macOS wrote them."""
    return PurePosixPath(unicodedata.normalize("NFC", name.encode(errors="replace").decode()))


def _most_bytes(name: PurePosixPath) -> int:
    return limits.JSON_BYTES if "json" in name.suffix.lower() else limits.FILE_BYTES


@dataclass
class SourceFile:
    """One file. `name` is its path inside the folder or zip; `label` is for messages.

    `origin` is the file on disk: this one, or the zip that holds it.
    """

    name: PurePosixPath
    label: str
    origin: Path
    size: int
    opener: Callable[[], AbstractContextManager[IO[bytes]]]

    @classmethod
    def on_disk(cls, path: Path, name: str | None = None) -> "SourceFile":
        size = path.stat().st_size
        return cls(_name(name or path.name), str(path), path, size, lambda: path.open("rb"))

    @property
    def suffix(self) -> str:
        return self.name.suffix.lower()

    def at(self, line: int) -> str:
        return f"{self.label}, line {line}"

    def _read(self, count: int) -> bytes:
        try:
            with self.opener() as stream:
                return stream.read(count)
        except _UNREADABLE as error:
            cause = getattr(error, "strerror", None) or error
            raise CoreflabError(f"Cannot read {self.label}: {cause}.") from error

    @cached_property
    def first_bytes(self) -> bytes:
        return self._read(_HEAD_BYTES)

    def release(self) -> None:
        """Forget `first_bytes`, which for a corpus of small files is the whole of it."""
        self.__dict__.pop("first_bytes", None)

    @cached_property
    def _head_encoding(self) -> str:
        return guess_encoding(self.first_bytes)

    @property
    def is_zip(self) -> bool:
        return self.first_bytes.startswith(_ZIP_MAGIC)

    @property
    def head(self) -> str:
        """The start of the text: enough to tell the format by."""
        return self._decoded(self.first_bytes)

    def longer_head(self, count: int) -> str:
        """As `head`, for the first `count` bytes."""
        return self._decoded(self._read(count))

    def _decoded(self, start: bytes) -> str:
        text = start.decode(self._head_encoding, errors="replace")
        return unix_line_ends(text).lstrip("\ufeff")

    def data(self) -> bytes:
        limits.check(self.size, _most_bytes(self.name), "bytes", self.label)
        return self.first_bytes if self.size <= _HEAD_BYTES else self._read(self.size)

    def xml_size(self) -> int:
        """How large a workbook or Word file is when it is unpacked, without its pictures."""
        with zipfile.ZipFile(BytesIO(self.data())) as archive:
            return sum(m.file_size for m in archive.infolist() if "/media/" not in m.filename)

    def text(self, problems: Problems) -> str:
        """The decoded file, without a byte-order mark."""
        data = self.data()
        encoding = self._head_encoding if self.size <= _HEAD_BYTES else guess_encoding(data)
        try:
            text = data.decode(encoding)
        except UnicodeDecodeError as error:
            line = data[: error.start].decode(encoding, errors="replace").count("\n") + 1
            raise CoreflabError(
                f"{self.at(line)}: the bytes here are not text in the file's encoding "
                f"({encoding}). Save the file again as UTF-8."
            ) from error
        if "\0" in text:
            line = text.count("\n", 0, text.index("\0")) + 1
            raise CoreflabError(
                f"{self.at(line)}: a zero byte, so this is not a text file, or it is damaged. "
                "Save it again as UTF-8."
            )
        if not text.isascii() and not encoding.lower().startswith("utf"):
            problems.note(self.label, f"Files that are not UTF-8 and were read as {encoding}")
        # The second mark is DOS's end of file, which `copy` still appends.
        return unix_line_ends(text.lstrip("\ufeff").removesuffix("\x1a"))

    def lines(self, problems: Problems) -> Iterator[tuple[int, str]]:
        """Numbered lines. A mark in mid-file is what joining files with `cat` leaves."""
        # Not splitlines(): that also breaks at U+2028 and others, which may be in a token.
        text = self.text(problems)
        limits.check(text.count("\n"), limits.LINES, "lines", self.label)
        lines = text.replace("\n\ufeff", "\n").split("\n")
        return enumerate(self.progress(lines, "line"), 1)

    def progress(self, items: Iterable[_Item], unit: str) -> Iterable[_Item]:
        """The file's items, with a progress bar if it is large and they take a while."""
        if self.size < _LARGE_BYTES:
            return items
        return tqdm(items, f"Reading {self.name.name}", unit=unit, delay=3, leave=False)


def natural_order(name: object) -> list[tuple[str, int, str]]:
    """A sort key under which `doc2` comes before `doc10`."""
    parts = re.findall(r"([^0-9]*)([0-9]*)", str(name))
    return [(letters, len(digits), digits) for letters, digits in parts]


def document_ids(files: Sequence[SourceFile]) -> dict[str, str]:
    """An id for each file that is one document, by label: its stem, or if need be its path."""
    stems = {file.label: file.name.stem for file in files}
    if len(set(stems.values())) == len(stems):
        return stems
    levels = zip(*(file.name.parts[:-1] for file in files), strict=False)
    shared = len(list(takewhile(lambda names: len(set(names)) == 1, levels)))
    return {file.label: "/".join([*file.name.parts[shared:-1], file.name.stem]) for file in files}


def _is_system_file(name: str) -> bool:
    """What Finder, Explorer, Office and version control leave in a folder."""
    hidden = name.startswith((".", "~$")) and name not in (".", "..")
    return hidden or name.lower() in ("__macosx", "thumbs.db", "desktop.ini", "icon\r")


def _zip_members(file: SourceFile, stack: ExitStack) -> list[SourceFile] | None:
    """The files in a zip; None for any other file, such as a workbook, which is a zip inside."""
    try:
        archive = stack.enter_context(zipfile.ZipFile(stack.enter_context(file.opener())))
    except (*_UNREADABLE, ValueError) as error:
        raise CoreflabError(
            f"{file.label} is not a whole zip ({error}). Download or save it again."
        ) from error
    if {"[Content_Types].xml", "mimetype"} & set(archive.namelist()):
        return None
    # zipfile never unpacks more than the sizes that the zip declares.
    size = sum(member.file_size for member in archive.infolist())
    limits.check(size, limits.UNPACKED_BYTES, "bytes unpacked", file.label)
    limits.check(len(archive.infolist()), limits.FILES, "files", file.label)
    caches = {_name(n).parent for n in archive.namelist() if n.endswith("/CACHEDIR.TAG")}
    members = []
    for member in archive.infolist():
        name = _name(member.filename.replace("\\", "/"))
        is_litter = any(map(_is_system_file, name.parts)) or not caches.isdisjoint(name.parents)
        if not member.is_dir() and not is_litter:
            opener = partial(archive.open, member)
            label = f"{file.label}/{name}"
            members.append(SourceFile(name, label, file.origin, member.file_size, opener))
    return members


def _folder_files(root: Path, stack: ExitStack) -> Iterator[SourceFile]:
    def fail(error: OSError) -> None:
        raise error

    visited: set[Path] = set()
    count = 0
    for place, folders, names in os.walk(root, onerror=fail, followlinks=True):
        folder = Path(place)
        visited.add(folder.resolve())
        folders[:] = sorted(
            name
            for name in folders
            if not _is_system_file(name)
            and not (folder / name / "CACHEDIR.TAG").exists()
            and (folder / name).resolve() not in visited
        )
        inside = folder.relative_to(root)
        count += len(names)
        if count > limits.FILES or len(inside.parts) > limits.NESTING:
            raise CoreflabError(
                f"{root} is over the limit of {limits.FILES:,} files or {limits.NESTING} levels "
                "of folders. Name the folder that holds the corpus alone."
            )
        for name in names:
            path = folder / name
            if _is_system_file(name) or (path.exists() and not path.is_file()):
                continue
            file = SourceFile.on_disk(path, (inside / name).as_posix())
            yield from _zip_as_folder(file, path, stack) if file.suffix == ".zip" else [file]


def _zip_as_folder(file: SourceFile, path: Path, stack: ExitStack) -> list[SourceFile]:
    """What a zip at `path` adds to its folder: nothing that has been unpacked there already."""
    unpacked = {_name(name).name for _, _, names in os.walk(path.with_suffix("")) for name in names}
    try:
        members = _zip_members(file, stack)
    except CoreflabError:
        if not unpacked:
            raise
        members = None
    if not members:
        return [file]
    packed = [member for member in members if not _lies_in(path.parent, member)]
    if len(packed) < len(members) / 2 or any(m.name.name in unpacked for m in members):
        return []  # what the unpacked copy lacks, or has changed, is its owner's doing
    # Its name may be a split's or a topic's, unless it only repeats its one file's.
    is_wrapper = [member.name.stem for member in members] == [file.name.stem]
    home = file.name.parent if is_wrapper else file.name.with_suffix("")
    return [replace(member, name=home / member.name) for member in packed]


def _lies_in(folder: Path, member: SourceFile) -> bool:
    try:
        return (folder / member.name).stat().st_size == member.size
    except OSError:
        return False


def _gunzipped(file: SourceFile) -> SourceFile:
    """What a gzipped file holds, under its name without `.gz`."""
    name = file.name.with_suffix("") if file.suffix == ".gz" else file.name
    try:
        with file.opener() as packed, gzip.open(packed) as stream:
            # Only unpacking shows the size. One byte over the limit is enough for a refusal.
            size = stream.seek(_most_bytes(name) + 1)
    except _UNREADABLE as error:
        raise CoreflabError(
            f"{file.label} is not a whole gzip file ({error}). Download or save it again."
        ) from error

    @contextmanager
    def opener() -> Iterator[Any]:
        with file.opener() as packed, gzip.open(packed) as stream:
            yield stream

    return replace(file, name=name, size=size, opener=opener)


def _with_gzip_unpacked(files: list[SourceFile]) -> list[SourceFile]:
    """A gzipped file that lies unpacked beside itself is passed over, and a tar stays closed."""
    names = {file.name for file in files}
    unpacked = []
    for file in files:
        if file.suffix != ".gz" or file.name.stem.lower().endswith(".tar"):
            unpacked.append(file)
        elif file.name.with_suffix("") not in names:
            unpacked.append(_gunzipped(file))
    return unpacked


def _piped(path: Path) -> SourceFile:
    """A pipe, as in `<(zcat corpus.gz)`, can be read only once."""
    with path.open("rb") as stream:
        data = stream.read(limits.FILE_BYTES + 1)
    return SourceFile(_name(path.name), str(path), path, len(data), lambda: BytesIO(data))


@contextmanager
def source_files(path: Path) -> Iterator[list[SourceFile]]:
    """The files at `path`, in an order that is the same for a folder and its zip."""
    with ExitStack() as stack:
        try:
            if path.is_dir():
                files = list(_folder_files(path, stack))
            else:
                file = _piped(path) if path.is_fifo() else SourceFile.on_disk(path)
                zipped = file.suffix == ".zip" or file.is_zip
                members = _zip_members(file, stack) if zipped else None
                files = [file] if members is None else members
                if file.suffix not in (".gz", ".tgz") and file.first_bytes.startswith(_GZIP_MAGIC):
                    files = [_gunzipped(file)]
        except OSError as error:
            raise CoreflabError(
                f"Cannot read {error.filename or path}: {error.strerror}. Check the path."
            ) from error
        try:
            yield sorted(_with_gzip_unpacked(files), key=lambda file: natural_order(file.name))
        except MemoryError:
            raise CoreflabError(f"{path} does not fit in memory. Split it.") from None
