"""Fetching a corpus from its authors' repository, at a fixed commit."""

import hashlib
from collections.abc import Callable, Mapping
from pathlib import Path
from urllib.parse import quote

from coreflab.atomic import atomic_path
from coreflab.corpus.ecbplus import SENTENCES_FILE
from coreflab.errors import CoreflabError

ECBPLUS_URL = (
    "https://github.com/cltl/ecbPlus/raw/3aa071e12fd08fc0705b16bb1841e7a9c5c22420/ECB%2B_LREC2014/"
)
ECBPLUS_FILES = {
    SENTENCES_FILE: "sha256:afee49e0f5fe5084eec690e934aaade842d5eeff7a5704a36f59e7a49505f434",
    "ECB+.zip": "git:ae1578e6feb9ab465f74905794666c3368f3e813",
}

_HASHES: dict[str, Callable[[bytes], str]] = {
    "sha256": lambda data: hashlib.sha256(data).hexdigest(),
    "git": lambda data: hashlib.sha1(b"blob %d\0%b" % (len(data), data)).hexdigest(),
}


def _matches(path: Path, known: str) -> bool:
    algorithm, digest = known.split(":")
    return path.is_file() and _HASHES[algorithm](path.read_bytes()) == digest


def download_files(title: str, url: str, files: Mapping[str, str], folder: Path) -> Path:
    """Put the files, given with their checksums, in `folder`, unless they are there.

    A file that fails is not kept.
    """
    names = list(files)
    listed = " and ".join(names) if len(names) <= 2 else f"{names[0]} and the others like it"
    by_hand = (
        f"Get {listed} from {url}, put them in a folder named {folder.name}, and set "
        "COREFLAB_DATA to the folder above it."
    )
    for name, known in files.items():
        if _matches(folder / name, known):
            continue
        from coreflab.fetching import fetch  # requests is slow to import

        address = url + quote(name)
        with atomic_path(folder / name) as temporary:
            try:
                fetch(address, temporary)
            except OSError as error:
                raise CoreflabError(
                    f"{title} is not under COREFLAB_DATA, and {address} could not be downloaded "
                    f"({type(error).__name__}). {by_hand}"
                ) from error
            if not _matches(temporary, known):
                raise CoreflabError(
                    f"What came from {address} is cut short or is another file: its checksum is "
                    f"not {known}. Try again, or do it by hand. {by_hand}"
                )
    return folder


def download_ecbplus(folder: Path) -> Path:
    """Put ECB+'s two files in `folder`, unless they are there."""
    return download_files("ECB+", ECBPLUS_URL, ECBPLUS_FILES, folder)
